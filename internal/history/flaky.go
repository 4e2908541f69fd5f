package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/runner/reports"
)

// FlakyTest is one that has both failed and passed on the same files.
type FlakyTest struct {
	ID   string `json:"id"`
	File string `json:"file,omitempty"`
	// Trees counts the trees on which it did.
	Trees        int       `json:"trees"`
	LastFailedAt time.Time `json:"last_failed_at"`
}

// FlakyTests finds those in the runs of one suite, the most frequent first.
func (s *SQLite) FlakyTests(ctx context.Context, runs []Run, log FileLog) ([]FlakyTest, error) {
	byTree := map[string][]Run{}
	for _, run := range runs {
		// Retries within a run are on the same files, even if those are unknown.
		tree := cmp.Or(run.Tree, run.ID)
		// Whole jobs that follow one plan may run a test in different settings.
		if run.Shard.Count == 0 {
			tree += run.Follower
		}
		if run.Status != Cancelled {
			byTree[tree] = append(byTree[tree], run)
		}
	}
	// Details are slow to read, and most trees have nothing to show.
	mayShowFailure := func(run Run) bool {
		return run.Status == Failed || run.Results.Located < run.Results.Tests ||
			slices.ContainsFunc(log.OfRun(run).Results, func(result datasets.TestResult) bool { return result.Failed })
	}
	found := map[string]FlakyTest{}
	for _, together := range byTree {
		if slices.ContainsFunc(together, mayShowFailure) {
			if err := s.addFlaky(ctx, together, found); err != nil {
				return nil, err
			}
		}
	}
	flaky := slices.AppendSeq([]FlakyTest{}, maps.Values(found))
	slices.SortFunc(flaky, func(a, b FlakyTest) int { return cmp.Or(b.Trees-a.Trees, cmp.Compare(a.ID, b.ID)) })
	return flaky, nil
}

// addFlaky takes the runs of one tree, oldest first.
func (s *SQLite) addFlaky(ctx context.Context, runs []Run, found map[string]FlakyTest) error {
	type testKey struct {
		id    string
		shard int
	}
	failed := map[testKey]FlakyTest{}
	passed := map[testKey]bool{}
	for _, run := range runs {
		details, err := s.Details(ctx, run.ID)
		if err != nil {
			return err
		}
		for _, test := range details[0].Tests {
			key := testKey{id: test.ID}
			// Such a name is told apart only by a number, which each shard counts by itself.
			if test.HasHiddenValue() {
				key.shard = run.Shard.Index
			}
			passed[key] = passed[key] || slices.Contains(test.Attempts, reports.Passed)
			if test.EverFailed() {
				failed[key] = FlakyTest{ID: test.ID, File: test.File, LastFailedAt: run.StartedAt}
			}
		}
	}
	for key, test := range failed {
		if !passed[key] {
			continue
		}
		earlier := found[test.ID]
		if earlier.LastFailedAt.After(test.LastFailedAt) {
			test = earlier
		}
		test.Trees = earlier.Trees + 1
		found[test.ID] = test
	}
	return nil
}
