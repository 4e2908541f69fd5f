package job

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// randomProject is a repository, and the builds of its commits as a dataset has them.
type randomProject struct {
	*gittest.Repo
	project *datasets.Project
	random  *rand.Rand
}

// newRandomProject has documents, code, reverts and merges, on a branch and on pull requests.
func newRandomProject(t *testing.T, seed uint64) randomProject {
	p := randomProject{
		Repo:    gittest.New(t),
		project: &datasets.Project{Commits: map[string]*datasets.Commit{}},
		random:  rand.New(rand.NewPCG(seed, 0)),
	}
	start := p.Commit("Start", files{
		"a.py":            "",
		"b.py":            "",
		"tests/test_a.py": "import a\ndef test_a(): pass",
		"tests/test_b.py": "import b\ndef test_b(): pass",
	})
	p.maybeBuild(start, 0)

	for pullRequest := int64(1); pullRequest <= 4; pullRequest++ {
		p.Git("checkout", "-qB", "topic")
		p.workOn("a", pullRequest)
		p.workOn("a", pullRequest)
		p.Git("revert", "--no-commit", "HEAD")
		p.maybeBuild(p.Commit("Revert", nil), pullRequest)
		p.workOn("a", pullRequest)
		p.Git("checkout", "-q", "main")
		p.workOn("b", 0)
		p.maybeBuild(p.Merge("topic"), 0)
	}

	repo := testenv.Must(git.Open(t.Context(), p.Dir))(t)
	testenv.Must(mine.Project(t.Context(), repo, p.project, func() error { return nil }))(t)
	return p
}

// workOn changes a module's code one time in three, and otherwise its document.
func (p randomProject) workOn(module string, pullRequest int64) {
	text := fmt.Sprint("x = ", p.random.Int())
	extension := []string{".md", ".md", ".py"}[p.random.IntN(3)]
	p.maybeBuild(p.Commit("Fix "+module, files{module + extension: text}), pullRequest)
}

// maybeBuild leaves one commit in six unbuilt, and fails one build in six. The first commit is built and passes.
func (p randomProject) maybeBuild(commit string, pullRequest int64) {
	id := int64(len(p.project.Builds))
	isFirst := id == 0
	build := datasets.Build{ID: id, Commit: commit, Branch: "main", PullRequest: pullRequest, StartedAt: p.Now}
	if !isFirst && p.random.IntN(6) == 0 {
		build.Failed = true
		build.FailedTests = []string{"tests/test_a.py"}
	}
	if isFirst || p.random.IntN(6) > 0 {
		p.project.Builds = append(p.project.Builds, build)
	}
}

// liveBuild is a dataset's build, decided in a checkout as CI would.
type liveBuild struct {
	sandbox
	build      datasets.Build
	workspace  *workspace.Workspace
	inspection *workspace.Inspection
	plan       plans.Plan
}

func (s sandbox) decideLive(build datasets.Build, engine *infer.Engine, policy infer.Policy, listTests bool) liveBuild {
	s.t.Helper()
	ctx := s.t.Context()
	s.Git("checkout", "-q", "--detach", build.Commit)
	s = s.onBranch(build.Branch).onPullRequest(build.PullRequest)

	w := testenv.Must(s.job.Open(ctx, nil, nil))(s.t)
	options := workspace.InspectOptions{Now: build.StartedAt, Select: config.All, ListTests: listTests}
	inspection := testenv.Must(w.Inspect(ctx, options))(s.t)
	decided := infer.Decide(engine.Situation(inspection.Request, inspection.History), policy).Plan()
	plan := planParts{inspection: inspection, decided: decided, shards: 1}.plan()
	return liveBuild{sandbox: s, build: build, workspace: w, inspection: inspection, plan: plan}
}

// finish records that the plan was followed. The report says whether the run failed.
func (b liveBuild) finish(report *reports.Report) {
	b.t.Helper()
	ctx := b.t.Context()
	testenv.Check(b.t, locateTests(ctx, b.workspace, report))
	run := history.Run{Action: b.plan.Action, Status: history.Passed, StartedAt: b.build.StartedAt}
	record := testenv.Must(b.job.newRecord(ctx, b.workspace, finishedRun{run: run, plan: &b.plan, report: report}))(b.t)
	testenv.Must(b.job.save(ctx, b.workspace, record))(b.t)
}

