package job

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

// newReducedMain returns a push to main, whose configuration reduces some branches. Main has passed in full.
func newReducedMain(t *testing.T, globs string) sandbox {
	repo := jobtest.NewShop(t)
	repo.Git("checkout", "-q", "main")
	repo.Commit("Configure", files{".cisave.toml": jobtest.NoAudits + "[branches]\nreduce = " + globs})
	s := newSandbox(t, repo).with(pushToMain...)
	s.passBothTests()
	return s
}

func docs(version int) files { return files{"README.md": fmt.Sprint(version)} }

func TestOnlyPushesToTheNamedBranchesAreReduced(t *testing.T) {
	s := newReducedMain(t, "['**', '!release/**']")
	s.Commit("Docs", jobtest.Docs)
	for _, c := range []struct{ event, ref, protected string }{
		{"push", "refs/heads/main", ""},
		{"push", "refs/heads/feature/cart", ""},
		{"push", "refs/heads/release/1.0", "is not among the branches"},
		{"push", "refs/tags/v1", "a tag"},
		{"release", "refs/tags/v1", "a tag"},
		{"merge_group", "refs/heads/gh-readonly-queue/main/pr-1", "a merge queue"},
		{"push", "refs/heads/gh-readonly-queue/main/pr-1", "a merge queue"},
		{"workflow_dispatch", "refs/heads/main", "only when a push"},
	} {
		plan := s.with(gitHubJob(c.event, c.ref)...).decide(byRules)
		if c.protected == "" {
			jobtest.ExpectPlan(t, plan, infer.Skip, "only documents")
		} else {
			jobtest.ExpectPlan(t, plan, infer.Run, c.protected)
		}
	}
	jobtest.ExpectPlan(t, s.with("GITHUB_RUN_ATTEMPT=2").decide(byRules), infer.Run, "re-run")
}

func TestTheDefaultBranchCatchesUp(t *testing.T) {
	s := newReducedMain(t, "['**']")
	for i := range 9 {
		s.Commit("Docs", docs(i))
	}
	jobtest.ExpectPlan(t, s.after(23*time.Hour).decide(byRules), infer.Skip, "")
	jobtest.ExpectPlan(t, s.after(day).decide(byRules), infer.Run, "last full run was 24 hours ago")

	s.Commit("Docs", docs(9))
	jobtest.ExpectPlan(t, s.decide(byRules), infer.Run, "last full pass was 10 commits ago")
	jobtest.ExpectPlan(t, s.with(gitHubJob("push", "refs/heads/topic")...).decide(byRules), infer.Skip, "")
}

func TestAScheduledRunTestsATipOnce(t *testing.T) {
	s := newReducedMain(t, "['main']")
	nightly := s.with("GITHUB_EVENT_NAME=schedule").asSuite("unit")
	expect := func(s sandbox, script string, action infer.Action, code int) {
		t.Helper()
		got := s.run(RunOptions{Command: []string{"sh", "-c", script}})
		if got.Action != action || got.ExitCode != code || (got.Recorded == nil) != (action == infer.Skip) {
			t.Fatalf("got %s with status %d, and the record %v", got.Action, got.ExitCode, got.Recorded)
		}
	}
	expect(nightly, "true", infer.Run, 0)
	expect(nightly.after(30*day), "exit 3", infer.Skip, 0)

	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.asSuite("unit").decideAndRecord(byRules, history.Passed), infer.Skip, "")
	expect(nightly, "exit 3", infer.Run, 3)
	expect(nightly, "true", infer.Skip, 1)
	jobtest.ExpectPlan(t, nightly.decide(byRules), infer.Run, "have not passed in full")
	expect(nightly.with("GITHUB_RUN_ATTEMPT=2"), "true", infer.Run, 0)
	expect(nightly.with("GITHUB_REF=refs/heads/other"), "true", infer.Run, 0)
}

// proposeCode returns the job of a pull request, whose head is in the repository with the given ID. Main's has 1.
func (s sandbox) proposeCode(headRepository int) sandbox {
	s.Git("checkout", "-qB", "topic", "main")
	s.Commit("Code", jobtest.Code)
	const text = `{"pull_request": {"head": {"repo": {"id": %d}}, "base": {"repo": {"id": 1}}}}`
	payload := testenv.WriteFile(s.t, "event.json", fmt.Sprintf(text, headRepository))
	proposal := s.pullRequestJob().with("GITHUB_EVENT_PATH=" + payload)
	s.Git("checkout", "-q", "main")
	return proposal
}

