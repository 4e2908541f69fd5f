package job

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// randomHistory has documents, code, reverts and merges, on a branch and on pull requests. Some commits are never built.
func randomHistory(t *testing.T, seed uint64) (*gittest.Repo, *datasets.Project) {
	random := rand.New(rand.NewPCG(seed, 0))
	r := gittest.New(t)
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	built := func(commit string, pullRequest int64) {
		build := datasets.Build{ID: int64(len(project.Builds)), Commit: commit, Branch: "main", PullRequest: pullRequest, StartedAt: r.Now}
		build.Failed = len(project.Builds) > 0 && random.IntN(6) == 0
		if build.Failed {
			build.FailedTests = []string{"tests/test_a.py"}
		}
		if len(project.Builds) == 0 || random.IntN(6) > 0 {
			project.Builds = append(project.Builds, build)
		}
	}
	work := func(name string, pullRequest int64) {
		text := fmt.Sprint("x = ", random.Int())
		built(r.Commit("Fix "+name, []gittest.Files{{name + ".md": text}, {name + ".md": text}, {name + ".py": text}}[random.IntN(3)]), pullRequest)
	}
	built(r.Commit("Start", gittest.Files{"a.py": "", "b.py": "", "tests/test_a.py": "import a\ndef test_a(): pass", "tests/test_b.py": "import b\ndef test_b(): pass"}), 0)
	for pullRequest := int64(1); pullRequest <= 4; pullRequest++ {
		r.Git("checkout", "-qB", "topic")
		work("a", pullRequest)
		work("a", pullRequest)
		r.Git("revert", "--no-commit", "HEAD")
		built(r.Commit("Revert", nil), pullRequest)
		work("a", pullRequest)
		r.Git("checkout", "-q", "main")
		work("b", 0)
		built(r.Merge("topic"), 0)
	}
	testenv.Must(mine.Project(t.Context(), testenv.Must(git.Open(t.Context(), r.Dir))(t), project, func() error { return nil }))(t)
	return r, project
}

func TestCheckoutsAndReplayGiveTheSameFeatures(t *testing.T) {
	engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t)
	for seed, policy := range []infer.Policy{
		{Gate: infer.GateSetting{Gate: infer.GateAbdalkareem19, Threshold: infer.VoteThreshold}, Guards: infer.Guards(true)},
		{Gate: infer.GateSetting{Gate: infer.GateAbdalkareem19, Threshold: infer.VoteThreshold}},
		{Gate: infer.GateSetting{Gate: infer.GateHybridCISave, Threshold: 0.09}},
		{Gate: infer.AtRecall(0.8)},
		{Gate: infer.AtRecall(0.5), Guards: infer.Guards(true)},
	} {
		r, project := randomHistory(t, uint64(seed))
		place := t.TempDir()
		skips := 0
		carried := 0
		replay.Inspect(engine, project, policy.Gate, replay.Conditions{Guards: policy.Guards}, func(b int, replayed *infer.Situation, decision infer.Decision) {
			want := replayed.Evidence().FeatureRow(replayed.Build(), replayed.History)
			action := decision.Action
			build := project.Builds[b]
			r.Git("checkout", "-q", "--detach", build.Commit)
			// A replay is of CI, where only pull requests are reduced.
			job := Job{Dir: r.Dir, History: place, Branch: build.Branch, PullRequest: build.PullRequest, Getenv: func(name string) string { return map[string]string{"GITLAB_CI": "true"}[name] }}
			w := testenv.Must(Open(t.Context(), job))(t)
			in := testenv.Must(w.Inspect(t.Context(), Question{Now: build.StartedAt, Select: config.All}))(t)
			plan := in.Plan(infer.Decide(engine.Situation(in.Request, in.History), policy).Plan(), 1)
			if diff := cmp.Diff(want, engine.Voters().Examine(in.Request.Change).FeatureRow(in.Request.Build(), in.History), cmpopts.EquateNaNs()); diff != "" || plan.Action != action {
				t.Fatalf("seed %d, build %d: %s in the checkout and %s in the replay: %s", seed, b, plan.Action, action, diff)
			}

			result := Result{Plan: &plan, Action: plan.Action, Status: history.Passed, StartedAt: build.StartedAt, Report: &reports.Report{}}
			if build.Failed && action == infer.Run {
				result.Report.Add(build.FailedTests[0], "test_a", 1, reports.Failed)
			}
			testenv.Check(t, w.Locate(t.Context(), result.Report))
			store := testenv.Must(sqlite.Create(t.Context(), place))(t)
			defer store.Close()
			testenv.Must(store.Add(t.Context(), testenv.Must(w.NewRecord(t.Context(), result))(t)))(t)
			if action == infer.Skip {
				skips++
			}
			if in.Request.Change != nil && in.Request.Change.Commits > 1 {
				carried++
			}
		})
		if skips == 0 || carried == 0 {
			t.Errorf("seed %d: %d builds were skipped and %d carried a change", seed, skips, carried)
		}
	}
}

