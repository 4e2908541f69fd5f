package importing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/convert"
	"github.com/cisave/cisave/internal/history/sqlite"
)

// HistoryOptions says which recorded runs to keep, and under what name.
type HistoryOptions struct {
	// Project is the name that the runs get in the dataset.
	Project string
	// Suite is the label of the only suite to keep, or the start of its ID. If it is empty, all are kept.
	Suite string
}

// History imports the full runs that cisave has recorded in the history stores at the given paths.
func (im Importer) History(ctx context.Context, stores []string, options HistoryOptions) (convert.Counts, error) {
	var all recorded
	for _, path := range stores {
		if err := all.addStore(ctx, path); err != nil {
			return convert.Counts{}, err
		}
	}
	all.dropRepeats()
	if options.Suite != "" {
		all.keepSuite(options.Suite)
	}

	project, report := convert.ToProject(options.Project, all.runs, all.files)
	if project == nil {
		return report, fmt.Errorf("%w; the dataset was not changed", ErrNoBuilds)
	}
	if _, err := im.Dataset.AddBuilds([]*datasets.Project{project}); err != nil {
		return convert.Counts{}, err
	}
	return report, nil
}

// recorded is the content of any number of history stores.
type recorded struct {
	runs  []history.Run
	files history.FileLog
}

func (r *recorded) addStore(ctx context.Context, path string) error {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	defer store.Close()

	runs, err := store.Runs(ctx)
	if err != nil {
		return err
	}
	everySuite := history.Suite{}
	files, err := store.FileLog(ctx, everySuite)
	if err != nil {
		return err
	}
	r.runs = append(r.runs, runs...)
	r.files.Add(files)
	return nil
}

// dropRepeats keeps each run once, however many stores held it.
func (r *recorded) dropRepeats() {
	slices.SortFunc(r.runs, func(a, b history.Run) int { return strings.Compare(a.ID, b.ID) })
	r.runs = slices.CompactFunc(r.runs, func(a, b history.Run) bool { return a.ID == b.ID })
}

// keepSuite keeps the runs of the suite with the given label, or whose ID starts with it.
func (r *recorded) keepSuite(name string) {
	r.runs = slices.DeleteFunc(r.runs, func(run history.Run) bool {
		return run.Suite.Label != name && !strings.HasPrefix(run.Suite.ID, name)
	})
}
