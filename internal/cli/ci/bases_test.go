package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// job is a pipeline's view of a checkout, with a store elsewhere.
type ciJob struct {
	clitest.Runner
	*gittest.Repo
	t *testing.T
}

const noAudits = "[guards]\noff = ['audit']\n"

// tested returns a repository on a branch off main, which has passed in full.
func tested(t *testing.T, runner clitest.Runner) ciJob {
	t.Helper()
	j := ciJob{runner.With("CISAVE_HISTORY=" + t.TempDir()), topic(t), t}
	j.Git("checkout", "-q", "main")
	j.Commit("Configure", files{".cisave.toml": noAudits})
	j.pass()
	j.Git("checkout", "-qB", "topic")
	return j
}

// pass records a full run in which both of the repository's tests pass.
func (j ciJob) pass(flags ...string) {
	j.t.Helper()
	j.record(append(flags, "--status=passed", "--full", junit(j.t, "test_tax", "test_other"))...)
}

func (j ciJob) with(variables ...string) ciJob {
	j.Runner = j.With(variables...)
	return j
}

func (j ciJob) in(checkout *gittest.Repo) ciJob {
	j.Repo = checkout
	return j
}

func (j ciJob) do(command string, args ...string) clitest.Result {
	j.t.Helper()
	return j.OK(j.t, slices.Concat(strings.Fields(command), []string{"-C", j.Dir}, args)...)
}

func (j ciJob) record(args ...string) string { return j.do("record", args...).Stderr }

// decide uses the technique that skips exactly the harmless changes.
func (j ciJob) decide(flags ...string) job.Plan {
	j.t.Helper()
	return decide(j.t, j.Runner, j.Dir, append(flags, "--technique=abdalkareem19")...)
}

// follow decides, and records that the plan was followed.
func (j ciJob) follow(status string, reports ...string) job.Plan {
	j.t.Helper()
	file := filepath.Join(j.t.TempDir(), "plan.json")
	plan := j.decide("--out", file)
	j.record(append([]string{"--status", status, "--plan", file}, reports...)...)
	return plan
}

func (j ciJob) expectBase(plan job.Plan, revision string) {
	j.t.Helper()
	if want := j.Git("rev-parse", revision); plan.Base != want {
		j.t.Errorf("the base is %q, want %s (%s); reasons: %q", plan.Base, want, revision, plan.Reasons)
	}
}

// junit writes a report in which each named test file passes, or fails if its name ends in "!".
func junit(t *testing.T, names ...string) string {
	t.Helper()
	text := "<testsuite>"
	for _, name := range names {
		name, fails := strings.CutSuffix(name, "!")
		text += fmt.Sprintf(`<testcase classname="tests.%s" name="test" time="2">%s</testcase>`, name, map[bool]string{true: "<failure/>"}[fails])
	}
	return testenv.WriteFile(t, "report.xml", text+"</testsuite>")
}

// Trap 6.
func TestUntestedCodeIsCarried(t *testing.T) {
	for name, then := range map[string]func(ciJob){
		"never built":          func(ciJob) {},
		"cancelled":            func(j ciJob) { j.record("--status=cancelled", "--full") },
		"partial":              func(j ciJob) { j.follow("passed") },
		"of unknown extent":    func(j ciJob) { j.record("--status=passed") },
		"another suite":        func(j ciJob) { j.record("--status=passed", "--full", "--suite=lint") },
		"another matrix value": func(j ciJob) { j.with("CISAVE_MATRIX=3.9").record("--status=passed", "--full") },
		"another folder":       func(j ciJob) { j.OK(t, "record", "-C", filepath.Join(j.Dir, "shop"), "--status=passed", "--full") },
		"another command":      func(j ciJob) { j.do("run", "--", "git", "--version") },
		"another pull request": func(j ciJob) { j.record("--status=passed", "--full", "--pull-request=9") },
		"one shard of two":     func(j ciJob) { j.record("--status=passed", "--full", "--shard=1/2") },
		"one shard twice": func(j ciJob) {
			j.record("--status=passed", "--full", "--shard=1/2")
			j.record("--exit-code=0", "--full", "--shard=1/2")
		},
		"shards of two splittings": func(j ciJob) {
			j.record("--status=passed", "--full", "--shard=1/2")
			j.record("--status=passed", "--full", "--shard=2/3")
		},
		"with other files on disk": func(j ciJob) {
			j.Write(files{"shop/tax.py": "RATE = 1\n"})
			j.record("--status=passed", "--full")
			j.Git("checkout", "-q", ".")
		},
		"with files that changed under it": func(j ciJob) {
			plan := filepath.Join(t.TempDir(), "plan.json")
			j.decide("--out", plan, "--select=all")
			j.Write(files{"shop/tax.py": "RATE = 1\n"})
			j.record("--status=passed", "--plan", plan)
			j.Git("checkout", "-q", ".")
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := tested(t, cisave)
			j.Commit("Code", code)
			then(j)
			j.Commit("Docs", docs)
			plan := j.decide()
			j.expectBase(plan, "main")
			expect(t, plan, infer.Partial, `"shop/tax.py"`)
		})
	}
}

