package features

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
)

const cartTest, taxTest, userTest = "shop/CartTest.java", "shop/TaxTest.java", "auth/UserTest.java"

// shopHistory has two runs, and the two commits after the first.
// Cart and Tax broke together when Cart.java changed. At commit 2, Tax failed again and User was skipped.
func shopHistory() (*History, []*datasets.Commit) {
	history := &History{}
	history.Observe(Run{Subject: "1", Changed: []string{"main/shop/Cart.java"}, Results: []datasets.TestResult{
		{Test: cartTest, Failed: true, Seconds: 1},
		{Test: taxTest, Failed: true, Seconds: 2},
		{Test: userTest, Seconds: 6},
	}})
	history.Observe(Run{Subject: "2", LeftOut: []string{userTest}, Results: []datasets.TestResult{
		{Test: cartTest, Seconds: 1},
		{Test: taxTest, Failed: true, Seconds: math.NaN()},
	}})

	commit := func(id, path string, reached datasets.Reach) *datasets.Commit {
		return &datasets.Commit{ID: id, Reach: []datasets.Reach{reached}, Files: []*datasets.FileChange{
			{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content},
			{Path: path, Kind: datasets.Source, Edit: datasets.Content},
		}}
	}
	return history, []*datasets.Commit{
		commit("2", "main/auth/User.java", reach(userTest, 1)),
		commit("3", "main/shop/Cart.java", reach(cartTest, 2)),
	}
}

// shopColumns returns the value of each column for the tests of Cart, Tax and User.
func shopColumns(history *History, commits []*datasets.Commit) map[string][3]float64 {
	names, _ := TestRiskColumns()
	columns := map[string][3]float64{}
	tests := []datasets.TestID{{File: cartTest}, {File: taxTest}, {File: userTest}}
	history.TestRows(tests, commits, func(test int, row []float64) {
		for i, name := range names {
			values := columns[name]
			values[test] = row[i]
			columns[name] = values
		}
	})
	return columns
}

func TestTestRiskFeatures(t *testing.T) {
	history, commits := shopHistory()
	nan := math.NaN()
	// An onset that two tests share counts 1/√2.
	shared := 1 / math.Sqrt2
	// A word of one test in three weighs log(4/1.5), and "shop" log(4/2.5).
	rare := math.Log(4 / 1.5)
	shop := math.Log(4 / 2.5)
	want := map[string][3]float64{
		"test_builds":             {2, 2, 2},
		"test_failures":           {1, 2, 0},
		"test_false_alarms":       {0, 0, 0},
		"test_failing_streak":     {0, 2, 0},
		"test_fast_rate":          {0.21, 0.51, 0},
		"test_slow_rate":          {0.0291, 0.0591, 0},
		"test_onsets":             {1, 1, 0},
		"test_onset_rate":         {shared / 12, shared / 12, 0},
		"test_runs_since_failure": {1, 0, nan},
		"builds_since_failure":    {2, 1, nan},
		"test_left_out_lasting":   {0, 0, 0.5},
		"test_failing_lasting":    {0, 0.5, 0},
		"test_relative_seconds":   {1.0 / 3, 2.0 / 3, 2},
		"suite_onset_rate":        {0.0475, 0.0475, 0.0475},
		"suite_runs":              {2, 2, 2},
		"suite_test_onset_rate":   {3.0 / 1005, 3.0 / 1005, 3.0 / 1005},
		"co_failure":              {shared / 3, 0, 0},
		// User has not run on commit 2, so it is exposed to that change too.
		"file_link":        {shared / 3, shared / 3, 0},
		"folder_link":      {shared / 3, shared / 3, 0},
		"test_changed":     {0, 0, 0},
		"name_likeness":    {1, 0, 1},
		"folder_likeness":  {1, 1, 1},
		"path_coverage":    {1, shop / (shop + rare), 1},
		"tests_more_alike": {1.0 / 6, 2.0 / 3, 1.0 / 6},
		"test_distance":    {2, unreached, 1},
	}
	got := shopColumns(history, commits)
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
	if got := history.UntestedPaths(commits); !slices.Equal(got, []string{"main/shop/Cart.java"}) {
		t.Errorf("no test has run on %v", got)
	}
}

func TestWhatIsUnknownOfATestIsMissingAndNotZero(t *testing.T) {
	history, commits := shopHistory()
	names, _ := TestRiskColumns()
	withoutChange := shopColumns(history, nil)
	for _, name := range names[slices.Index(names, "file_link"):] {
		if !math.IsNaN(withoutChange[name][0]) {
			t.Errorf("without a change, %s is %v", name, withoutChange[name])
		}
	}

	commits[1].Incomplete = true
	if got := shopColumns(history, commits); !math.IsNaN(got["test_distance"][1]) || got["name_likeness"][0] != 1 {
		t.Errorf("from paths alone: %v", got)
	}
}
