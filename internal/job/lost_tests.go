package job

// This file notices the tests that a shard's command did not run. See [plans.Sharing] for how that can happen.

import (
	"context"
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
)

// lostTestExitCode replaces the exit code of a shard that passed without a test that it had to run.
const lostTestExitCode = 1

func lostTestError(file string) error {
	const text = "this shard was to run %q, which the command passed over, so it may run nowhere; " +
		"give every shard the same command, or split the tests without --shard"
	return fmt.Errorf(text, file)
}

// makeUpForSplit is for a shard that has passed. If its command splits the tests too, the tests that it left to other
// shards may run nowhere, so it runs them after all. It fails the shard if tests of its own are lost, and no other
// shard can know that. It returns an error only if the command cannot be started.
func (x *execution) makeUpForSplit(ctx context.Context) error {
	missing, lost := x.findMissingFiles()
	if len(missing) > 0 && x.leftTestsToOthers() {
		const text = "the command does not run all of %q, so it may split the tests itself; " +
			"running it again with the other shards' tests too"
		x.options.Log.notef(text, missing[0])
		if err := x.runShare(ctx, x.share.Alone()); err != nil {
			return err
		}
	}

	if len(lost) > 0 && x.outcome.Code == 0 && !x.session.Incomplete {
		x.options.Log.warnf("%v", lostTestError(lost[0]))
		x.outcome.Code = lostTestExitCode
	}
	return nil
}

// findMissingFiles returns the test files whose absence suggests that the command splits the tests, and the files
// that this shard had to run and that may now run nowhere.
func (x *execution) findMissingFiles() (missing, lost []string) {
	offered := x.outcome.Offered
	listed := offered != nil
	loss := x.plan.Lost(x.runner, x.session.Selection(), x.outcome.Report, listed)

	unoffered := ""
	if listed {
		unoffered = x.plan.Unoffered(x.runner, offered)
	}
	if unoffered == "" {
		return slices.Concat(loss.Required, loss.Doubtful), loss.Required
	}

	// Where a splitter has taken a part of a file, the shard that has the rest sees that too, and runs it.
	lost = slices.DeleteFunc(loss.Required, func(file string) bool {
		isWhole, isOffered := offered[file]
		return isOffered && !isWhole
	})
	return []string{unoffered}, lost
}

// leftTestsToOthers reports whether the command would have run more if this job were the only shard.
func (x *execution) leftTestsToOthers() bool {
	alone := x.plan.Selection(x.runner, x.share.Alone())
	here := x.session.Selection()
	if x.outcome.Offered == nil {
		return len(alone.Run) > len(here.Run)
	}

	runsAlone := alone.Runs()
	runsHere := here.Runs()
	for file := range x.outcome.Offered {
		unit, _ := x.runner.Unit(file)
		if runsAlone(unit) && !runsHere(unit) {
			return true
		}
	}
	return false
}

// checkReportedShare fails if the report of a shard that the pipeline ran lacks a test that it had to run.
// The runner is not known, so each one that could have run a reported test is tried.
func checkReportedShare(plan plans.Plan, shard pipeline.Shard, report *reports.Report) error {
	for _, r := range runners.All() {
		mayHaveRun := slices.ContainsFunc(report.Tests, func(test reports.Test) bool {
			_, runnable := r.Unit(test.File)
			return runnable
		})
		if !mayHaveRun {
			continue
		}
		selection := plan.Selection(r, plans.Share{Shard: shard})
		if loss := plan.Lost(r, selection, report, false); len(loss.Required) > 0 {
			return lostTestError(loss.Required[0])
		}
	}
	return nil
}
