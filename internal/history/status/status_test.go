package status_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// summaryOf stores the records of one suite, and sums them up.
func summaryOf(t *testing.T, records ...history.Record) status.Summary {
	t.Helper()
	db := testenv.Must(sqlite.Create(t.Context(), t.TempDir()))(t)
	defer db.Close()
	testenv.Must(db.AddAll(t.Context(), records))(t)
	return testenv.Must(status.NewReport(t.Context(), db))(t).Suites[0]
}

func TestSummaryWorkedByHand(t *testing.T) {
	var runs []history.Run
	add := func(action infer.Action, outcome history.Status, seconds float64, plan history.PlanSummary) {
		run := historytest.FullRun(len(runs), "topic", outcome).Run
		run.ID = fmt.Sprint(len(runs))
		run.Action = action
		run.Seconds = &seconds
		run.DecidingSeconds = 1
		run.Plan = &plan
		runs = append(runs, run)
	}
	audit := []infer.GuardName{infer.GuardAudit}
	auditOfOpenFailure := []infer.GuardName{infer.GuardOpenFailure, infer.GuardAudit}
	add(infer.Skip, history.Passed, 0, history.PlanSummary{}) // Nothing is known yet of what it saved.
	add(infer.Run, history.Passed, 100, history.PlanSummary{Would: infer.Skip, WouldSaveSeconds: 100, Guards: audit})
	add(infer.Skip, history.Passed, 0, history.PlanSummary{})
	add(infer.Partial, history.Passed, 30, history.PlanSummary{})
	add(infer.Partial, history.Failed, 5, history.PlanSummary{})
	add(infer.Run, history.Failed, 10, history.PlanSummary{Would: infer.Run, Guards: auditOfOpenFailure})
	for i := range 9 {
		add(infer.Run, history.Failed, 10, history.PlanSummary{Would: infer.Partial, WouldMiss: i < 2})
	}

	want := status.Summary{
		Suite:            historytest.Suite,
		Full:             11,
		Partial:          2,
		Skipped:          2,
		Failed:           11,
		SpentSeconds:     235,
		SavedSeconds:     100 + 70 - 15,
		WouldSaveSeconds: 100,
		Guards: []status.GuardCount{
			{Name: infer.GuardAudit, Builds: 2},
			{Name: infer.GuardOpenFailure, Builds: 1},
		},
		Misses: status.Misses{Checked: 10, Failed: 9, Missed: 2},
	}
	breakdown := cmpopts.IgnoreFields(status.Summary{}, "Weeks", "FullRuns", "FileSeconds")
	if diff := cmp.Diff(want, status.Summarise(runs, history.FileLog{}), breakdown); diff != "" {
		t.Error(diff)
	}

	// With a tenth failure there is a rate. Its interval is (2 + 1.9207 ± 1.96·√(1.6 + 0.9604)) / 13.8415.
	add(infer.Run, history.Failed, 10, history.PlanSummary{Would: infer.Run})
	misses := status.Summarise(runs, history.FileLog{}).Misses
	low, high := misses.Interval[0], misses.Interval[1]
	if *misses.Rate != 0.2 || math.Abs(low-0.0567) > 1e-4 || math.Abs(high-0.5098) > 1e-4 {
		t.Errorf("got %v in %v", *misses.Rate, *misses.Interval)
	}
}

func TestASavingIsAtMostTheTimeOfTheTestsLeftOut(t *testing.T) {
	// In the full run, the files a and b take the times a and b. A partial run leaves out b.
	cases := map[string]struct {
		full, a, b, reduced float64
		action              infer.Action
		want                float64
	}{
		"a cold compile in the full run": {full: 16, a: 0.5, b: 0.03, reduced: 1, action: infer.Partial, want: 0.03},
		"the same, and a skip":           {full: 16, a: 0.5, b: 0.25, reduced: 0, action: infer.Skip, want: 0.75},
		"tests that ran side by side":    {full: 10, a: 10, b: 30, reduced: 2, action: infer.Partial, want: 7.5},
		"a run that was hardly faster":   {full: 10, a: 2, b: 8, reduced: 9, action: infer.Partial, want: 1},
	}
	for name, c := range cases {
		full := historytest.FullRun(0, "main", history.Passed)
		full.Seconds = &c.full
		full.Details.Tests = []reports.Test{
			historytest.Test("a", c.a, reports.Passed),
			historytest.Test("b", c.b, reports.Passed),
		}
		reduced := historytest.FullRun(1, "topic", history.Passed)
		reduced.Action = c.action
		reduced.Seconds = &c.reduced
		reduced.Plan = &history.PlanSummary{}
		reduced.Details.LeftOut = []string{"b"}

		if got := summaryOf(t, full, reduced).SavedSeconds; math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: saved %v s, want %v", name, got, c.want)
		}
	}
}

func TestAFlakyTestFailsAndPassesOnOneTree(t *testing.T) {
	var records []history.Record
	add := func(tree string, outcome history.Status, tests ...reports.Test) {
		record := historytest.FullRun(len(records), "main", outcome)
		record.Tree = tree
		record.Details.Tests = tests
		records = append(records, record)
	}
	fails := func(file string) reports.Test { return historytest.Test(file, 1, reports.Failed) }
	passes := func(file string) reports.Test { return historytest.Test(file, 1, reports.Passed) }
	add("first", history.Failed, fails("network"), fails("mended"), fails("cancelled"))
	add("first", history.Failed, passes("network"), fails("mended"))
	add("first", history.Cancelled, passes("cancelled"))
	add("second", history.Passed, passes("mended"), historytest.Test("network", 1, reports.Failed, reports.Passed))

	want := []status.FlakyTest{{ID: "network", File: "network", Trees: 2, LastFailedAt: historytest.Day(3)}}
	if diff := cmp.Diff(want, summaryOf(t, records...).Flaky); diff != "" {
		t.Error(diff)
	}
}