// Traps 16, 18 and 19.
func TestShardsShareOutTheSelectionEvenly(t *testing.T) {
	pytest := runners.Detect([]string{"pytest"})
	testenv.Property(t, func(t *rapid.T) {
		plan := Plan{Plan: infer.Plan{Action: infer.Partial}}
		wanted := map[string]float64{}
		longest := 0.0
		for i := range rapid.IntRange(0, 30).Draw(t, "tests") {
			test := infer.TestPlan{File: fmt.Sprint(i, ".py"), Run: rapid.Bool().Draw(t, "run"), Seconds: new(float64(rapid.IntRange(0, 100).Draw(t, "seconds")))}
			plan.Tests = append(plan.Tests, test)
			if test.Run {
				wanted[test.File] = *test.Seconds
				longest = max(longest, *test.Seconds)
			}
		}
		shuffled := plan
		shuffled.Tests = rapid.Permutation(plan.Tests).Draw(t, "order")
		count := rapid.IntRange(2, 8).Draw(t, "shards")
		var run, rest []string
		loads := make([]float64, count)
		takeUnknown := 0
		for i := range count {
			shard := pipeline.Shard{Index: i + 1, Count: count}
			selection := []Plan{plan, shuffled}[i%2].Selection(pytest, shard, false)
			run = append(run, selection.Run...)
			rest = append(rest, plan.Rest(pytest, shard, false).Run...)
			for _, file := range selection.Run {
				loads[i] += wanted[file]
			}
			if selection.Unknown {
				takeUnknown++
			}
		}
		slices.Sort(run)
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(run, rest))))
		if !slices.Equal(run, slices.Sorted(maps.Keys(wanted))) || len(all) != len(plan.Tests) || len(run)+len(rest) != len(all) || takeUnknown != 1 || slices.Max(loads)-slices.Min(loads) > longest {
			t.Fatalf("the shards run %v, leave %v, and take %v", run, rest, loads)
		}
	})
}

func TestCheckoutsAndReplayGiveTheSameTestRisks(t *testing.T) {
	engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t)
	r, project := randomHistory(t, 4)
	for b := range project.Builds {
		build := &project.Builds[b]
		build.Tests = []datasets.TestResult{{Test: "tests/test_a.py", Failed: build.Failed, Seconds: float64(1 + b%3)}, {Test: "tests/test_b.py", Seconds: 2.5}}
	}
	policy := infer.Policy{Tests: infer.TestSetting{Cut: infer.Cut{Kind: infer.ByTime, Value: 4}}}
	place := t.TempDir()
	cuts := 0
	failures := 0
	replay.Tests(engine, project, replay.TestOptions{Policy: policy}, func(order replay.TestOrder, want infer.Plan) {
		build := project.Builds[order.Build]
		r.Git("checkout", "-q", "--detach", build.Commit)
		w := testenv.Must(Open(t.Context(), Job{Dir: r.Dir, History: place, Branch: build.Branch, PullRequest: build.PullRequest, Getenv: func(string) string { return "" }}))(t)
		in := testenv.Must(w.Inspect(t.Context(), Question{Now: build.StartedAt, Select: config.All, ListTests: true}))(t)
		plan := in.Plan(infer.Decide(engine.Situation(in.Request, in.History), policy).Plan(), 1)
		if order.Build == 0 { // Without a base, a checkout reads no commits.
			plan.Changed = want.Changed
		} else if diff := cmp.Diff(want.Tests, plan.Tests, cmpopts.IgnoreUnexported(infer.TestPlan{})); diff != "" || !slices.Equal(want.Changed, plan.Changed) {
			t.Fatalf("build %d changes %v, and %v in the replay: %s", order.Build, plan.Changed, want.Changed, diff)
		}
		result := Result{Plan: &plan, Action: plan.Action, Status: history.Passed, StartedAt: build.StartedAt, Report: &reports.Report{}}
		for _, test := range order.Tests[:order.Selected] {
			outcome := reports.Passed
			if build.Tests[test].Failed {
				outcome = reports.Failed
				failures++
			}
			result.Report.Add(build.Tests[test].Test, "test", build.Tests[test].Seconds, outcome)
		}
		testenv.Check(t, w.Locate(t.Context(), result.Report))
		store := testenv.Must(sqlite.Create(t.Context(), place))(t)
		defer store.Close()
		testenv.Must(store.Add(t.Context(), testenv.Must(w.NewRecord(t.Context(), result))(t)))(t)
		cuts += len(order.Tests) - order.Selected
	})
	if cuts == 0 || failures == 0 {
		t.Errorf("%d tests were cut and %d failed", cuts, failures)
	}
}
