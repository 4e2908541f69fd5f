//go:build unix

package integrations

import (
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

func newProjectThatReducesMain(t *testing.T) *gittest.Repo {
	all := projectFiles()
	all[".cisave.toml"] += "\n[branches]\nreduce = ['main']\n"
	repo := gittest.New(t)
	repo.Commit("Start", all)
	return repo
}

// proposeInFull makes a branch whose pull request runs every test.
func proposeInFull(repo *gittest.Repo, branch, value string) {
	repo.Git("checkout", "-qb", branch, "main")
	repo.Commit("Change a [ci full]", setValue("a", value))
}

func squashIntoMain(repo *gittest.Repo, branch string) {
	repo.Git("checkout", "-q", "main")
	repo.Git("merge", "-q", "--squash", branch)
	repo.Git("commit", "-qm", "Merge "+branch)
}

func TestGitHubReducesMain(t *testing.T) {
	g := newShardedWorkflow(t)
	delete(g.workflow.Jobs, "plan")
	delete(g.workflow.Jobs, "slow")
	repo := newProjectThatReducesMain(t)
	expect := func(what string, run workflowRun, wantPassed bool, want ran) {
		t.Helper()
		g.setUps = 0
		run = g.addRun(run)
		passed := g.runJob(run, "unit", contexts{})
		g.runJob(run, "result", contexts{})
		g.check(what, passed, wantPassed, want)
		if wantPassed && (g.setUps == 0) != (len(want) == 0) {
			t.Fatalf("%s: the set-up ran %d times", what, g.setUps)
		}
	}
	nightly := workflowRun{event: "schedule", ref: "refs/heads/main", source: repo}
	expect("the first push", push(repo), passes, ran{"a": 1, "b": 1})
	expect("a night after a full run", nightly, passes, ran{})

	proposeInFull(repo, "topic", "2")
	expect("a pull request", g.pullRequest(repo, 1), passes, ran{"a": 1, "b": 1})
	squashIntoMain(repo, "topic")
	expect("its merge", push(repo), passes, ran{})
	if g.outputs["already-passed"] != "true" || g.outputs["full"] != "false" {
		t.Errorf("the outputs are %v", g.outputs)
	}
	expect("a night after that merge", nightly, passes, ran{})

	proposeInFull(repo, "fork", "3")
	fromFork := g.pullRequest(repo, 2)
	fromFork.fromFork = true
	expect("a fork", fromFork, passes, ran{"a": 1, "b": 1})
	squashIntoMain(repo, "fork")
	expect("the fork's merge", push(repo), passes, ran{"a": 1})
	expect("a night after a narrowed run", nightly, passes, ran{"a": 1, "b": 1})

	repo.Commit("Break a", setValue("a", "9"))
	// The search runs both tests to see what fails, and then only that of a: once more here, and twice at the parent.
	expect("a breakage, and the search for it", push(repo), fails, ran{"a": 5, "b": 1})
}

func TestGitLabReducesMain(t *testing.T) {
	g := newGitLab(t)
	repo := newProjectThatReducesMain(t)
	push := gitLabPipeline{source: repo}
	nightly := gitLabPipeline{source: repo, scheduled: true}
	g.expect("the first push", push, passes, ran{"a": 1, "b": 1})

	proposeInFull(repo, "topic", "2")
	g.expect("a merge request", gitLabPipeline{source: repo, request: "1"}, passes, ran{"a": 1, "b": 1})
	squashIntoMain(repo, "topic")
	g.expect("its merge", push, passes, ran{})
	g.expect("a night after that merge", nightly, passes, ran{})

	proposeInFull(repo, "fork", "3")
	g.expect("a fork", gitLabPipeline{source: repo, request: "2", fromFork: true}, passes, ran{"a": 1, "b": 1})
	squashIntoMain(repo, "fork")
	g.expect("the fork's merge", push, passes, ran{"a": 1})
	g.expect("a night after a narrowed run", nightly, passes, ran{"a": 1, "b": 1})

	repo.Commit("Break a", setValue("a", "9"))
	g.expect("a breakage", push, fails, ran{"a": 1})
	g.expect("a night after that", nightly, fails, ran{})
}
