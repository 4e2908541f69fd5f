package history

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

func TestResultsByFileSurviveMergingAndPruning(t *testing.T) {
	passed := []reports.Outcome{reports.Passed}
	failed := []reports.Outcome{reports.Failed}
	retried := []reports.Outcome{reports.Failed, reports.Passed}
	run := Run{Subject: Subject{Commit: "new", Line: "main"}, StartedAt: time.Unix(2e9, 0), Status: Failed, Action: infer.Run}
	details := Details{LeftOut: []string{"audited", "left out"}, Changed: []string{"source"}, Tests: []reports.Test{
		{ID: "1", File: "broken", Attempts: retried, Seconds: 1}, {ID: "2", File: "broken", Attempts: failed, Seconds: 0.25},
		{ID: "3", File: "flaky", Attempts: retried, Seconds: 2}, {ID: "4", File: "cached", Attempts: passed, Cached: true},
		{ID: "5", File: "audited", Attempts: passed}, {ID: "6", File: "disabled", Attempts: []reports.Outcome{reports.Skipped}}, {ID: "7", Attempts: failed},
	}}
	want := Files{LeftOut: []string{"left out"}, Changed: []string{"source"}, Results: []datasets.TestResult{
		{Test: "broken", Seconds: 1.25, Failed: true}, {Test: "flaky", Seconds: 2, Failed: true, Flaky: true}, {Test: "cached", Seconds: math.NaN()}, {Test: "audited"},
	}}
	old := Record{Run{Subject: Subject{Commit: "old", Line: "main"}, StartedAt: time.Unix(1e9, 0), Status: Passed, Action: infer.Run}, Details{Changed: []string{"forgotten"}}}

	// The second store numbers its paths differently.
	merged := storeOf(t, old)
	testenv.Must(merged.Merge(t.Context(), storeOf(t, Record{run, details})))(t)
	_, _, err := merged.Prune(t.Context(), Limits{Runs: 1, Bytes: 1 << 20})
	testenv.Check(t, err)

	log := testenv.Must(merged.FileLog(t.Context(), Suite{}))(t)
	runs := testenv.Must(merged.Runs(t.Context()))(t)
	if diff := cmp.Diff(want, log.OfRun(runs[0]), cmpopts.EquateNaNs()); diff != "" || len(log.runs[runs[0].ID].paths) != 6 {
		t.Errorf("the paths are %v: %s", log.runs[runs[0].ID].paths, diff)
	}
	if project, _ := AsProject("p", runs, log); !cmp.Equal(want.Results, project.Builds[0].Tests, cmpopts.EquateNaNs()) {
		t.Errorf("a dataset gets %+v", project.Builds[0])
	}
}
