package job

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
)

func TestFailuresStayOpen(t *testing.T) {
	for _, c := range []struct {
		name string
		open bool
		then func(s sandbox)
	}{
		{"nothing", true, func(sandbox) {}},
		{"a cancelled run", true, func(s sandbox) { s.recordFull(history.Cancelled) }},
		{"other tests pass", true, func(s sandbox) {
			s.record(RecordOptions{Status: history.Passed, Reports: []string{jobtest.JUnit(t, "test_other")}})
		}},
		{"another line", true, func(s sandbox) { s.onPullRequest(9).recordFull(history.Passed) }},
		{"pass, then failure", true, func(s sandbox) {
			s.recordFull(history.Passed)
			s.recordFull(history.Failed)
		}},
		{"a swallowed status", true, func(s sandbox) { s.recordFull(history.Passed, jobtest.JUnit(t, "test_tax!")) }},
		{"an older commit passes", true, func(s sandbox) {
			s.Git("checkout", "-q", "main")
			s.onBranch("topic").recordFull(history.Passed)
			s.Git("checkout", "-q", "topic")
		}},
		{"the suite passes", false, func(s sandbox) { s.recordFull(history.Passed) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newTestedShop(t)
			s.Commit("Docs", jobtest.Docs)
			s.recordFull(history.Failed)
			c.then(s)

			// With the failed commit out of the ancestry, only the line remembers it.
			s.Git("commit", "-q", "--amend", "--message=Docs again")
			plan := s.decide(byRules)
			if slices.Contains(plan.Guards, infer.GuardOpenFailure) != c.open || plan.Full != c.open {
				t.Errorf("got %s for %q", plan.Action, plan.Reasons)
			}
		})
	}
}

func TestAFailureOfTheTargetCounts(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	s.onBranch("main").recordFull(history.Failed)
	s.Commit("More docs", files{"NEWS": "x"})
	jobtest.ExpectPlan(t, s.decide(byRules), infer.Run, "a commit since the base failed")
}

func TestAFailedTestRunsUntilItPassesAndForAWeekAfter(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Configure", files{".cisave.toml": "guards.off = ['audit', 'open-failure', 'old-base']"})
	s.passBothTests()
	s.Commit("Docs", jobtest.Docs)
	s.recordFull(history.Failed, jobtest.JUnit(t, "test_tax", "test_other!"))

	// Under this budget only a test that a guard protects runs, or else the first.
	inNoTime := config.Overrides{Percent: new(1.0)}

	for _, step := range []struct {
		name    string
		sandbox sandbox
		// The plan is to say this of the test that failed. Then these tests pass.
		runs, failing bool
		reports       []string
	}{
		{"it has failed", s, true, true, []string{jobtest.JUnit(t, "test_tax")}},
		{"another test passed", s, true, true, []string{jobtest.JUnit(t, "test_other")}},
		{"it has passed", s, true, false, nil},
		{"a week on", s.after(8 * day), false, false, nil},
	} {
		s.Commit(step.name, files{"shop/tax.py": fmt.Sprintf("RATE = %q\n", step.name)})
		plan := step.sandbox.decideAndRecord(inNoTime, history.Passed, step.reports...)
		i := slices.IndexFunc(plan.Tests, func(test infer.TestPlan) bool { return test.File == "tests/test_other.py" })
		other := plan.Tests[i]
		if other.Run != step.runs || other.Failing != step.failing || plan.Full {
			t.Errorf("%s: got %s with %+v", step.name, plan.Action, other)
		}
	}
}