func TestAMergeThatItsPullRequestTestedIsFree(t *testing.T) {
	s := newReducedMain(t, "['main']")
	s.proposeCode(1).after(2 * day).passBothTests()
	s.Merge("topic")
	s = s.after(2*day + time.Minute)

	jobtest.ExpectPlan(t, s.asSuite("other").decide(config.Overrides{}), infer.Run, "")
	jobtest.ExpectPlan(t, s.after(10*day).decide(config.Overrides{}), infer.Run, "these files were tested")
	plan := s.decideAndRecord(config.Overrides{}, history.Passed)
	jobtest.ExpectPlan(t, plan, infer.Skip, "the very same files passed")
	if plan.Full || !plan.AlreadyPassed {
		t.Errorf("full is %v, and already_passed %v", plan.Full, plan.AlreadyPassed)
	}

	// The merge is now a base, and counts as the branch's last full run.
	s.Commit("Docs", jobtest.Docs)
	plan = s.decide(byRules)
	jobtest.ExpectPlan(t, plan, infer.Skip, "only documents")
	s.expectBase(plan, "HEAD^")
}

func TestOtherRunsOfTheSameFilesDoNotCount(t *testing.T) {
	const skipped = `<testsuite><testcase classname="tests.test_tax" name="test"><skipped/></testcase></testsuite>`
	for name, test := range map[string]func(sandbox){
		"a fork's": func(s sandbox) { s.proposeCode(2).passBothTests() },
		"one that may be a fork's": func(s sandbox) {
			s.proposeCode(1).with("GITHUB_EVENT_PATH=").passBothTests()
		},
		"a partial one": func(s sandbox) { s.proposeCode(1).record(RecordOptions{Status: history.Passed}) },
		"one shard's":   func(s sandbox) { s.proposeCode(1).recordShard(history.Passed, 1, 2) },
		"one that skipped a test": func(s sandbox) {
			s.proposeCode(1).recordFull(history.Passed, testenv.WriteFile(s.t, "report.xml", skipped))
		},
		"one before a failure": func(s sandbox) {
			proposal := s.proposeCode(1)
			proposal.passBothTests()
			proposal.with("GITHUB_RUN_ATTEMPT=2").recordFull(history.Failed)
		},
		"one before the branch broke": func(s sandbox) {
			s.proposeCode(1).passBothTests()
			s.recordFull(history.Failed)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newReducedMain(t, "['main']")
			test(s)
			s.Merge("topic")
			jobtest.ExpectPlan(t, s.decide(config.Overrides{}), infer.Run, "")
		})
	}
}

func TestAPassOfTheFixClosesTheBranchsFailure(t *testing.T) {
	s := newReducedMain(t, "['main']")
	s.Commit("Break", docs(0))
	s.recordFull(history.Failed)
	s.proposeCode(1).passBothTests()
	s.Merge("topic")
	jobtest.ExpectPlan(t, s.decideAndRecord(byRules, history.Passed), infer.Skip, "the very same files")
	s.Commit("Docs", docs(1))
	jobtest.ExpectPlan(t, s.decide(byRules), infer.Skip, "only documents")
}

func TestWithoutTheSettingNoPassIsReused(t *testing.T) {
	s := newTestedShop(t)
	s.Git("commit", "-q", "--allow-empty", "-m", "Nothing")
	jobtest.ExpectPlan(t, s.decide(config.Overrides{}), infer.Run, "nothing differs")
}

func TestCheapTestsAreNeverSkippedOnAPrediction(t *testing.T) {
	always := config.Overrides{Threshold: new(1.0)}
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	jobtest.ExpectPlan(t, s.decide(always), infer.Skip, "is below the threshold")

	s.Commit("Configure", files{".cisave.toml": jobtest.NoAudits})
	s.passBothTests()
	s.Commit("Code", files{"shop/tax.py": "RATE = 3\n"})
	plan := s.decide(always)
	jobtest.ExpectPlan(t, plan, infer.Run, "the affected tests take about 4.0 s")
	if !slices.Equal(plan.Guards, []infer.GuardName{infer.GuardCheapTests}) {
		t.Errorf("the guards are %v", plan.Guards)
	}
}
