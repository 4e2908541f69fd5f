package history

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

var start = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func fullRun(day int, line string, status Status) Record {
	subject := Subject{Suite: Suite{ID: "s"}, Line: line, Commit: fmt.Sprint("commit ", day), Tree: "tree"}
	return Record{Run: Run{Subject: subject, StartedAt: start.AddDate(0, 0, day), Status: status, Action: infer.Run}}
}

func storeOf(t *testing.T, records ...Record) *SQLite {
	t.Helper()
	store := testenv.Must(Create(t.Context(), t.TempDir()))(t)
	t.Cleanup(store.Close)
	testenv.Must(store.AddAll(t.Context(), records))(t)
	return store
}

func exported(t *testing.T, store *SQLite) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "copy.db")
	testenv.Must(store.Export(t.Context(), file, time.Time{}))(t)
	return string(testenv.Must(os.ReadFile(file))(t))
}

// Trap 30.
func TestMergesGiveTheSameBytesInAnyOrder(t *testing.T) {
	a := fullRun(1, "main", Passed)
	b := fullRun(1, "main", Failed)
	c := fullRun(2, "topic", Passed)
	parts := []*SQLite{storeOf(t, a, b), storeOf(t, c, b), storeOf(t, c), storeOf(t)}
	want := exported(t, storeOf(t, a, b, c))
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {1, 0, 1, 0}, {2, 0}} {
		into := storeOf(t)
		for _, part := range order {
			testenv.Must(into.Merge(t.Context(), parts[part]))(t)
		}
		if exported(t, into) != want {
			t.Errorf("the order %v gives other bytes", order)
		}
	}
}

func TestSayingTheSameThingTwiceStoresOneRun(t *testing.T) {
	store := storeOf(t)
	minute := time.Duration(0)
	for i, c := range []struct {
		status Status
		added  bool
	}{{Failed, true}, {Failed, false}, {Passed, true}, {Failed, true}} {
		record := fullRun(0, "main", c.status)
		minute += time.Minute
		record.StartedAt = record.StartedAt.Add(minute)
		record.Seconds = new(minute.Seconds())
		if added := testenv.Must(store.Add(t.Context(), record))(t); added != c.added {
			t.Errorf("step %d: added is %v", i, added)
		}
	}
}

