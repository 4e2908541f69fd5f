package job

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type files = gittest.Files

const day = 24 * time.Hour

// byRules chooses the technique that skips exactly the harmless changes, and so shows which files a decision saw.
var byRules = config.Overrides{Technique: infer.Technique(infer.GateAbdalkareem19)}

// byHalf runs the riskier half of the tests, and so gives a partial plan without a trace.
var byHalf = config.Overrides{Percent: new(50.0)}

func observing(overrides config.Overrides) config.Overrides {
	overrides.Observe = new(true)
	return overrides
}

// sandbox is a job in a real repository, with a store elsewhere. The methods that return one change only their copy.
type sandbox struct {
	*gittest.Repo
	t   *testing.T
	job Job
}

// newSandbox returns a job that has recorded nothing yet.
func newSandbox(t *testing.T, repo *gittest.Repo) sandbox {
	job := Job{Dir: repo.Dir, History: t.TempDir(), Variables: []string{"PATH=" + os.Getenv("PATH")}, Now: time.Now}
	return sandbox{Repo: repo, t: t, job: job}
}

// newTestedShop returns a job in the shop, on a branch off main. Main has passed in full, with the given variables.
func newTestedShop(t *testing.T, variables ...string) sandbox {
	t.Helper()
	var s sandbox
	jobtest.NewShopTestedBy(t, func(repo *gittest.Repo, report string) {
		s = newSandbox(t, repo).with(variables...)
		s.recordFull(history.Passed, report)
	})
	return s
}

func (s sandbox) with(variables ...string) sandbox {
	s.job.Variables = slices.Concat(s.job.Variables, variables)
	return s
}

func (s sandbox) in(checkout *gittest.Repo) sandbox {
	s.Repo = checkout
	s.job.Dir = checkout.Dir
	return s
}

func (s sandbox) inFolder(folder string) sandbox {
	s.job.Dir = filepath.Join(s.Dir, folder)
	return s
}

func (s sandbox) asSuite(name string) sandbox {
	s.job.Suite = name
	return s
}

func (s sandbox) onBranch(name string) sandbox {
	s.job.Branch = name
	return s
}

func (s sandbox) onPullRequest(number int64) sandbox {
	s.job.PullRequest = number
	return s
}

// after returns a job whose clock is that far ahead of the real one.
func (s sandbox) after(delay time.Duration) sandbox {
	s.job.Now = func() time.Time { return time.Now().Add(delay) }
	return s
}

func (s sandbox) decide(overrides config.Overrides) plans.Plan {
	s.t.Helper()
	return s.decideFrom("", overrides)
}

// decideFrom decides from a base that the user vouches for.
func (s sandbox) decideFrom(base string, overrides config.Overrides) plans.Plan {
	s.t.Helper()
	return s.decideWith(DecideOptions{Choices: Choices{Base: base, Overrides: overrides}})
}

// writePlan decides, and also returns the plan's file.
func (s sandbox) writePlan(overrides config.Overrides) (plans.Plan, string) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "plan.json")
	return s.decideWith(DecideOptions{Choices: Choices{Overrides: overrides}, PlanFile: file}), file
}

func (s sandbox) decideWith(options DecideOptions) plans.Plan {
	s.t.Helper()
	options.Job = s.job
	return testenv.Must(Decide(s.t.Context(), options))(s.t).Plan
}

func (s sandbox) record(options RecordOptions) RecordResult {
	s.t.Helper()
	options.Job = s.job
	return testenv.Must(Record(s.t.Context(), options))(s.t)
}

func (s sandbox) recordFull(status history.Status, reports ...string) {
	s.t.Helper()
	s.record(RecordOptions{Status: status, Full: true, Reports: reports})
}

func (s sandbox) recordShard(status history.Status, index, count int) {
	s.t.Helper()
	s.record(RecordOptions{Status: status, Full: true, Shard: &pipeline.Shard{Index: index, Count: count}})
}

func (s sandbox) passBothTests() {
	s.t.Helper()
	s.recordFull(history.Passed, jobtest.JUnit(s.t, "test_tax", "test_other"))
}

// decideAndRecord decides, and records that the plan was followed.
func (s sandbox) decideAndRecord(overrides config.Overrides, status history.Status, reports ...string) plans.Plan {
	s.t.Helper()
	plan, file := s.writePlan(overrides)
	s.record(RecordOptions{Status: status, PlanFile: file, Reports: reports})
	return plan
}

func (s sandbox) run(options RunOptions) RunResult {
	s.t.Helper()
	options.Job = s.job
	return testenv.Must(Run(s.t.Context(), options))(s.t)
}

func (s sandbox) expectBase(plan plans.Plan, revision string) {
	s.t.Helper()
	jobtest.ExpectBase(s.t, plan, s.Repo, revision)
}

// gitHubJob returns the variables of a job on GitHub Actions.
func gitHubJob(event, ref string) []string {
	return []string{
		"GITHUB_ACTIONS=true",
		"GITHUB_JOB=test",
		"GITHUB_RUN_ATTEMPT=1",
		"GITHUB_EVENT_NAME=" + event,
		"GITHUB_REF=" + ref,
	}
}

var pushToMain = gitHubJob("push", "refs/heads/main")

// pullRequestJob returns a job on GitHub, in a fresh clone of topic merged into main. No other clone has that merge.
func (s sandbox) pullRequestJob(cloneFlags ...string) sandbox {
	s.t.Helper()
	s.Git("checkout", "-qB", "merge", "main")
	merge := s.Merge("topic")
	checkout := s.Clone(cloneFlags...)
	s.Git("checkout", "-q", "topic")
	s.Git("branch", "-qD", "merge")

	variables := append(gitHubJob("pull_request", "refs/pull/7/merge"), "GITHUB_SHA="+merge, "GITHUB_RUN_ID="+merge)
	return s.in(checkout).with(variables...)
}
