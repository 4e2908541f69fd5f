// Package insight shows people what a suite's trace means for them.
//
// Start reading at [Try], which estimates what past commits would have cost. It reads those in commits.go, decides
// each in replay.go and prices it in cost.go. obstacles.go names what makes tests run needlessly, for doctor too.
package insight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

// DefaultCommits is how many commits an estimate covers, unless the user says otherwise.
const DefaultCommits = 100

// TryOptions are the options of [Try].
type TryOptions struct {
	job.Job
	Command []string
	Commits int
	// Reuse spares the run if a stored trace of the suite is of exactly the files on disk.
	Reuse bool
}

// FailedError means that the command has failed, so that there is no trace to estimate from.
type FailedError struct{ ExitCode int }

func (e FailedError) Error() string {
	return fmt.Sprintf("the command failed with status %d, and only a run that passes shows what tests use", e.ExitCode)
}

// tracedRun is a full pass and its trace.
type tracedRun struct {
	history.Run
	trace *trace.Trace
}

// Try runs the command in full, records that, and estimates what the last commits would have cost.
// The error may be a [FailedError], or one that [job.Run] returns.
func Try(ctx context.Context, options TryOptions) (*Estimate, error) {
	w, err := options.Open(ctx, options.Command, nil)
	if err != nil {
		return nil, err
	}
	if w.IsOff() {
		return nil, errors.New("CISAVE=off is set, so nothing would be traced; unset it")
	}
	checkout, err := options.Checkout(ctx, w)
	if err != nil {
		return nil, err
	}

	run, err := options.tracedRun(ctx, w, checkout)
	if err != nil {
		return nil, err
	}
	if run.trace.Problem != "" {
		return nil, fmt.Errorf("there is no estimate, since the tests were not traced: %s", run.trace.Problem)
	}
	return estimate(ctx, w, checkout, run, options.Commits)
}

func (o TryOptions) tracedRun(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout,
) (tracedRun, error) {
	if o.Reuse {
		if run, found := runOfSameFiles(ctx, w, checkout); found {
			return run, nil
		}
	}

	// An observation runs everything, on any branch.
	options := job.RunOptions{Job: o.Job, Command: o.Command}
	options.Observe = new(true)
	result, err := job.Run(ctx, options)
	switch {
	case err != nil:
		return tracedRun{}, err
	case result.ExitCode != 0:
		return tracedRun{}, FailedError{result.ExitCode}
	case result.Recorded == nil || result.Trace == nil:
		return tracedRun{}, errors.New("there is no estimate, since the run left no trace: " + whyNoTrace(result.Recorded))
	}
	return tracedRun{Run: *result.Recorded, trace: result.Trace}, nil
}

// whyNoTrace takes nil for a run that was not recorded.
func whyNoTrace(run *history.Run) string {
	switch {
	case run == nil:
		return "it was not recorded"
	case run.Status != history.Passed:
		return "it did not pass"
	case run.Tree == "":
		return fmt.Sprintf("%q changed while it ran", run.Uncommitted)
	default:
		return "the runner's own settings may have left tests out"
	}
}

// runOfSameFiles finds a full pass, without shards, since which nothing has changed.
func runOfSameFiles(ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout) (tracedRun, bool) {
	runs, _ := storedRuns(ctx, w) // Without them, the command runs.
	suite := w.Suite().ID
	for _, run := range slices.Backward(runs) {
		if run.Suite.ID != suite || !isTracedFullPass(run) || !run.Shard.IsWhole() || run.Seconds == nil {
			continue
		}
		t, err := job.StoredTrace(ctx, w.Store, history.TracedBuild{TraceIDs: []string{run.TraceID}})
		if err == nil && t.Problem == "" && t.Command == checkout.Command && len(checkout.ChangedPaths(t)) == 0 {
			return tracedRun{Run: run, trace: t}, true
		}
	}
	return tracedRun{}, false
}

func isTracedFullPass(run history.Run) bool { return run.HasUsableTrace() && run.Action == infer.Run }

// storedRuns returns the runs of all suites, oldest first.
func storedRuns(ctx context.Context, w *workspace.Workspace) (runs []history.Run, err error) {
	err = stores.Read(ctx, w.History, w.Getenv, func(db *sqlite.DB) (err error) {
		runs, err = db.Runs(ctx)
		return err
	})
	return runs, err
}
