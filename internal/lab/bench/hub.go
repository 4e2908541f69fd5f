//go:build unix

package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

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
	hub := b.serveHub(b.path("hub"))
	defer hub.stop()
	b.measure(append(hub.variables(), b.cisave, "history", "merge", local)...)

	for _, cache := range []struct{ name, setting string }{{"a cache", b.path("cache")}, {"no cache", "off"}} {
		variables := append(hub.variables(), "CISAVE_CACHE="+cache.setting)
		medians := b.alternate(
			slices.Concat(variables, b.decideCommand(project, hub.address)),
			slices.Concat(variables, b.decideCommand(project, local)),
		)
		b.checkPlan(medians[0], project)
		work := fmt.Sprintf("decide from a hub, %d runs, %s", runs, cache.name)
		fromFile := figure{"a local store", medians[1].milliseconds()}
		b.compare(figure{work, medians[0].milliseconds()}, fromFile, milliseconds, 1.5)
	}
}

// sendOutbox records runs while a new hub refuses them, and then times sending them.
func (b *bench) sendOutbox(runs int) usage {
	project := b.project(b.sized(700))
	report := b.path("waiting.xml")
	b.writeFile(report, junitReport(project))
	hub := b.serveHub(b.path("waiting-hub"))
	defer hub.stop()

	hub.refuses.Store(true)
	record := append(hub.variables(), b.cisave, "record", "-C", project.dir, "--status", "passed", "--full", report)
	for range runs {
		b.measure(record...)
	}
	hub.refuses.Store(false)
	sent := b.measure(append(hub.variables(), b.cisave, "history", "send", "-C", project.dir)...)
	if !strings.Contains(sent.stdout, fmt.Sprintln("runs sent:", runs)) {
		b.check(fmt.Errorf("of %d waiting runs, %s%s", runs, sent.stdout, sent.stderr))
	}
	return sent
}

// servedHub is a hub in this process.
type servedHub struct {
	folder, address string
	// token may write to the hub.
	token string
	// refuses makes it answer as a proxy does that lets nobody through.
	refuses atomic.Bool
	stop    func()
}

// variables returns the start of a command that uses the hub as its history.
func (h *servedHub) variables() []string {
	outbox := filepath.Join(h.folder, "outbox")
	return []string{"env", "CISAVE_HISTORY=" + h.address, api.TokenVariable + "=" + h.token, "CISAVE_OUTBOX=" + outbox}
}

// serveHub empties a folder, and starts a hub in it.
func (b *bench) serveHub(folder string) *servedHub {
	hub := &servedHub{folder: folder, stop: func() {}}
	b.check(os.RemoveAll(folder))
	database, err := store.Open(b.ctx, filepath.Join(folder, "hub.db"))
	if err != nil {
		b.check(err)
		return hub
	}
	hub.token, err = database.CreateToken(b.ctx, suiteName, store.Write, "")
	b.check(err)

	handler := server.New(database, slog.New(slog.DiscardHandler))
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hub.refuses.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	hub.address = listening.URL
	hub.stop = func() {
		listening.Close()
		database.Close()
	}
	return hub
}
