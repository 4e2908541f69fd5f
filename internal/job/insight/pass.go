package insight

import (
	"context"
	"errors"
	"fmt"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Pass is a full run that passed, with its trace.
type Pass struct {
	Trace  *trace.Trace
	commit string
	// seconds is the command's time in all shards, and decidingSeconds is cisave's before the first.
	seconds, decidingSeconds float64
}

// IsTraced reports whether the trace has the tests. Otherwise the command was only watched.
func (p *Pass) IsTraced() bool { return p.Trace.Runner != "" }

// ErrNotObserved is why a run has no trace if nothing was wrong with it.
var ErrNotObserved = errors.New("it was recorded by `cisave record`, by an earlier version, or with CISAVE=off")

// LoadPass reads the trace of a build that has passed in full. An error says why there is none.
func LoadPass(ctx context.Context, store history.Store, build *history.Build) (*Pass, error) {
	var traced history.TracedBuild
	for _, run := range build.Runs {
		if !run.HasUsableTrace() {
			return nil, whyNoTrace(run)
		}
		traced.TraceIDs = append(traced.TraceIDs, run.TraceID)
	}
	t, err := job.StoredTrace(ctx, store, traced)
	if err != nil {
		return nil, err
	}
	return newPass(build, t)
}

// newPass takes nil for a build that has left no trace.
func newPass(build *history.Build, t *trace.Trace) (*Pass, error) {
	run := build.First()
	if t == nil {
		return nil, whyNoTrace(run)
	}
	if t.Problem != "" {
		return nil, errors.New(t.Problem)
	}
	seconds, _ := build.Seconds() // cisave times every run that it traces.
	return &Pass{Trace: t, commit: run.Commit, seconds: seconds, decidingSeconds: run.DecidingSeconds}, nil
}

func whyNoTrace(run history.Run) error {
	switch {
	case run.Status != history.Passed:
		return errors.New("its reports have a failure, or it was cancelled")
	case run.Action != infer.Run:
		return errors.New("the runner's own settings may have left tests out")
	case run.Tree == "" && run.Uncommitted != "":
		return fmt.Errorf("%q changed while it ran", run.Uncommitted)
	default:
		return ErrNotObserved
	}
}

// storedRuns returns the runs of all suites, oldest first.
func storedRuns(ctx context.Context, w *workspace.Workspace) (runs []history.Run, err error) {
	err = stores.Read(ctx, w.History, w.Getenv, func(db *sqlite.DB) (err error) {
		runs, err = db.Runs(ctx)
		return err
	})
	return runs, err
}
