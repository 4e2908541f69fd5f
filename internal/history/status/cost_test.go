package status_test

import (
	"math"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/status"
)

func TestTracingCountsAgainstTheSavingOfEachWeek(t *testing.T) {
	// The full run is on a Sunday, and would have taken 100 seconds without tracing.
	full := historytest.FullRun(4, "main", history.Passed).Run
	full.ID = "full"
	full.Seconds = new(130.0)
	full.TracesTests = true
	full.Plan = &history.PlanSummary{Action: infer.Run, Guards: []infer.GuardName{infer.GuardProtected}}
	// The next day's run would have taken 10 seconds, and has left out cases that take 80.
	partial := historytest.FullRun(5, "topic", history.Passed).Run
	partial.ID = "partial"
	partial.Action = infer.Partial
	partial.Seconds = new(13.0)
	partial.DecidingSeconds = 1
	partial.TracesTests = true
	partial.Plan = &history.PlanSummary{Action: infer.Partial, LeftOutSeconds: 80}

	summary := status.Summarise([]history.Run{full, partial}, history.FileLog{})
	if len(summary.Weeks) != 2 || !summary.Weeks[1].Start.Equal(historytest.Day(5)) {
		t.Fatalf("the weeks are %+v", summary.Weeks)
	}
	got := []float64{summary.Weeks[0].SavedSeconds, summary.Weeks[1].SavedSeconds, summary.SavedSeconds}
	for i, want := range []float64{-30, 76, 46} {
		if math.Abs(got[i]-want) > 1e-9 {
			t.Errorf("the savings are %v, want -30, 76 and 46", got)
		}
	}
	if causes := summary.FullRuns; len(causes) != 1 || causes[0].Builds != 1 || causes[0].Seconds != 130 {
		t.Errorf("the causes of full runs are %+v", causes)
	}
}