func TestWhatMakesABase(t *testing.T) {
	for name, then := range map[string]func(ciJob){
		"a full run": func(j ciJob) { j.Commit("Code", code); j.record("--status=passed", "--full") },
		"a plan to run everything, whose tests leave files behind": func(j ciJob) {
			j.Commit("Code [ci full]", code)
			plan := filepath.Join(j.Dir, "plan.json")
			j.decide("--out", plan)
			j.Write(files{"coverage.out": "x"})
			j.record("--status=passed", "--plan", plan)
			j.Git("clean", "-qf")
		},
		"a run whose report is in the checkout": func(j ciJob) {
			j.Commit("Code", code)
			j.Write(files{"out/a.xml": "<testsuite/>"})
			j.record("--status=passed", "--full", filepath.Join(j.Dir, "out", "*.xml"))
			j.Git("clean", "-qfd")
		},
		"every shard, one on its second try": func(j ciJob) {
			j.Commit("Code", code)
			j.record("--status=failed", "--full", "--shard=2/2")
			j.record("--status=passed", "--full", "--shard=1/2")
			j.record("--status=passed", "--full", "--shard=2/2")
		},
		"work that was committed after it passed": func(j ciJob) { j.Write(code); j.record("--status=passed", "--full"); j.Commit("Code", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			j := tested(t, cisave)
			then(j)
			j.Commit("Docs", docs)
			plan := j.decide()
			j.expectBase(plan, "HEAD~")
			expect(t, plan, infer.Skip, "only documents")
		})
	}
}

// Trap 4.
func TestABaseLostToAForcePushIsPassedOver(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Code", code)
	j.record("--status=passed", "--full")
	j.Git("reset", "-q", "--hard", "main")
	j.Commit("Other code", files{"shop/tax.py": "RATE = 3\n"})
	j.expectBase(j.decide(), "main")
	j.expectBase(j.in(j.Clone()).decide("--branch=topic"), "main")
}

func TestFailuresStayOpen(t *testing.T) {
	for name, c := range map[string]struct {
		then func(j ciJob)
		open bool
	}{
		"nothing":            {func(ciJob) {}, true},
		"a cancelled run":    {func(j ciJob) { j.record("--status=cancelled", "--full") }, true},
		"other tests pass":   {func(j ciJob) { j.record("--status=passed", junit(t, "test_other")) }, true},
		"another line":       {func(j ciJob) { j.record("--status=passed", "--full", "--pull-request=9") }, true},
		"pass, then failure": {func(j ciJob) { j.record("--status=passed", "--full"); j.record("--status=failed", "--full") }, true},
		"a swallowed status": {func(j ciJob) { j.record("--status=passed", "--full", junit(t, "test_tax!")) }, true},
		"an older commit passes": {func(j ciJob) {
			j.Git("checkout", "-q", "main")
			j.record("--status=passed", "--full", "--branch=topic")
			j.Git("checkout", "-q", "topic")
		}, true},
		"the suite passes": {func(j ciJob) { j.record("--status=passed", "--full") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			j := tested(t, cisave)
			j.Commit("Docs", docs)
			j.record("--status=failed", "--full")
			c.then(j)
			// With the failed commit out of the ancestry, only the line remembers it.
			j.Git("commit", "-q", "--amend", "--message=Docs again")
			if plan := j.decide(); slices.Contains(plan.Guards, infer.GuardOpenFailure) != c.open || plan.Full != c.open {
				t.Errorf("got %s for %q", plan.Action, plan.Reasons)
			}
		})
	}
}

func TestAFailureOfTheTargetCounts(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	j.record("--status=failed", "--full", "--branch=main")
	j.Commit("More docs", files{"NEWS": "x"})
	expect(t, j.decide(), infer.Run, "a commit since the base failed")
}

