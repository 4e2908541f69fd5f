package plans

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
)

var pytest = runners.Named("pytest")

func shareOf(index, count int) Share { return Share{Shard: pipeline.Shard{Index: index, Count: count}} }

func TestReadRefusesWhatIsNoPlan(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "is not a plan",
		`{"action": "skip"}`:                     "is not a plan",
		`{"format_version": 2}`:                  "is not a plan",
		`{"format_version": 2, "action": "skip"`: "is cut short",
		`{"format_version": 4, "action": ["new"]}`: "upgrade cisave",
	} {
		_, err := Read(testenv.WriteFile(t, "plan.json", text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAPlanToRunEverythingRunsEachOfItsTests(t *testing.T) {
	const text = "\uFEFF" + `{"format_version": 1, "action": "run", "tests": [{"id": "test_a.py", "run": false}]}`
	plan := testenv.Must(Read(testenv.WriteFile(t, "plan.json", text)))(t)
	if got := plan.Selection(pytest, Share{}).Run; !slices.Equal(got, []string{"test_a.py"}) {
		t.Errorf("it runs %q", got)
	}
}

func TestAFileThatWasNeverTimedCountsAsAUsualOne(t *testing.T) {
	plan := Plan{Plan: infer.Plan{Action: infer.Run, Tests: []infer.TestPlan{
		{File: "a.py", Run: true, Seconds: new(1.0)},
		{File: "b.py", Run: true, Seconds: new(4.0)},
		{File: "c.py", Run: true, Seconds: new(6.0)},
		{File: "new.py", Run: true},
	}}}
	// The shards take 6 + 1 and 4 + 4 seconds.
	for index, want := range map[int][]string{1: {"a.py", "c.py"}, 2: {"b.py", "new.py"}} {
		if got := plan.Selection(pytest, shareOf(index, 2)).Run; !slices.Equal(got, want) {
			t.Errorf("shard %d runs %q, want %q", index, got, want)
		}
	}
}

// Traps 16, 18 and 19.
func TestShardsShareOutTheSelectionEvenly(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		plan := Plan{Plan: infer.Plan{Action: infer.Partial}}
		var wantRun, wantRest []string
		seconds := map[string]float64{}
		longest := 0.0
		for i := range rapid.IntRange(0, 30).Draw(t, "tests") {
			file := fmt.Sprint(i, ".py")
			runs := rapid.Bool().Draw(t, "run")
			seconds[file] = float64(rapid.IntRange(0, 100).Draw(t, "seconds"))
			plan.Tests = append(plan.Tests, infer.TestPlan{File: file, Run: runs, Seconds: new(seconds[file])})
			if runs {
				wantRun = append(wantRun, file)
				longest = max(longest, seconds[file])
			} else {
				wantRest = append(wantRest, file)
			}
		}
		// Every other shard sees the tests in another order, which must not matter.
		shuffled := plan
		shuffled.Tests = rapid.Permutation(plan.Tests).Draw(t, "order")
		views := []Plan{plan, shuffled}

		var run, rest []string
		loads := make([]float64, rapid.IntRange(2, 8).Draw(t, "shards"))
		takeUnknown := 0
		for i := range loads {
			share := shareOf(i+1, len(loads))
			selection := views[i%2].Selection(pytest, share)
			run = append(run, selection.Run...)
			rest = append(rest, plan.Rest(pytest, share).Run...)
			for _, file := range selection.Run {
				loads[i] += seconds[file]
			}
			if selection.RunUnknown {
				takeUnknown++
			}
		}

		inAnyOrder := cmpopts.SortSlices(strings.Compare)
		if !cmp.Equal(run, wantRun, inAnyOrder) || !cmp.Equal(rest, wantRest, inAnyOrder) {
			t.Fatalf("the shards run %v and leave %v, want %v and %v", run, rest, wantRun, wantRest)
		}
		if takeUnknown != 1 {
			t.Fatalf("%d shards take the unknown tests", takeUnknown)
		}
		if slices.Max(loads)-slices.Min(loads) > longest {
			t.Fatalf("the shards take %v seconds", loads)
		}
	})
}

func TestOnlyAnUnchangedFileThatIsPassedOverIsSurelyLost(t *testing.T) {
	plan := Plan{Plan: infer.Plan{Action: infer.Run}}
	plan.Sharing = Sharing{Proofs: map[string]infer.Proof{}, Changed: map[string]bool{"changed.py": true}}
	for _, file := range []string{"ran.py", "absent.py", "changed.py", "skipped.py", "unknown.py"} {
		plan.Tests = append(plan.Tests, infer.TestPlan{File: file, Run: true})
		plan.Sharing.Proofs[file] = infer.AllPassed
	}
	delete(plan.Sharing.Proofs, "unknown.py")
	report := &reports.Report{Tests: []reports.Test{
		{File: "ran.py", Attempts: []reports.Outcome{reports.Passed}},
		{File: "skipped.py", Attempts: []reports.Outcome{reports.Skipped}},
	}}
	expectLoss := func(name string, listed bool, want Loss) {
		t.Helper()
		got := plan.Lost(pytest, plan.Selection(pytest, Share{}), report, listed)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}

	expectLoss("a report", false, Loss{Required: []string{"absent.py"}, Doubtful: []string{"changed.py", "skipped.py"}})
	expectLoss("a runner's own list", true, Loss{Doubtful: []string{"skipped.py"}})
	plan.Sharing.Reconfigured = true
	expectLoss("new settings", false, Loss{Doubtful: []string{"absent.py", "changed.py", "skipped.py"}})
}
