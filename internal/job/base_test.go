package job

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/testenv"
)

// byRulesInFull gives a plan that either skips or runs everything.
var byRulesInFull = config.Overrides{Technique: byRules.Technique, Select: config.All}

// Trap 6.
func TestUntestedCodeIsCarried(t *testing.T) {
	codeAsOnMain := files{"shop/tax.py": "RATE = 1\n"}
	for name, then := range map[string]func(s sandbox){
		"never built":          func(sandbox) {},
		"cancelled":            func(s sandbox) { s.recordFull(history.Cancelled) },
		"partial":              func(s sandbox) { s.decideAndRecord(byHalf, history.Passed) },
		"of unknown extent":    func(s sandbox) { s.record(RecordOptions{Status: history.Passed}) },
		"another suite":        func(s sandbox) { s.asSuite("lint").recordFull(history.Passed) },
		"another matrix value": func(s sandbox) { s.with("CISAVE_MATRIX=3.9").recordFull(history.Passed) },
		"another folder":       func(s sandbox) { s.inFolder("shop").recordFull(history.Passed) },
		"another command":      func(s sandbox) { s.run(RunOptions{Command: []string{"git", "--version"}}) },
		"another pull request": func(s sandbox) { s.onPullRequest(9).recordFull(history.Passed) },
		"one shard of two":     func(s sandbox) { s.recordShard(history.Passed, 1, 2) },
		"one shard twice": func(s sandbox) {
			s.recordShard(history.Passed, 1, 2)
			first := &pipeline.Shard{Index: 1, Count: 2}
			s.record(RecordOptions{Status: history.Passed, ExitCode: new(0), Full: true, Shard: first})
		},
		"shards of two splittings": func(s sandbox) {
			s.recordShard(history.Passed, 1, 2)
			s.recordShard(history.Passed, 2, 3)
		},
		"with other files on disk": func(s sandbox) {
			s.Write(codeAsOnMain)
			s.recordFull(history.Passed)
			s.Git("checkout", "-q", ".")
		},
		"with files that changed under it": func(s sandbox) {
			_, planFile := s.writePlan(byRulesInFull)
			s.Write(codeAsOnMain)
			s.record(RecordOptions{Status: history.Passed, PlanFile: planFile})
			s.Git("checkout", "-q", ".")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTestedShop(t)
			s.Commit("Code", jobtest.Code)
			then(s)
			s.Commit("Docs", jobtest.Docs)
			plan := s.decide(byRules)
			s.expectBase(plan, "main")
			jobtest.ExpectPlan(t, plan, infer.Run, `"shop/tax.py"`)
		})
	}
}

func TestWhatMakesABase(t *testing.T) {
	for name, then := range map[string]func(s sandbox){
		"a full run": func(s sandbox) {
			s.Commit("Code", jobtest.Code)
			s.recordFull(history.Passed)
		},
		"a plan to run everything, whose tests leave files behind": func(s sandbox) {
			s.Commit("Code [ci full]", jobtest.Code)
			planFile := filepath.Join(s.Dir, "plan.json")
			s.decideWith(DecideOptions{Choices: Choices{Overrides: byRules}, PlanFile: planFile})
			s.Write(files{"coverage.out": "x"})
			s.record(RecordOptions{Status: history.Passed, PlanFile: planFile})
			s.Git("clean", "-qf")
		},
		"a run whose report is in the checkout": func(s sandbox) {
			s.Commit("Code", jobtest.Code)
			s.Write(files{"out/a.xml": "<testsuite/>"})
			s.recordFull(history.Passed, filepath.Join(s.Dir, "out", "*.xml"))
			s.Git("clean", "-qfd")
		},
		"every shard, one on its second try": func(s sandbox) {
			s.Commit("Code", jobtest.Code)
			s.recordShard(history.Failed, 2, 2)
			s.recordShard(history.Passed, 1, 2)
			s.recordShard(history.Passed, 2, 2)
		},
		"work that was committed after it passed": func(s sandbox) {
			s.Write(jobtest.Code)
			s.recordFull(history.Passed)
			s.Commit("Code", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTestedShop(t)
			then(s)
			s.Commit("Docs", jobtest.Docs)
			plan := s.decide(byRules)
			s.expectBase(plan, "HEAD~")
			jobtest.ExpectPlan(t, plan, infer.Skip, "only documents")
		})
	}
}

// Trap 4.
func TestABaseLostToAForcePushIsPassedOver(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	s.recordFull(history.Passed)
	s.Git("reset", "-q", "--hard", "main")
	s.Commit("Other code", files{"shop/tax.py": "RATE = 3\n"})
	s.expectBase(s.decide(byRules), "main")
	s.expectBase(s.in(s.Clone()).onBranch("topic").decide(byRules), "main")
}