func TestAFailedTestRunsUntilItPassesAndForAWeekAfter(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Configure", files{".cisave.toml": "guards.off = ['audit', 'open-failure', 'old-base']"})
	j.pass()
	runsOther := func(step string, want, failing bool, reports ...string) {
		t.Helper()
		j.Commit(step, files{"NEWS": step})
		plan := j.follow("passed", reports...)
		other := plan.Tests[slices.IndexFunc(plan.Tests, func(test infer.TestPlan) bool { return test.File == "tests/test_other.py" })]
		if other.Run != want || other.Failing != failing || plan.Full {
			t.Errorf("%s: got %s with %+v", step, plan.Action, other)
		}
	}
	j.Commit("Docs", docs)
	j.record("--status=failed", "--full", junit(t, "test_tax", "test_other!"))
	runsOther("it has failed", true, true, junit(t, "test_tax"))
	runsOther("another test passed", true, true, junit(t, "test_other"))
	runsOther("it has passed", true, false)
	j.Later = 8 * 24 * time.Hour
	runsOther("a week on", false, false)
}

func TestGuardsThatNeedHistory(t *testing.T) {
	j := tested(t, cisave)
	var actions []infer.Action
	for i := range 12 {
		j.Commit("Docs", files{"NEWS": fmt.Sprint(i)})
		actions = append(actions, j.follow("passed").Action)
	}
	if want := append(slices.Repeat([]infer.Action{infer.Skip}, 10), infer.Run, infer.Skip); !slices.Equal(actions, want) {
		t.Errorf("got %v", actions)
	}
	expect(t, j.decide(), infer.Run, "re-run")
	j.Commit("Docs", docs)
	j.Later = 7*24*time.Hour - time.Hour
	expect(t, j.decide(), infer.Skip, "")
	j.Later += 2 * time.Hour
	expect(t, j.decide(), infer.Run, "tested 7 days ago")
}

// gitHubJob returns the variables of a job on GitHub Actions.
func gitHubJob(event, ref string) []string {
	return []string{"GITHUB_ACTIONS=true", "GITHUB_JOB=test", "GITHUB_RUN_ATTEMPT=1", "GITHUB_EVENT_NAME=" + event, "GITHUB_REF=" + ref}
}

// testMerge returns a fresh checkout of topic merged into main. No other clone ever has that commit.
func (j ciJob) testMerge(cloneFlags ...string) ciJob {
	j.t.Helper()
	j.Git("checkout", "-qB", "merge", "main")
	merge := j.Merge("topic")
	checkout := j.Clone(cloneFlags...)
	j.Git("checkout", "-q", "topic")
	j.Git("branch", "-qD", "merge")
	return j.in(checkout).with(append(gitHubJob("pull_request", "refs/pull/7/merge"), "GITHUB_SHA="+merge, "GITHUB_RUN_ID="+merge)...)
}

func TestAPullRequestsLastMergeIsABase(t *testing.T) {
	onMain := cisave.With(gitHubJob("push", "refs/heads/main")...)
	j := tested(t, onMain)
	j.Git("checkout", "-q", "main")
	j.Commit("Main moves", files{"NEWS": "x"})
	j.record("--status=passed", "--full")
	j.Git("checkout", "-q", "topic")
	j.Commit("Code and a dependency", files{"shop/tax.py": "RATE = 2\n", "requirements.txt": "x"})
	first := j.testMerge()
	plan := first.follow("passed", junit(t, "test_tax", "test_other"))
	j.expectBase(plan, "main")
	expect(t, plan, infer.Run, "requirements.txt")

	j.Commit("Docs", docs)
	for _, flags := range [][]string{nil, {"--depth=4"}} {
		plan = j.testMerge(flags...).decide()
		if plan.Base != first.Git("rev-parse", "HEAD") || plan.Action != infer.Skip {
			t.Errorf("%v: got %s from %s for %q", flags, plan.Action, plan.Base, plan.Reasons)
		}
	}
	// Too shallow for the old merge, but not for the target.
	plan = j.testMerge("--depth=2").decide()
	j.expectBase(plan, "main")
	expect(t, plan, infer.Run, "requirements.txt")
	expect(t, j.testMerge("--depth=1").decide(), infer.Run, "fetch-depth")

	// What the target gained since was never tested together with this work.
	j.Git("checkout", "-q", "main")
	j.Commit("A test", files{"tests/test_other.py": "def test(): 1\n"})
	j.pass()
	j.Git("checkout", "-q", "topic")
	expect(t, j.testMerge().decide(), infer.Partial, "test_other.py")
	expect(t, j.testMerge().with("GITHUB_RUN_ATTEMPT=2").decide(), infer.Run, "re-run")
	expect(t, j.testMerge().with("GITHUB_REF=refs/pull/8/merge").decide(), infer.Run, "requirements.txt")
}

func TestAMergeThatHeldMoreThanItsParentsIsNoBase(t *testing.T) {
	j := tested(t, cisave.With(gitHubJob("push", "refs/heads/main")...))
	j.Commit("Code", code)
	first := j.testMerge()
	first.Write(files{"shop/tax.py": "RATE = 1\n"})
	first.Git("commit", "-qa", "--amend", "--no-edit")
	first.record("--status=passed", "--full")
	j.Commit("Docs", docs)
	j.expectBase(j.testMerge().decide(), "main")
}

