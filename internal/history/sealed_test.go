package history_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

func failedRecord() history.Record {
	record := historytest.FullRun(0, "main", history.Failed)
	record.Details = history.Details{
		Tests:   []reports.Test{historytest.Test("a", 2, reports.Failed), historytest.Test("b", 1, reports.Passed)},
		LeftOut: []string{"c"},
	}
	return record
}

// An ID is a digest of these texts. If they changed, a run that two releases record would count twice.
func TestASealedRecordKeepsItsText(t *testing.T) {
	sealed := testenv.Must(history.Seal(failedRecord()))(t)
	const wantRun = `{"suite":{"id":"s","label":"unit"},"line":"main","commit":"commit 0","tree":"tree",` +
		`"started_at":"2025-01-01T00:00:00Z","status":"failed","action":"run","results":{"tests":0,"located":0}}`
	if diff := cmp.Diff(wantRun, string(sealed.Run)); diff != "" {
		t.Error(diff)
	}

	const wantDetails = `{"tests":[{"id":"a","file":"a","attempts":["failed"],"seconds":2}
,{"id":"b","file":"b","attempts":["passed"],"seconds":1}
],"left_out":["c"]}`
	unzipped := testenv.Must(gzip.NewReader(bytes.NewReader(sealed.Details)))(t)
	details := testenv.Must(io.ReadAll(unzipped))(t)
	if diff := cmp.Diff(wantDetails, string(details)); diff != "" {
		t.Error(diff)
	}
}

func TestOpenGivesBackTheRecordWithItsID(t *testing.T) {
	want := failedRecord()
	sealed := testenv.Must(history.Seal(want))(t)
	want.ID = sealed.ID
	got := testenv.Must(sealed.Open())(t)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(reports.Test{})); diff != "" {
		t.Error(diff)
	}
}

func TestOpenRefusesWhatIsAlteredOrNewer(t *testing.T) {
	altered := testenv.Must(history.Seal(failedRecord()))(t)
	altered.Run = bytes.Replace(altered.Run, []byte("failed"), []byte("passed"), 1)
	newer := testenv.Must(history.Seal(failedRecord()))(t)
	newer.Version++
	unknownStatus := testenv.Must(history.Seal(historytest.FullRun(0, "main", "fine")))(t)

	for want, sealed := range map[string]history.Sealed{
		`" is damaged`:    altered,
		"upgrade it":      newer,
		"is damaged, or ": unknownStatus,
	} {
		if _, err := sealed.Open(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABriefTeachesTheRunAndItsFiles(t *testing.T) {
	record := failedRecord()
	sealed := testenv.Must(history.Seal(record))(t)
	brief := testenv.Must(history.NewBrief(sealed, record.Details.Files()))(t)

	decoded := testenv.Must(history.DecodeBriefs([]history.Brief{brief}))(t)
	past := history.Fold(decoded.Runs, decoded.Log)
	if state := past.History.TestState("a"); !past.History.IsFailing("main") || !state.Failing || state.Seconds != 2 {
		t.Errorf("the failed test has the state %+v", state)
	}

	brief.Version++
	if _, err := history.DecodeBriefs([]history.Brief{brief}); err == nil {
		t.Error("a brief of a newer format was read")
	}
}
