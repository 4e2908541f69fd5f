package stores

import (
	"context"
	"errors"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
)

// Export copies the store at an address into a file, and returns the number of runs.
// If a local store does not exist, the error is [history.ErrNoStore].
func Export(
	ctx context.Context, address string, getenv func(string) string, request sqlite.ExportRequest,
) (count int, err error) {
	err = Read(ctx, address, getenv, func(db *sqlite.DB) (err error) {
		if isHub(address) && !request.WithoutTraces {
			sqlite.NoteLeftOutTraces(request.Note, downloadTraces(ctx, address, getenv, db))
		}
		count, err = db.Export(ctx, request)
		return err
	})
	return count, err
}

// downloadTraces adds a hub's traces to a copy of its runs.
func downloadTraces(ctx context.Context, address string, getenv func(string) string, into *sqlite.DB) error {
	hub, err := OpenHub(address, getenv)
	if err != nil {
		return err
	}
	runs, err := into.Runs(ctx)
	if err != nil {
		return err
	}
	// The sizes are not known yet, so this says only which traces are worth asking for.
	traced := make([]history.TracedRun, len(runs))
	for i, run := range runs {
		traced[i].Run = run
	}
	wanted := history.KeepTraces(traced, 0)

	for _, run := range runs {
		if !wanted[run.ID] {
			continue
		}
		trace, err := hub.Trace(ctx, run.TraceID)
		if errors.Is(err, history.ErrNoTrace) {
			continue
		}
		if err != nil {
			return err
		}
		if err := into.AddTrace(ctx, run, trace); err != nil {
			return err
		}
	}
	return nil
}