func TestAPullRequestsLastMergeIsABase(t *testing.T) {
	s := newTestedShop(t, pushToMain...)
	s.Git("checkout", "-q", "main")
	s.Commit("Main moves", files{"NEWS": "x"})
	s.recordFull(history.Passed)
	s.Git("checkout", "-q", "topic")
	s.Commit("Code and a dependency", files{"shop/tax.py": "RATE = 2\n", "requirements.txt": "x"})
	first := s.pullRequestJob()
	plan := first.decideAndRecord(byRules, history.Passed, jobtest.JUnit(t, "test_tax", "test_other"))
	s.expectBase(plan, "main")
	jobtest.ExpectPlan(t, plan, infer.Run, "requirements.txt")

	s.Commit("Docs", jobtest.Docs)
	for _, cloneFlags := range [][]string{nil, {"--depth=4"}} {
		plan = s.pullRequestJob(cloneFlags...).decide(byRules)
		first.expectBase(plan, "HEAD")
		jobtest.ExpectPlan(t, plan, infer.Skip, "")
	}

	// This clone is too shallow for the old merge, but not for the target.
	plan = s.pullRequestJob("--depth=2").decide(byRules)
	s.expectBase(plan, "main")
	jobtest.ExpectPlan(t, plan, infer.Run, "requirements.txt")
	jobtest.ExpectPlan(t, s.pullRequestJob("--depth=1").decide(byRules), infer.Run, "fetch-depth")

	// What the target has gained since was never tested together with this work.
	s.Git("checkout", "-q", "main")
	s.Commit("A test", files{"tests/test_other.py": "def test(): 1\n"})
	s.passBothTests()
	s.Git("checkout", "-q", "topic")
	latest := s.pullRequestJob()
	jobtest.ExpectPlan(t, latest.decide(byRules), infer.Run, "test_other.py")
	jobtest.ExpectPlan(t, latest.with("GITHUB_RUN_ATTEMPT=2").decide(byRules), infer.Run, "re-run")
	jobtest.ExpectPlan(t, latest.with("GITHUB_REF=refs/pull/8/merge").decide(byRules), infer.Run, "requirements.txt")
}

func TestAMergeThatHeldMoreThanItsParentsIsNoBase(t *testing.T) {
	s := newTestedShop(t, pushToMain...)
	s.Commit("Code", jobtest.Code)
	first := s.pullRequestJob()
	first.Write(files{"shop/tax.py": "RATE = 1\n"})
	first.Git("commit", "-qa", "--amend", "--no-edit")
	first.recordFull(history.Passed)

	s.Commit("Docs", jobtest.Docs)
	s.expectBase(s.pullRequestJob().decide(byRules), "main")
}

// Trap 7.
func TestAMergeQueueRunsInFullAndMakesABase(t *testing.T) {
	s := newTestedShop(t, pushToMain...)
	s.Commit("Docs", jobtest.Docs)
	queue := s.with(gitHubJob("merge_group", "refs/heads/gh-readonly-queue/main/pr-1-abc")...)
	jobtest.ExpectPlan(t, queue.decideAndRecord(byRules, history.Passed), infer.Run, "merge queue")

	s.Commit("More docs", files{"NEWS": "x"})
	pullRequest := s.with(gitHubJob("pull_request", "refs/pull/2/merge")...)
	s.expectBase(pullRequest.decide(byRules), "HEAD~")
}

func TestAShallowCloneThatFetchedTheBaseWorks(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	s.Commit("More docs", files{"NEWS": "x"})
	shallow := s.in(s.Clone("--depth=1")).onPullRequest(1)
	shallow.Git("fetch", "-q", "--depth=1", "origin", "main")
	jobtest.ExpectPlan(t, shallow.decide(byRules), infer.Skip, "only documents")

	shallow.Write(jobtest.Code)
	jobtest.ExpectPlan(t, shallow.decide(byRules), infer.Run, `"shop/tax.py"`)
}

func TestAJobThatMayBeInAMatrixHasNoBaseUntilItSaysWhich(t *testing.T) {
	const calledWorkflow = "GITHUB_WORKFLOW_REF=o/r/.github/workflows/called-from-elsewhere.yml@refs/heads/main"
	for remedy, variables := range map[string][]string{
		"CISAVE_MATRIX": append([]string{calledWorkflow}, pushToMain...),
		"--suite":       {"CI=true"},
	} {
		s := newTestedShop(t, variables...)
		withValues := s.with("CISAVE_MATRIX=3.9")
		withValues.recordFull(history.Passed)
		s.Commit("Docs", jobtest.Docs)
		jobtest.ExpectPlan(t, s.onPullRequest(1).decide(byRules), infer.Run, remedy)
		jobtest.ExpectPlan(t, withValues.onPullRequest(1).decide(byRules), infer.Skip, "")
	}
}

func TestOnJenkinsAPassDoesNotUndoAFailureOfTheSameBuild(t *testing.T) {
	s := newTestedShop(t, "BUILD_TAG=jenkins-shop-1")
	s.Commit("Code", jobtest.Code)
	s.recordFull(history.Failed)
	s.passBothTests()
	s.Commit("Docs", jobtest.Docs)
	s.expectBase(s.with("BUILD_TAG=jenkins-shop-2").decide(byRules), "main")
}

func TestAReportOfAnEarlierRunVouchesForNothing(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Next", jobtest.Docs)
	committed := testenv.Must(strconv.ParseInt(s.Git("log", "-1", "--format=%ct"), 10, 64))(t)
	before := time.Unix(committed, 0).Add(-time.Hour)
	stale := jobtest.JUnit(t, "test_other")
	testenv.Check(t, os.Chtimes(stale, before, before))
	s.recordFull(history.Passed, jobtest.JUnit(t, "test_tax"), stale)

	s.Commit("Code", jobtest.Code)
	plan := s.decide(byRules)
	if !strings.Contains(jobtest.Running(plan), "other") {
		t.Errorf("%q run, for %q", jobtest.Running(plan), plan.Reasons)
	}
}
