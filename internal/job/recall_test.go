package job

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/plans"
)

// These choose cisave's own gate, and no selection of tests.
var gateAlone = config.Overrides{Select: config.All}

func atRecall(recall float64) config.Overrides {
	return config.Overrides{Select: config.All, Recall: &recall}
}

func atThreshold(threshold float64) config.Overrides {
	return config.Overrides{Select: config.All, Threshold: &threshold}
}

// build commits, decides, and records that the plan was followed.
func (s sandbox) build(change files, status history.Status, overrides config.Overrides) plans.Plan {
	s.t.Helper()
	s.Commit("Work", change)
	return s.decideAndRecord(overrides, status)
}

func rate(value int) files { return files{"shop/tax.py": fmt.Sprintf("RATE = %d\n", value)} }

func TestOnlyARecallBelowOneSkips(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decide(gateAlone), infer.Run, "skips nothing")
	jobtest.ExpectPlan(t, s.decide(atRecall(0.8)), infer.Skip, "aims at a recall of 0.8")
	jobtest.ExpectPlan(t, s.decide(atRecall(1)), infer.Run, "skips nothing")
}

func TestOnlyBuildsThatCouldBeSkippedEnterTheLedger(t *testing.T) {
	cautious := atRecall(0.99)
	s := newTestedShop(t)
	s.Git("checkout", "-q", "main")
	s.build(rate(2), history.Failed, gateAlone)
	s.build(rate(3), history.Passed, gateAlone)
	s.Git("checkout", "-qB", "topic")
	jobtest.ExpectPlan(t, s.build(rate(4), history.Failed, cautious), infer.Run, "0 seen, and an estimated 0.0 missed")
	jobtest.ExpectPlan(t, s.build(rate(5), history.Passed, cautious), infer.Run, "1 seen, and an estimated 0.0 missed")

	// An observed build that would have been skipped, and failed, is a miss.
	observing := atThreshold(1)
	observing.Observe = new(true)
	jobtest.ExpectPlan(t, s.build(jobtest.Docs, history.Failed, observing), infer.Run, `would have been "skip"`)
	jobtest.ExpectPlan(t, s.build(rate(2), history.Passed, cautious), infer.Run, "1 seen, and an estimated 1.0 missed")

	skipped := s.build(files{"NEWS": "x"}, history.Passed, atThreshold(1))
	want := features.Forecast{Counts: true, Risk: *skipped.Risk, Skips: true}
	if skipped.Action != infer.Skip || skipped.Forecast != want {
		t.Errorf("got %+v", skipped)
	}
}

func TestAQuietRecordEarnsSkipsAndAFailureEndsThem(t *testing.T) {
	s := newTestedShop(t)
	plan := s.build(files{"NOTES.md": "x"}, history.Passed, atRecall(0.95))
	jobtest.ExpectPlan(t, plan, infer.Run, "only documents")

	for i := range 15 {
		s.build(rate(10+i), history.Passed, atThreshold(0))
	}
	plan = s.build(jobtest.Docs, history.Passed, atRecall(0.95))
	jobtest.ExpectPlan(t, plan, infer.Skip, "0% of this suite's recent runs failed")

	s.build(jobtest.Code, history.Failed, atThreshold(0))
	unguarded := atRecall(0.8)
	unguarded.NoGuards = true
	jobtest.ExpectPlan(t, s.build(files{"NEWS": "x"}, history.Failed, unguarded), infer.Run, "1 seen only to fail")
}

func TestTheGateLooksThroughAPullRequestsMerge(t *testing.T) {
	s := newTestedShop(t, pushToMain...)
	s.Author = "contributor@example.invalid"
	s.Commit("Code", jobtest.Code)
	own := s.decide(config.Overrides{}).Footprint

	s.Author = "service@example.invalid"
	merged := s.pullRequestJob().decideAndRecord(byRulesInFull, history.Passed).Footprint
	if !cmp.Equal(own, merged) || own.Author == 0 || len(own.Files) != 1 {
		t.Errorf("the commit leaves %+v, and its merge %+v", own, merged)
	}

	s.Git("checkout", "-q", "main")
	s.Merge("topic")
	jobtest.ExpectPlan(t, s.decide(config.Overrides{}), infer.Run, "the same files have passed before")
}

func TestNoBuildIsSkippedOnAPredictionUnlessTheUserAsks(t *testing.T) {
	s := newTestedShop(t)
	for i := range 60 {
		s.Commit("Docs", files{"README.md": strconv.Itoa(i)})
		s.decideAndRecord(atThreshold(0), history.Passed)
	}
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decide(atRecall(0.99)), infer.Skip, "only documents")

	for name, overrides := range map[string]config.Overrides{
		"the gate alone": gateAlone,
		"cisave_risk":    {Technique: "cisave_risk"},
		"a time":         {Time: new(config.Seconds(60))},
		"a percentage":   {Percent: new(10.0)},
	} {
		plan := s.decide(overrides)
		if plan.Action == infer.Skip || plan.Risk == nil {
			t.Errorf("%s gives %s for %q", name, plan.Action, plan.Reasons)
		}
	}
}
