package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner/reports"
)

// FlakyTest is a test that has both failed and passed on the same files.
type FlakyTest struct {
	ID   string `json:"id"`
	File string `json:"file,omitempty"`
	// Trees counts the different sets of files on which it did.
	Trees        int       `json:"trees"`
	LastFailedAt time.Time `json:"last_failed_at"`
}

// findFlakyTests looks in the runs of one suite, which must be oldest first. The most frequent test comes first.
func findFlakyTests(ctx context.Context, source Source, runs []history.Run, log history.FileLog) ([]FlakyTest, error) {
	byID := map[string]FlakyTest{}
	for _, sameTree := range groupByTree(runs) {
		// Details are slow to read, and most trees have no failure to show.
		if !mayHaveFailedTests(sameTree, log) {
			continue
		}
		tests, err := failedAndPassed(ctx, source, sameTree)
		if err != nil {
			return nil, err
		}
		for _, test := range tests {
			earlier := byID[test.ID]
			if earlier.LastFailedAt.After(test.LastFailedAt) {
				test = earlier
			}
			test.Trees = earlier.Trees + 1
			byID[test.ID] = test
		}
	}

	flaky := slices.AppendSeq([]FlakyTest{}, maps.Values(byID))
	slices.SortFunc(flaky, func(a, b FlakyTest) int {
		return cmp.Or(cmp.Compare(b.Trees, a.Trees), cmp.Compare(a.ID, b.ID))
	})
	return flaky, nil
}

// groupByTree groups the runs in which a test ought to give the same result.
func groupByTree(runs []history.Run) map[string][]history.Run {
	groups := map[string][]history.Run{}
	for _, run := range runs {
		if run.Status == history.Cancelled {
			continue
		}
		// Retries within a run are on the same files, even if those are unknown.
		key := cmp.Or(run.Tree, run.ID)
		// Whole jobs that follow one plan may run a test in different settings.
		if run.Shard.Count == 0 {
			key += run.Follower
		}
		groups[key] = append(groups[key], run)
	}
	return groups
}

func mayHaveFailedTests(runs []history.Run, log history.FileLog) bool {
	hasFailed := func(result datasets.TestResult) bool { return result.Failed }
	for _, run := range runs {
		// The log says nothing of tests whose file was not found.
		hasUnlocatedTests := run.Results.Located < run.Results.Tests
		if run.Status == history.Failed || hasUnlocatedTests || slices.ContainsFunc(log.OfRun(run).Results, hasFailed) {
			return true
		}
	}
	return false
}

// testKey names one test among the runs of a tree.
type testKey struct {
	id    string
	shard int
}

func keyOf(test reports.Test, run history.Run) testKey {
	// Such a name is told apart only by a number, which each shard counts by itself.
	if test.HasHiddenValue() {
		return testKey{id: test.ID, shard: run.Shard.Index}
	}
	return testKey{id: test.ID}
}

// failedAndPassed returns the tests that did both in some runs, which must be oldest first.
func failedAndPassed(ctx context.Context, source Source, runs []history.Run) ([]FlakyTest, error) {
	failed := map[testKey]FlakyTest{}
	passed := map[testKey]bool{}
	for _, run := range runs {
		details, err := source.Details(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		for _, test := range details[0].Tests {
			key := keyOf(test, run)
			if slices.Contains(test.Attempts, reports.Passed) {
				passed[key] = true
			}
			if test.EverFailed() {
				failed[key] = FlakyTest{ID: test.ID, File: test.File, LastFailedAt: run.StartedAt}
			}
		}
	}

	var both []FlakyTest
	for key, test := range failed {
		if passed[key] {
			both = append(both, test)
		}
	}
	return both, nil
}