func defaultEngine(t *testing.T) *infer.Engine {
	bundle := testenv.Must(models.Open(models.DefaultBundle))(t)
	return testenv.Must(infer.NewEngine(bundle))(t)
}

func TestCheckoutsAndReplayGiveTheSameFeatures(t *testing.T) {
	engine := defaultEngine(t)
	rules := infer.GateSetting{Gate: infer.GateAbdalkareem19, Threshold: infer.VoteThreshold}
	for seed, policy := range []infer.Policy{
		{Gate: rules, Guards: infer.Guards(true)},
		{Gate: rules},
		{Gate: infer.GateSetting{Gate: infer.GateHybridCISave, Threshold: 0.09}},
		{Gate: infer.AtRecall(0.8)},
		{Gate: infer.AtRecall(0.5), Guards: infer.Guards(true)},
	} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			compareBuildsWithReplay(t, newRandomProject(t, uint64(seed)), engine, policy)
		})
	}
}

func compareBuildsWithReplay(t *testing.T, p randomProject, engine *infer.Engine, policy infer.Policy) {
	// A replay is of CI, where only pull requests are reduced.
	s := newSandbox(t, p.Repo).with("GITLAB_CI=true")
	var skipped, carried int

	compare := func(number int, replayed *infer.Situation, decision infer.Decision) {
		live := s.decideLive(p.project.Builds[number], engine, policy, false)
		request := live.inspection.Request
		want := replayed.Evidence().FeatureRow(replayed.Build(), replayed.History)
		got := engine.Voters().Examine(request.Change).FeatureRow(request.Build(), live.inspection.History)
		if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
			t.Fatalf("the features of build %d differ: %s", number, diff)
		}
		if live.plan.Action != decision.Action {
			t.Fatalf("build %d: %s in the checkout, and %s in the replay", number, live.plan.Action, decision.Action)
		}

		report := &reports.Report{}
		if live.build.Failed && decision.Action == infer.Run {
			report.Add(live.build.FailedTests[0], "test_a", 1, reports.Failed)
		}
		live.finish(report)
		if decision.Action == infer.Skip {
			skipped++
		}
		if request.Change != nil && request.Change.Commits > 1 {
			carried++
		}
	}
	replay.Inspect(engine, p.project, policy.Gate, replay.Conditions{Guards: policy.Guards}, compare)

	if skipped == 0 || carried == 0 {
		t.Errorf("%d builds were skipped, and %d carried a change", skipped, carried)
	}
}

func TestCheckoutsAndReplayGiveTheSameTestRisks(t *testing.T) {
	engine := defaultEngine(t)
	policy := infer.Policy{Tests: infer.TestSetting{Cut: infer.Cut{Kind: infer.ByTime, Value: 4}}}
	p := newRandomProject(t, 4)
	for i := range p.project.Builds {
		build := &p.project.Builds[i]
		build.Tests = []datasets.TestResult{
			{Test: "tests/test_a.py", Failed: build.Failed, Seconds: float64(1 + i%3)},
			{Test: "tests/test_b.py", Seconds: 2.5},
		}
	}
	s := newSandbox(t, p.Repo)
	var cut, failed int

	compare := func(order replay.TestOrder, want infer.Plan) {
		live := s.decideLive(p.project.Builds[order.Build], engine, policy, true)
		if order.Build == 0 {
			// Without a base, a checkout reads no commits.
			live.plan.Changed = want.Changed
		} else if diff := cmp.Diff(want.Tests, live.plan.Tests); diff != "" {
			t.Fatalf("the tests of build %d differ: %s", order.Build, diff)
		}
		if !slices.Equal(want.Changed, live.plan.Changed) {
			t.Fatalf("build %d changes %v, and %v in the replay", order.Build, live.plan.Changed, want.Changed)
		}

		report := &reports.Report{}
		for _, i := range order.Tests[:order.Selected] {
			test := live.build.Tests[i]
			outcome := reports.Passed
			if test.Failed {
				outcome = reports.Failed
				failed++
			}
			report.Add(test.Test, "test", test.Seconds, outcome)
		}
		live.finish(report)
		cut += len(order.Tests) - order.Selected
	}
	replay.Tests(engine, p.project, replay.TestOptions{Policy: policy}, compare)

	if cut == 0 || failed == 0 {
		t.Errorf("%d tests were cut and %d failed", cut, failed)
	}
}
