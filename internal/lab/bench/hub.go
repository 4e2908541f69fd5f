//go:build unix

package main

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
)

// hub times a decision from a hub on this machine, beside one from a local store with the same runs.
func (b *bench) hub() {
	b.hubWith(b.project(b.sized(700)), b.sized(100))
	b.hubWith(b.project(b.sized(5000)), b.sized(1000))
}

func (b *bench) hubWith(project project, runs int) {
	local := b.store(project, runs, 1)
	address, token, stop := b.serveHub()
	defer stop()
	withToken := []string{"env", api.TokenVariable + "=" + token, "CISAVE_OUTBOX=" + b.path("outbox")}
	b.measure(append(withToken, b.cisave, "history", "merge", "--history", address, local)...)

	for _, cache := range []struct{ name, setting string }{{"a cache", b.path("cache")}, {"no cache", "off"}} {
		variables := slices.Concat(withToken, []string{"CISAVE_CACHE=" + cache.setting})
		medians := b.alternate(
			slices.Concat(variables, b.decideCommand(project, address)),
			slices.Concat(variables, b.decideCommand(project, local)),
		)
		b.checkPlan(medians[0], project)
		work := fmt.Sprintf("decide from a hub, %d runs, %s", runs, cache.name)
		fromFile := figure{"a local store", medians[1].milliseconds()}
		b.compare(figure{work, medians[0].milliseconds()}, fromFile, milliseconds, 1.5)
	}
}

// serveHub starts an empty hub in this process, and returns a token that may write to it.
func (b *bench) serveHub() (address, token string, stop func()) {
	folder := b.path("hub")
	b.check(os.RemoveAll(folder))
	database, err := store.Open(b.ctx, filepath.Join(folder, "hub.db"))
	if err != nil {
		b.check(err)
		return "", "", func() {}
	}
	token, err = database.CreateToken(b.ctx, suiteName, store.Write, "")
	b.check(err)
	listening := httptest.NewServer(server.New(database, slog.New(slog.DiscardHandler)))
	return listening.URL, token, func() {
		listening.Close()
		database.Close()
	}
}
