// Package experiments carries out `cisave-lab eval` and `cisave-lab study`, once their flags are parsed.
//
// The measuring is done by packages eval and study. This one chooses the models, has the tasks done in this process or
// on Temporal's workers, and writes the folder of results. Start at [Workspace.Evaluate] or [Workspace.Study].
package experiments

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/lab/workers"
)

// Workspace is what one run of a command works with. Only Cluster may be left out.
type Workspace struct {
	// DataDir is the dataset's folder, and Projects is what Filter has kept of it.
	// The projects may be packed. Without projects, its faults are evaluated.
	DataDir  string
	Filter   datasets.Filter
	Projects []*datasets.Project
	// OutDir is the folder for the results. Any workers must see it under the same path.
	OutDir string
	// Cluster has no address if the tasks are done in this process.
	Cluster workers.Cluster

	// Command and Release go into the results, to say what made them.
	Command string
	Release string

	// Notef tells the user something.
	Notef    func(format string, args ...any)
	Progress eval.Progress
	// Interruptible returns a context that ends, in place of the process, if the user interrupts.
	Interruptible func(context.Context) (context.Context, context.CancelFunc)
}

func (w Workspace) usesWorkers() bool { return w.Cluster.Address != "" }

// datasetRef tells another process where to read the projects that the command has read.
type datasetRef struct {
	// Dataset is an absolute path.
	Dataset     store.Dataset
	Filter      datasets.Filter
	Fingerprint string
}

func (w Workspace) datasetRef() (datasetRef, error) {
	path, err := filepath.Abs(w.DataDir)
	if err != nil {
		return datasetRef{}, err
	}
	fingerprint := datasets.Fingerprint(w.Projects)
	return datasetRef{Dataset: store.Dataset(path), Filter: w.Filter, Fingerprint: fingerprint}, nil
}

// load reads the projects packed, so that a worker holds the whole commits of only those that it is replaying.
// It fails if they are no longer those that the command read.
func (r datasetRef) load() ([]*datasets.Project, error) {
	projects, err := r.Dataset.LoadPacked(r.Filter)
	if err != nil {
		return nil, err
	}
	if datasets.Fingerprint(projects) != r.Fingerprint {
		return nil, r.changedError()
	}
	return projects, nil
}

func (r datasetRef) changedError() error {
	return fmt.Errorf("%s has changed since the command read it; run that again", r.Dataset)
}
