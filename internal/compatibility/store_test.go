package compatibility

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/testenv"
)

// storedRun holds the facts of a run that the tests compare.
type storedRun struct {
	Suite, Line, Commit, Action, Status string
	Shard                               int
	Imported                            bool
	// Tests has each test's name and attempts.
	Tests   []string
	LeftOut []string
}

const (
	itemsPassed = cartTest + "::test_items [passed]"
	itemsFailed = cartTest + "::test_items [failed]"
	coupon      = cartTest + "::test_coupon [skipped]"
	retried     = cartTest + "::test_retried [failed passed]"
	size        = cartTest + "::test_size[small] [passed]"
	count       = stockTest + "::test_count [passed]"
	rate        = taxTest + "::test_rate [passed]"
)

// frozenRuns are those of the store and of both hubs, oldest first.
var frozenRuns = []storedRun{
	{Line: "old", Commit: strings.Repeat("1", 40), Action: "run", Status: "failed", Imported: true},
	{Line: "old", Commit: strings.Repeat("2", 40), Action: "run", Status: "passed", Imported: true},
	{
		Suite: "unit", Line: "main", Commit: mainCommit, Action: "run", Status: "passed",
		Tests: []string{itemsPassed, coupon, retried, size, count, rate},
	},
	{
		Suite: "sharded", Line: "main", Commit: mainCommit, Action: "run", Status: "passed", Shard: 1,
		Tests: []string{itemsPassed, coupon, retried, size, rate},
	},
	{
		Suite: "sharded", Line: "main", Commit: mainCommit, Action: "run", Status: "passed", Shard: 2,
		Tests: []string{count},
	},
	{Suite: "lint", Line: "main", Commit: mainCommit, Action: "run", Status: "passed"},
	{
		Suite: "unit", Line: "tax", Commit: taxCommit, Action: "partial", Status: "passed",
		Tests: []string{rate}, LeftOut: []string{cartTest, stockTest},
	},
	{Suite: "lint", Line: "tax", Commit: taxCommit, Action: "run", Status: "cancelled"},
	{
		Suite: "unit", Line: "words", Commit: wordsCommit, Action: "skip", Status: "passed",
		LeftOut: []string{cartTest, stockTest, taxTest},
	},
	// This one was an audit, so it ran the tests that its plan left out.
	{
		Suite: "unit", Line: "pull request 7", Commit: brokenCommit, Action: "run", Status: "failed",
		Tests: []string{itemsFailed, coupon, retried, size, count, rate}, LeftOut: []string{stockTest, taxTest},
	},
}

// exportRuns exports the history that the program is set to use, and returns its runs, oldest first.
func exportRuns(t *testing.T, program clitest.Runner) []storedRun {
	t.Helper()
	file := filepath.Join(t.TempDir(), "export.db")
	program.OK(t, "history", "export", file)
	db := testenv.Must(sqlite.Open(t.Context(), file))(t)
	defer db.Close()
	runs := testenv.Must(db.Runs(t.Context()))(t)
	var all []storedRun
	for _, run := range runs {
		details := testenv.Must(db.Details(t.Context(), run.ID))(t)[0]
		stored := storedRun{
			Line: run.Line, Commit: run.Commit, Action: string(run.Action), Status: string(run.Status),
			Shard: run.Shard.Index, Imported: run.Imported, LeftOut: details.LeftOut,
		}
		if !run.Imported {
			stored.Suite = run.Suite.Label
		}
		for _, test := range details.Tests {
			stored.Tests = append(stored.Tests, fmt.Sprint(test.ID, " ", test.Attempts))
		}
		all = append(all, stored)
	}
	return all
}

func withFrozenStore(t *testing.T) clitest.Runner {
	return cisave.With("CISAVE_HISTORY=" + frozen(t, "history.db"))
}

func TestTheStoreExportsEveryRun(t *testing.T) {
	expect(t, "runs", exportRuns(t, withFrozenStore(t)), frozenRuns)
}

