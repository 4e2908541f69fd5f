package features

import (
	"slices"

	"github.com/cisave/cisave/datasets"
)

// TestState is what is known of one test. That of a test never seen is zero, with NaN for the times.
type TestState struct {
	Runs, Failures int
	// LeftOut counts the times that it has been skipped since its last run.
	LeftOut int
	// RunsSinceFailure counts its runs since its last failure, or all of them.
	RunsSinceFailure int
	// Failing means that its last run failed.
	Failing bool
	// Seconds is the time of its last timed run, or NaN.
	Seconds float64
	// Expected is the lesser of its last two times. One time-out would otherwise
	// make it too costly ever to be timed again, and swell every percentage of the suite.
	Expected float64
}

// TestState describes the test with the given name.
func (h *History) TestState(test string) TestState {
	record := h.state.Tests.record(test)
	return TestState{
		Runs:     record.Runs,
		Failures: record.Failures,
		LeftOut:  record.LeftOut,
		Failing:  record.Streak > 0,
		Seconds:  record.Seconds,
		Expected: record.Expected,

		RunsSinceFailure: record.Runs - record.RunsAtFailure,
	}
}

// OnsetSizes returns how many tests began to fail together, for each of the last 100 runs in which any did.
func (h *History) OnsetSizes() []int {
	const maxRuns = 100
	sizes := h.state.Tests.OnsetSizes
	return sizes[max(0, len(sizes)-maxRuns):]
}

// UntestedPaths returns, sorted, the paths on which a failure of the next run may be blamed. They are those that no
// rule excuses, in the commits after the last one that any test ran on. The commits are given oldest first.
// A change that is too large to blame on a file gives none.
func (h *History) UntestedPaths(commits []*datasets.Commit) []string {
	const maxPaths = 100
	var paths []string
	for i, commit := range slices.Backward(commits) {
		isNewest := i == len(commits)-1
		if !isNewest && len(h.state.Tests.RanOn.get(commit.ID)) > 0 {
			break
		}
		for _, file := range commit.Files {
			if RulesFor(file) == NoRule {
				paths = append(paths, file.Path)
			}
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) > maxPaths {
		return nil
	}
	return paths
}
