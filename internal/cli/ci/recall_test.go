package ci

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job"
)

// build commits, decides with cisave's own gate, and records the plan with a status.
func (j ciJob) build(change files, status string, flags ...string) job.Plan {
	j.t.Helper()
	j.Commit("Work", change)
	file := filepath.Join(j.t.TempDir(), "plan.json")
	plan := decide(j.t, j.Runner, j.Dir, append(flags, "--select=all", "--out", file)...)
	j.record("--status", status, "--plan", file)
	return plan
}

func TestOnlyARecallBelowOneSkips(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	expect(t, decide(t, j.Runner, j.Dir, "--select=all"), infer.Run, "skips nothing")
	expect(t, decide(t, j.Runner, j.Dir, "--select=all", "--recall=0.8"), infer.Skip, "aims at a recall of 0.8")
	expect(t, decide(t, j.Runner, j.Dir, "--select=all", "--recall=1"), infer.Run, "skips nothing")
}

func TestOnlyBuildsThatCouldBeSkippedEnterTheLedger(t *testing.T) {
	const cautious = "--recall=0.99"
	j := tested(t, cisave)
	j.Git("checkout", "-q", "main")
	j.build(code, "failed")
	j.build(files{"shop/tax.py": "RATE = 3\n"}, "passed")
	j.Git("checkout", "-qB", "topic")
	expect(t, j.build(files{"shop/tax.py": "RATE = 4\n"}, "failed", cautious), infer.Run, "0 seen, and an estimated 0.0 missed")
	expect(t, j.build(files{"shop/tax.py": "RATE = 5\n"}, "passed", cautious), infer.Run, "1 seen, and an estimated 0.0 missed")

	// An observed build that would have been skipped, and failed, is a miss.
	expect(t, j.build(docs, "failed", "--threshold=1", "--observe"), infer.Run, `would have been "skip"`)
	expect(t, j.build(code, "passed", cautious), infer.Run, "1 seen, and an estimated 1.0 missed")

	skipped := j.build(files{"NEWS": "x"}, "passed", "--threshold=1")
	if skipped.Action != infer.Skip || skipped.Forecast != (features.Forecast{Counts: true, Risk: *skipped.Risk, Skips: true}) {
		t.Errorf("got %+v", skipped)
	}
}

func TestAQuietRecordEarnsSkipsAndAFailureEndsThem(t *testing.T) {
	j := tested(t, cisave)
	expect(t, j.build(files{"NOTES.md": "x"}, "passed", "--recall=0.95"), infer.Run, "only documents")
	for i := range 15 {
		j.build(files{"shop/tax.py": fmt.Sprint("RATE = ", 10+i)}, "passed", "--threshold=0")
	}
	expect(t, j.build(docs, "passed", "--recall=0.95"), infer.Skip, "0% of this suite's recent runs failed")
	j.build(code, "failed", "--threshold=0")
	expect(t, j.build(files{"NEWS": "x"}, "failed", "--no-guards", "--recall=0.8"), infer.Run, "1 seen only to fail")
}

func TestTheGateLooksThroughAPullRequestsMerge(t *testing.T) {
	j := tested(t, cisave.With(gitHubJob("push", "refs/heads/main")...))
	j.Author = "contributor@example.invalid"
	j.Commit("Code", code)
	own := decide(t, j.Runner, j.Dir).Footprint
	j.Author = "service@example.invalid"
	checkout := j.testMerge()
	file := filepath.Join(t.TempDir(), "plan.json")
	merged := checkout.decide("--select=all", "--out", file).Footprint
	checkout.record("--status=passed", "--plan", file)
	if !cmp.Equal(own, merged) || own.Author == 0 || len(own.Files) != 1 {
		t.Errorf("the commit leaves %+v, and its merge %+v", own, merged)
	}
	j.Git("checkout", "-q", "main")
	j.Merge("topic")
	expect(t, decide(t, j.Runner, j.Dir), infer.Run, "the same files have passed before")
}

func TestNoBuildIsSkippedOnAPredictionUnlessTheUserAsks(t *testing.T) {
	j := tested(t, cisave)
	for i := range 60 {
		j.Commit("Docs", files{"README.md": fmt.Sprint(i)})
		plan := filepath.Join(t.TempDir(), "plan.json")
		decide(t, j.Runner, j.Dir, "--select=all", "--threshold=0", "--out", plan)
		j.record("--status=passed", "--plan", plan)
	}
	j.Commit("Docs", docs)
	expect(t, decide(t, j.Runner, j.Dir, "--select=all", "--recall=0.99"), infer.Skip, "only documents")
	for _, flag := range []string{"--select=all", "--technique=cisave_risk", "--time=1m", "--percent=10"} {
		plan := decide(t, j.Runner, j.Dir, flag)
		if plan.Action == infer.Skip || plan.Risk == nil {
			t.Errorf("%s gives %s for %q", flag, plan.Action, plan.Reasons)
		}
	}
}
