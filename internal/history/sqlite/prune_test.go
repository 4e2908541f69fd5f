package sqlite

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/convert"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

const noLimit = math.MaxInt32

// bulkyPass has tests whose names and times do not compress well.
func bulkyPass(day int) history.Record {
	record := historytest.FullRun(day, "main", history.Passed)
	for i := range 300 {
		id := fmt.Sprintf("%.3x", sha256.Sum256(fmt.Append(nil, day, i)))
		test := reports.Test{ID: id, Seconds: math.Sqrt(float64(day + i))}
		record.Details.Tests = append(record.Details.Tests, test)
	}
	return record
}

func TestPruningKeepsTheNewestRunsAndAnOpenFailure(t *testing.T) {
	records := []history.Record{
		historytest.FullRun(0, "abandoned", history.Failed),
		historytest.FullRun(1, "main", history.Failed),
	}
	for day := 2; day < 200; day++ {
		records = append(records, bulkyPass(day))
	}
	cases := []struct {
		limits          Limits
		atLeast, atMost int
	}{
		{limits: Limits{Since: historytest.Day(190), Runs: noLimit, Bytes: noLimit}, atLeast: 11, atMost: 11},
		{limits: Limits{Runs: 5, Bytes: noLimit}, atLeast: 5, atMost: 5},
		{limits: Limits{Runs: noLimit, Bytes: 300_000}, atLeast: 20, atMost: 100},
	}
	for _, c := range cases {
		db := dbOf(t, records...)
		kept := testenv.Must(db.Prune(t.Context(), c.limits))(t).Kept
		runs := testenv.Must(db.Runs(t.Context()))(t)
		size := testenv.Must(os.Stat(db.file))(t).Size()
		if len(runs) != kept || kept < c.atLeast || kept > c.atMost || size > c.limits.Bytes {
			t.Errorf("%+v keeps %d runs in %d bytes, and says %d", c.limits, len(runs), size, kept)
		}
		oldest, newest := runs[0], runs[len(runs)-1]
		if oldest.Line != "abandoned" || newest.Commit != "commit 199" {
			t.Errorf("%+v keeps the runs from %+v to %+v", c.limits, oldest, newest)
		}
	}
}

func TestPruningRemovesABuildAsAWhole(t *testing.T) {
	first := historytest.FullRun(0, "main", history.Passed)
	first.Shard = pipeline.Shard{Index: 1, Count: 2}
	second := first
	second.Shard.Index = 2
	db := dbOf(t, first, second, historytest.FullRun(1, "main", history.Passed))

	pruned := testenv.Must(db.Prune(t.Context(), Limits{Runs: 2, Bytes: noLimit}))(t)
	if pruned != (Pruned{Removed: 2, Kept: 1}) {
		t.Errorf("got %+v", pruned)
	}
}

func TestResultsByFileSurviveMergingAndPruning(t *testing.T) {
	old := historytest.FullRun(0, "main", history.Passed)
	old.Details.Changed = []string{"forgotten"}
	cached := historytest.Test("cached", 0, reports.Passed)
	cached.Cached = true
	kept := historytest.FullRun(1, "main", history.Failed)
	kept.Details = history.Details{
		Tests: []reports.Test{
			historytest.Test("broken", 1.25, reports.Failed),
			historytest.Test("flaky", 2, reports.Failed, reports.Passed),
			historytest.Test("passed", 0, reports.Passed),
			cached,
		},
		LeftOut: []string{"left out"},
		Changed: []string{"source"},
	}
	want := kept.Details.Files()

	// The two stores number their paths differently.
	db := dbOf(t, old)
	testenv.Must(db.Merge(t.Context(), dbOf(t, kept)))(t)
	testenv.Must(db.Prune(t.Context(), Limits{Runs: 1, Bytes: noLimit}))(t)

	log := testenv.Must(db.FileLog(t.Context(), history.Suite{}))(t)
	runs := testenv.Must(db.Runs(t.Context()))(t)
	if diff := cmp.Diff(want, log.OfRun(runs[0]), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
	project, _ := convert.ToProject("p", runs, log)
	if diff := cmp.Diff(want.Results, project.Builds[0].Tests, cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("in a dataset: %s", diff)
	}
	testenv.Check(t, db.read(t.Context(), func(tx *sql.Tx) error {
		paths, err := readPaths(t.Context(), tx)
		if len(paths) != len(want.Paths()) {
			t.Errorf("the store has the paths %v", paths)
		}
		return err
	}))
}