// Trap 7.
func TestAMergeQueueRunsInFullAndMakesABase(t *testing.T) {
	j := tested(t, cisave.With(gitHubJob("push", "refs/heads/main")...))
	j.Commit("Docs", docs)
	expect(t, j.with(gitHubJob("merge_group", "refs/heads/gh-readonly-queue/main/pr-1-abc")...).follow("passed"), infer.Run, "merge queue")
	j.Commit("More docs", files{"NEWS": "x"})
	j.expectBase(j.with(gitHubJob("pull_request", "refs/pull/2/merge")...).decide(), "HEAD~")
}

func TestAShallowCloneThatFetchedTheBaseWorks(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	j.Commit("More docs", files{"NEWS": "x"})
	shallow := j.in(j.Clone("--depth=1"))
	shallow.Git("fetch", "-q", "--depth=1", "origin", "main")
	expect(t, shallow.decide("--pull-request=1"), infer.Skip, "only documents")
	shallow.Write(code)
	expect(t, shallow.decide("--pull-request=1"), infer.Partial, `"shop/tax.py"`)
}

func TestAJobThatMayBeInAMatrixHasNoBaseUntilItSaysWhich(t *testing.T) {
	for name, variables := range map[string][]string{
		"CISAVE_MATRIX": append(gitHubJob("push", "refs/heads/main"), "GITHUB_WORKFLOW_REF=o/r/.github/workflows/called-from-elsewhere.yml@refs/heads/main"),
		"--suite":       {"CI=true"},
	} {
		j := tested(t, cisave.With(variables...))
		j.with("CISAVE_MATRIX=3.9").record("--status=passed", "--full")
		j.Commit("Docs", docs)
		expect(t, j.decide("--pull-request=1"), infer.Run, name)
		expect(t, j.with("CISAVE_MATRIX=3.9").decide("--pull-request=1"), infer.Skip, "")
	}
}

func TestAnUnreadableStoreMeansRun(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	testenv.Check(t, os.WriteFile(filepath.Join(j.Variables["CISAVE_HISTORY"], "history.db"), []byte(strings.Repeat("damaged ", 1000)), 0o600))
	expect(t, j.decide("--base=main"), infer.Run, "restore the store")
	if result := j.do("run", "--", "git", "--version"); !strings.Contains(result.Stdout, "git version") || !strings.Contains(result.Stderr, "not recorded") {
		t.Errorf("got %+v", result)
	}
	j.Fails(t, cli.ExitFailed, "not a database", "record", "-C", j.Dir, "--status=passed", "--full")
}

func TestSuitesDeclareWhatConcernsThem(t *testing.T) {
	const settings = "ignore = ['*.generated']\n[guards]\noff = ['audit']\n[suites.api]\ninputs = ['api', 'tests/']\nignore = ['api/notes.yml']\n"
	for _, c := range []struct {
		change files
		action infer.Action
		reason string
	}{
		{files{"web/app.js": "x", "web/package.json": "{}"}, infer.Skip, "none of the suite's inputs"},
		{files{"api/notes.yml": "x", "a.generated": "x"}, infer.Skip, "none of the suite's inputs"},
		{files{"api/settings.yml": "x"}, infer.Run, "unknown-files"},
		{code, infer.Partial, "shop/tax.py"}, // It is not listed, but a test imports it.
		{files{"requirements.txt": "x"}, infer.Run, "build-files"},
		{files{".gitlab-ci.yml": "x"}, infer.Run, "build-files"},
	} {
		j := tested(t, cisave)
		j.Commit("Configure", files{".cisave.toml": settings})
		j.Write(files{"left.generated": "by the pipeline"})
		j.pass("--suite=api")
		j.Git("clean", "-qf")
		j.Commit("Work", c.change)
		expect(t, j.decide("--suite=api"), c.action, c.reason)
	}
}

func TestAWrongConfigurationIsAUsageError(t *testing.T) {
	r := topic(t)
	for text, want := range map[string]string{
		"recal = 0.9": `no setting "recal"`, "recall = 95": "between 0 and 1", "guards.off = ['cisave-files']": "choose from", "select = 'some'": "choose",
		"guards.audit_one_in = 0": "guards.off", "ignore = ['[']": "not a glob", "ignore = 'docs'": "line 1", "[guards]\ninputs = ['a']": "guards.inputs",
	} {
		r.Write(files{".cisave.toml": text})
		for _, command := range [][]string{{"decide"}, {"record", "--status=passed"}, {"run", "git"}} {
			cisave.Fails(t, cli.ExitUsage, want, slices.Insert(command, 1, "-C", r.Dir)...)
		}
	}
}