func TestForeignAndDamagedStoresAreRefused(t *testing.T) {
	for statement, want := range map[string]string{
		"PRAGMA user_version = 3":                                "format version 3",
		"PRAGMA application_id = 7":                              "not a cisave history",
		`UPDATE runs SET run = replace(run, 'failed', 'passed')`: "is damaged",
	} {
		store := storeOf(t, fullRun(1, "main", Failed))
		testenv.Must(store.db.ExecContext(t.Context(), statement))(t)
		opened, err := Create(t.Context(), store.path)
		if err == nil {
			_, err = storeOf(t).Merge(t.Context(), opened)
			opened.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func TestAPassNeedsEveryShardOfOneBuild(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var runs []Run
		latest := map[[2]int]Status{} // by build and shard
		for i := range rapid.IntRange(1, 8).Draw(t, "runs") {
			run := fullRun(0, "main", rapid.SampledFrom([]Status{Passed, Passed, Failed, Cancelled}).Draw(t, "status")).Run
			build := rapid.IntRange(1, 2).Draw(t, "build")
			run.StartedAt = start.Add(time.Duration(i))
			run.Build = fmt.Sprint(build)
			run.Shard = pipeline.Shard{Index: rapid.IntRange(1, 2).Draw(t, "shard"), Count: 2}
			runs = append(runs, run)
			if run.Status != Cancelled {
				latest[[2]int{build, run.Shard.Index}] = run.Status
			}
		}
		builds, _ := Builds(rapid.Permutation(runs).Draw(t, "order"))
		complete := func(build int) bool { return latest[[2]int{build, 1}] == Passed && latest[[2]int{build, 2}] == Passed }
		_, isBase := Fold(builds, FileLog{}).Passed("commit 0", "main")
		anyFailed := slices.ContainsFunc(runs, func(run Run) bool { return run.Status == Failed })
		if wanted := complete(1) || complete(2); (isBase && !wanted) || (!isBase && wanted && !anyFailed) {
			t.Fatalf("base: %v, with %v", isBase, latest)
		}
	})
}

func TestOnlyALaterAttemptUndoesAFailure(t *testing.T) {
	for attempt, want := range map[string]bool{"first": false, "second": true} {
		failed := fullRun(0, "main", Failed).Run
		passed := fullRun(0, "main", Passed).Run
		failed.Build = "b"
		failed.Attempt = "first"
		passed.Build = "b"
		passed.Attempt = attempt
		passed.StartedAt = start.Add(time.Minute)
		builds, _ := Builds([]Run{failed, passed})
		if _, isBase := Fold(builds, FileLog{}).Passed("commit 0", "main"); isBase != want {
			t.Errorf("a pass in the %s attempt makes a base: %v", attempt, isBase)
		}
	}
}

func TestImportedRunsAreNoBaseAndCloseNoRecordedFailure(t *testing.T) {
	imported := fullRun(2, "main", Passed).Run
	imported.Imported = true
	builds, _ := Builds([]Run{fullRun(1, "main", Failed).Run, imported})
	if _, isBase := Fold(builds, FileLog{}).Passed("commit 2", "main"); isBase || !Fold(builds, FileLog{}).IsFailing("main") {
		t.Error("an imported pass was trusted")
	}
}

func TestPrune(t *testing.T) {
	records := []Record{fullRun(0, "abandoned", Failed), fullRun(1, "main", Failed)}
	for day := 2; day < 200; day++ {
		record := fullRun(day, "main", Passed)
		for i := range 300 {
			record.Details.Tests = append(record.Details.Tests, reports.Test{ID: shortDigest(fmt.Sprint(day, i)), Seconds: math.Sqrt(float64(day + i))})
		}
		records = append(records, record)
	}
	const none = math.MaxInt32
	for _, c := range []struct {
		limits          Limits
		atLeast, atMost int
	}{{Limits{start.AddDate(0, 0, 190), none, none}, 11, 11}, {Limits{start, 5, none}, 5, 5}, {Limits{start, none, 300_000}, 20, 100}} {
		store := storeOf(t, records...)
		_, kept, err := store.Prune(t.Context(), c.limits)
		testenv.Check(t, err)
		runs := testenv.Must(store.Runs(t.Context()))(t)
		size := testenv.Must(os.Stat(store.path))(t).Size()
		if len(runs) != kept || kept < c.atLeast || kept > c.atMost || size > c.limits.Bytes || runs[0].Line != "abandoned" || runs[kept-1].Commit != "commit 199" {
			t.Errorf("%+v keeps %d runs in %d bytes, from %+v", c.limits, kept, size, runs[0])
		}
	}
}

func TestSummaryWorkedByHand(t *testing.T) {
	var runs []Run
	add := func(action infer.Action, status Status, seconds float64, plan PlanSummary) {
		run := fullRun(len(runs), "topic", status).Run
		run.ID = fmt.Sprint(len(runs))
		run.Action = action
		run.Seconds = &seconds
		run.DecidingSeconds = 1
		run.Plan = &plan
		runs = append(runs, run)
	}
	audit := []infer.GuardName{infer.GuardAudit}
	add(infer.Skip, Passed, 0, PlanSummary{}) // Nothing is known yet of what it saved.
	add(infer.Run, Passed, 100, PlanSummary{Would: infer.Skip, WouldSaveSeconds: 100, Guards: audit})
	add(infer.Skip, Passed, 0, PlanSummary{})
	add(infer.Partial, Passed, 30, PlanSummary{})
	add(infer.Partial, Failed, 5, PlanSummary{})
	add(infer.Run, Failed, 10, PlanSummary{Would: infer.Run, Guards: []infer.GuardName{infer.GuardOpenFailure, infer.GuardAudit}})
	for i := range 9 {
		add(infer.Run, Failed, 10, PlanSummary{Would: infer.Partial, WouldMiss: i < 2})
	}
	s := Summarise(runs, FileLog{})
	if s.SavedSeconds != 100+70-15 || s.SpentSeconds != 235 || s.WouldSaveSeconds != 100 || s.Guards[0] != (GuardCount{infer.GuardAudit, 2}) || s.Misses != (Misses{Checked: 10, Failed: 9, Missed: 2}) {
		t.Errorf("got %+v", s)
	}
	add(infer.Run, Failed, 10, PlanSummary{Would: infer.Run})
	// (2 + 1.9207 ± 1.96·√(1.6 + 0.9604)) / 13.8415
	m := Summarise(runs, FileLog{}).Misses
	if *m.Rate != 0.2 || math.Abs(m.Interval[0]-0.0567) > 1e-4 || math.Abs(m.Interval[1]-0.5098) > 1e-4 {
		t.Errorf("got %v in %v", *m.Rate, *m.Interval)
	}
}

func TestASavingIsAtMostTheTimeOfTheTestsLeftOut(t *testing.T) {
	type result struct {
		file    string
		seconds float64
	}
	for name, c := range map[string]struct {
		fullSeconds, reducedSeconds float64
		results                     []result
		action                      infer.Action
		want                        float64
	}{
		"a cold compile in the full run":   {16, 1, []result{{"a", 0.5}, {"b", 0.03}}, infer.Partial, 0.03},
		"the same, and a skip":             {16, 0, []result{{"a", 0.5}, {"b", 0.25}}, infer.Skip, 0.75},
		"tests that ran side by side":      {10, 2, []result{{"a", 10}, {"b", 30}}, infer.Partial, 7.5},
		"a run that was hardly any faster": {10, 9, []result{{"a", 2}, {"b", 8}}, infer.Partial, 1},
	} {
		full := fullRun(0, "main", Passed)
		full.Seconds = &c.fullSeconds
		for _, r := range c.results {
			test := reports.Test{ID: r.file, File: r.file, Seconds: r.seconds, Attempts: []reports.Outcome{reports.Passed}}
			full.Details.Tests = append(full.Details.Tests, test)
		}
		reduced := fullRun(1, "topic", Passed)
		reduced.Action = c.action
		reduced.Seconds = &c.reducedSeconds
		reduced.Plan = &PlanSummary{}
		reduced.Details.LeftOut = []string{"b"}

		store := storeOf(t, full, reduced)
		runs := testenv.Must(store.Runs(t.Context()))(t)
		log := testenv.Must(store.FileLog(t.Context(), Suite{}))(t)
		if got := Summarise(runs, log).SavedSeconds; math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: saved %v s, want %v", name, got, c.want)
		}
	}
}

func TestProofsOfShards(t *testing.T) {
	test := func(file string, attempts ...reports.Outcome) reports.Test {
		return reports.Test{File: file, Attempts: attempts}
	}
	first := Details{
		Tests: []reports.Test{
			test("passed", reports.Passed), test("half skipped", reports.Passed), test("half skipped", reports.Skipped),
			test("retried", reports.Failed, reports.Passed), test("may skip", reports.Passed), test("", reports.Passed),
			test("split", reports.Passed), test("whole elsewhere", reports.Passed),
		},
		Unfinished: []string{"split", "whole elsewhere"},
		MaySkip:    []string{"may skip", "absent"},
		Helpers:    []string{"helper"},
	}
	second := Details{
		Tests:      []reports.Test{test("split", reports.Passed), test("whole elsewhere", reports.Passed)},
		Unfinished: []string{"split"},
	}
	want := map[string]infer.Proof{
		"passed": infer.AllPassed, "helper": infer.AllPassed, "whole elsewhere": infer.AllPassed, "split": infer.NoProof,
		"half skipped": infer.AllReported, "retried": infer.AllReported, "may skip": infer.AllReported,
	}
	if got := Proofs(first, second); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
