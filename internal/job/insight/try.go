// Package insight shows people what a suite's trace means for them.
//
// Start reading at [Try], which estimates what past commits would have cost. It reads those in commits.go, decides
// each in replay.go and prices it in cost.go. obstacles.go names what makes tests run needlessly, for doctor too.
// [Explain] says why a test runs after the change on disk, or why it need not.
package insight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/history"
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

	if reason := checkout.Installation.CannotTrace; reason != "" {
		return nil, fmt.Errorf("there is no estimate, since the tests cannot be traced: %s", reason)
	}

	var pass *Pass
	if options.Reuse {
		pass = passOfSameFiles(ctx, w, checkout)
	}
	var inner []history.Suite
	if pass == nil {
		pass, inner, err = options.runInFull(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(inner) > 0 {
		return options.estimateInside(ctx, w, inner)
	}
	return estimate(ctx, w, checkout, pass, span{tip: "HEAD", commits: options.Commits})
}

// estimateInside is for a wrapper, and estimates the slowest of the runners that it has started.
func (o TryOptions) estimateInside(
	ctx context.Context, w *workspace.Workspace, inner []history.Suite,
) (*Estimate, error) {
	runs, err := storedRuns(ctx, w)
	if err != nil {
		return nil, err
	}
	var slowest *history.Run
	for _, suite := range inner {
		for i, run := range slices.Backward(runs) {
			if run.Suite.ID != suite.ID {
				continue
			}
			if slowest == nil || *run.Seconds > *slowest.Seconds {
				slowest = &runs[i]
			}
			break
		}
	}
	if slowest == nil {
		return nil, errors.New("there is no estimate, since the runner inside the command was not recorded")
	}
	pass, err := LoadPass(ctx, w.Store, &history.Build{Runs: []history.Run{*slowest}})
	if err != nil {
		return nil, fmt.Errorf("there is no estimate, since the run left no trace: %w", err)
	}
	if o.Log.Note != nil {
		const note = "the estimate is of the suite %q alone, without the command's other steps"
		o.Log.Note(fmt.Sprintf(note, slowest.Suite.Label))
	}

	w = w.StandingInFor(slowest.Suite)
	checkout, err := o.CheckoutFor(ctx, w, pass.Trace)
	if err != nil {
		return nil, err
	}
	return estimate(ctx, w, checkout, pass, span{tip: "HEAD", commits: o.Commits})
}

// runInFull also returns the suites of the runners that the command has started, if it is a wrapper.
func (o TryOptions) runInFull(ctx context.Context) (*Pass, []history.Suite, error) {
	// An observation runs everything, on any branch.
	options := job.RunOptions{Job: o.Job, Command: o.Command}
	options.Observe = new(true)
	result, err := job.Run(ctx, options)
	switch {
	case err != nil:
		return nil, nil, err
	case result.ExitCode != 0:
		return nil, nil, FailedError{result.ExitCode}
	case result.Recorded == nil:
		return nil, nil, errors.New("there is no estimate, since the run was not recorded")
	}
	pass, err := newPass(&history.Build{Runs: []history.Run{*result.Recorded}}, result.Trace)
	if err != nil {
		return nil, nil, fmt.Errorf("there is no estimate, since the run left no trace: %w", err)
	}
	return pass, result.InnerSuites, nil
}

// passOfSameFiles returns a full pass since which nothing has changed, or nil.
func passOfSameFiles(ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout) *Pass {
	runs, _ := storedRuns(ctx, w) // Without them, the command runs.
	suite := w.Suite().ID
	builds, _ := history.Builds(slices.DeleteFunc(runs, func(run history.Run) bool { return run.Suite.ID != suite }))
	for _, build := range slices.Backward(builds) {
		if !build.IsFullPass() {
			continue
		}
		pass, err := LoadPass(ctx, w.Store, build)
		if err == nil && pass.Trace.Command == checkout.Command && len(checkout.ChangedPaths(pass.Trace)) == 0 {
			return pass
		}
	}
	return nil
}
