package lab

import (
	"context"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
)

// These names forward to the packages that the import and mine commands now call. They can go once train.go
// and faults.go no longer use them.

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
