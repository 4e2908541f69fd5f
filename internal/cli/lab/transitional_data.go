package lab

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/lab/importing"
	"github.com/cisave/cisave/internal/lab/repolist"
	"github.com/cisave/cisave/models"
)

// These names forward to the packages that the import and mine commands now call. They can go once train.go
// and faults.go no longer use them.

type repository struct{ project, path string }

func readRepositories(listPath string) ([]repository, error) {
	entries, err := repolist.Read(listPath)
	var repositories []repository
	for _, entry := range entries {
		repositories = append(repositories, repository{project: entry.Project, path: entry.Path})
	}
	return repositories, err
}

// readStores serves only faults.go, which passes one place and ignores the log of files.
func readStores(ctx context.Context, places []string) ([]history.Run, history.FileLog, error) {
	store, err := sqlite.Open(ctx, places[0])
	if err != nil {
		return nil, history.FileLog{}, err
	}
	defer store.Close()
	runs, err := store.Runs(ctx)
	slices.SortFunc(runs, func(a, b history.Run) int { return strings.Compare(a.ID, b.ID) })
	return runs, history.FileLog{}, err
}

func openOrStartBundle(env cli.Env, dir string) (*models.Bundle, error) {
	bundle, err := importing.OpenOrStartBundle(dir, env.Notef)
	if errors.Is(err, importing.ErrEmbeddedBundle) {
		return nil, cli.Usagef("%w", err)
	}
	return bundle, err
}
