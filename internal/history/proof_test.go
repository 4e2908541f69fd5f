package history_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/runner/reports"
)

func TestProofsOfShards(t *testing.T) {
	split := historytest.Test("split", 0, reports.Passed)
	wholeElsewhere := historytest.Test("whole elsewhere", 0, reports.Passed)
	first := history.Details{
		Tests: []reports.Test{
			historytest.Test("passed", 0, reports.Passed),
			historytest.Test("half skipped", 0, reports.Passed),
			historytest.Test("half skipped", 0, reports.Skipped),
			historytest.Test("retried", 0, reports.Failed, reports.Passed),
			historytest.Test("may skip", 0, reports.Passed),
			historytest.Test("", 0, reports.Passed),
			split,
			wholeElsewhere,
		},
		Unfinished: []string{"split", "whole elsewhere"},
		MaySkip:    []string{"may skip", "absent"},
		Helpers:    []string{"helper"},
	}
	second := history.Details{Tests: []reports.Test{split, wholeElsewhere}, Unfinished: []string{"split"}}

	want := map[string]infer.Proof{
		"passed":          infer.AllPassed,
		"helper":          infer.AllPassed,
		"whole elsewhere": infer.AllPassed,
		"half skipped":    infer.AllReported,
		"retried":         infer.AllReported,
		"may skip":        infer.AllReported,
		"split":           infer.NoProof,
	}
	if diff := cmp.Diff(want, history.Proofs(first, second)); diff != "" {
		t.Error(diff)
	}
}
