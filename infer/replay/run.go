package replay

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// skippedRun is what the history learns of a build that did not run.
func skippedRun(request infer.Request) features.Run {
	return features.Run{Subject: request.Commit, Line: request.Line, Tree: request.Tree, Skipped: true}
}

// fullRun is what the history learns of a build that ran in full, apart from the results of single tests.
func fullRun(request infer.Request, build datasets.Build, failing []*datasets.TestFile) features.Run {
	return features.Run{
		Subject:       request.Commit,
		Line:          request.Line,
		OnPullRequest: build.PullRequest != 0,
		Time:          request.Time,
		Tree:          request.Tree,
		Failed:        build.Failed,
		FailingTests:  failing,
	}
}

// runOfTests is what the history learns of a build with per-test results.
// ran says, for each of the build's tests, whether it ran. The results of the others stay hidden.
func runOfTests(request infer.Request, build datasets.Build, history *features.History, ran []bool) features.Run {
	run := fullRun(request, build, nil)
	run.Tree = build.Commit
	run.Changed = history.UntestedPaths(request.Commits)
	open := history.OpenTests(request.Line)
	for i, result := range build.Tests {
		if !ran[i] {
			run.LeftOut = append(run.LeftOut, result.Test)
			continue
		}
		run.Results = append(run.Results, result)
		if result.Failed {
			run.FailingTests = append(run.FailingTests, &datasets.TestFile{Path: result.Test})
		} else if _, wasOpen := slices.BinarySearch(open, result.Test); wasOpen {
			run.Recovered = append(run.Recovered, result.Test)
		}
	}

	// A build that failed with no failing test did so in a step that runs whatever is left out.
	hasFailed := func(result datasets.TestResult) bool { return result.Failed }
	failedOutsideTests := build.Failed && !slices.ContainsFunc(build.Tests, hasFailed)
	run.Partial = len(run.LeftOut) > 0
	run.Failed = failedOutsideTests || len(run.FailingTests) > 0
	run.OnlyTestsFailed = !failedOutsideTests
	return run
}