func TestTheStoreMergesIntoANewOneAndRepeatsAddNothing(t *testing.T) {
	exported := filepath.Join(t.TempDir(), "export.db")
	withFrozenStore(t).OK(t, "history", "export", exported)
	program := cisave.With("CISAVE_HISTORY=" + t.TempDir())
	program.OK(t, "history", "merge", frozen(t, "history.db"))
	expect(t, "runs", exportRuns(t, program), frozenRuns)
	program.OK(t, "history", "merge", frozen(t, "history.db"), exported)
	expect(t, "runs after merging them again", exportRuns(t, program), frozenRuns)
}

func TestTheStoreTakesANewRun(t *testing.T) {
	program := withFrozenStore(t)
	program.OK(t, "record", "-C", shopRepository(t).Dir, "--suite", "lint", "--status", "failed", "--full")
	added := storedRun{Suite: "lint", Line: "both", Commit: bothCommit, Action: "run", Status: "failed"}
	expect(t, "runs", exportRuns(t, program), slices.Concat(frozenRuns, []storedRun{added}))
}

func TestTheStoreTakesATrace(t *testing.T) {
	records := []history.Record{historytest.Traced(0, "main")}
	store := sqlite.Store{Path: frozen(t, "history.db")}
	historytest.ExpectTraces(t, store.Trace, records)
	testenv.Must(store.Add(t.Context(), records[0]))(t)
	historytest.ExpectTraces(t, store.Trace, records, 0)
}

func TestStatusCountsTheStoresBuilds(t *testing.T) {
	type counts struct{ Full, Partial, Skipped, Failed, Imported, Incomplete, Cancelled int }
	type status struct {
		Suites []struct {
			counts
			Suite        struct{ ID, Label string }
			SpentSeconds float64               `json:"spent_seconds"`
			Flaky        []struct{ ID string } `json:"flaky_tests"`
		}
	}
	builds := map[string]counts{}
	for _, suite := range printed[status](t, withFrozenStore(t), "status").Suites {
		name := suite.Suite.Label
		switch {
		case suite.Suite.ID == "":
			name = "imported"
		case name == "lint":
			expect(t, "seconds spent on lint", suite.SpentSeconds, 12)
		case name == "unit":
			expect(t, "flaky tests", suite.Flaky, []struct{ ID string }{{cartTest + "::test_retried"}})
		}
		builds[name] = suite.counts
	}
	expect(t, "builds", builds, map[string]counts{
		"unit":     {Full: 2, Partial: 1, Skipped: 1, Failed: 1},
		"sharded":  {Full: 1},
		"lint":     {Full: 1, Cancelled: 1},
		"imported": {Imported: 2},
	})
}

// decided holds the parts of a plan that the tests compare.
type decided struct {
	Action, Base string
	Guards       []string
	Risk         float64
	Tests        []struct {
		ID  string
		Run bool
	}
}

// expectBase checks a decision for the branch "both". The stored runs have no traces, so every test runs.
func expectBase(t *testing.T, plan decided) {
	t.Helper()
	runs := map[string]bool{}
	for _, test := range plan.Tests {
		runs[test.ID] = test.Run
	}
	expect(t, "action", plan.Action, "run")
	expect(t, "base", plan.Base, mainCommit)
	expect(t, "which tests run", runs, map[string]bool{cartTest: true, taxTest: true, stockTest: true})
}

func TestTheStoreStillGivesABase(t *testing.T) {
	repo := shopRepository(t)
	for _, suite := range []string{"unit", "sharded"} {
		t.Run(suite, func(t *testing.T) {
			expectBase(t, printed[decided](t, withFrozenStore(t), "decide", "-C", repo.Dir, "--suite", suite))
		})
	}
}

func TestTheStoresFailureIsStillOpenOnItsPullRequest(t *testing.T) {
	repo := shopRepository(t)
	plan := printed[decided](t, withFrozenStore(t), "decide", "-C", repo.Dir, "--suite", "unit", "--pull-request", "7")
	if plan.Action != "run" || !slices.Contains(plan.Guards, "open-failure") {
		t.Errorf("got %+v, want a full run for the open failure", plan)
	}
}
