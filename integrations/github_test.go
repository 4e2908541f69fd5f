//go:build unix

package integrations

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// manualExample returns the first block of the manual that starts with the given text.
func manualExample(t *testing.T, start string) string {
	for block := range strings.SplitSeq(readFile(t, "docs/adopting.md"), "```") {
		_, code, _ := strings.Cut(block, "\n")
		if strings.HasPrefix(code, start) {
			return code
		}
	}
	t.Fatalf("the manual has no example that starts with %q", start)
	return ""
}

// newSmallWorkflow returns a server with the manual's workflow, without --observe. Its jobs are "test" and "result".
func newSmallWorkflow(t *testing.T) *gitHub {
	return newGitHub(t, strings.ReplaceAll(manualExample(t, "jobs:"), ", flags: --observe", ""))
}

// newShardedWorkflow returns a server with the example workflow.
// That has two suites of the same tests, so a full run counts each test twice.
func newShardedWorkflow(t *testing.T) *gitHub {
	return newGitHub(t, readFile(t, "integrations/github/workflow.yml"))
}

// push checks out main, and returns a run for a push of it.
func push(repo *gittest.Repo, broken ...string) workflowRun {
	repo.Git("checkout", "-q", "main")
	return workflowRun{event: "push", ref: "refs/heads/main", source: repo, broken: broken}
}

// pullRequest returns a run of a new merge of the present branch into main.
func (g *gitHub) pullRequest(repo *gittest.Repo, number int, broken ...string) workflowRun {
	run := workflowRun{
		event:       "pull_request",
		eventAction: "opened",
		ref:         fmt.Sprintf("refs/pull/%d/merge", number),
		target:      "main",
		broken:      broken,
	}
	if slices.ContainsFunc(g.runs, func(earlier workflowRun) bool { return earlier.ref == run.ref }) {
		run.eventAction = "synchronize"
	}
	branch := repo.Git("branch", "--show-current")
	repo.Git("checkout", "-qB", "merge", "main")
	repo.Merge(branch)
	run.source = repo.Clone()
	repo.Git("checkout", "-q", branch)
	repo.Git("branch", "-qD", "merge")
	return run
}

// expect triggers a run, and checks its result and which tests ran.
func (g *gitHub) expect(what string, run workflowRun, wantPassed bool, want ran) {
	g.t.Helper()
	g.check(what, g.trigger(run), wantPassed, want)
}

// expectHistoryToWork pushes a new project, and opens a pull request that must be reduced.
func (g *gitHub) expectHistoryToWork(repo *gittest.Repo) {
	g.t.Helper()
	g.expect("the first push", push(repo), passes, ran{"a": 1, "b": 1})
	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Change a", setValue("a", "2"))
	g.expect("a pull request", g.pullRequest(repo, 1), passes, ran{"a": 1})
}

// lastHistory returns the newest cache that "collect" saved for a ref with zstd.
func (g *gitHub) lastHistory(ref string) cache {
	for _, c := range slices.Backward(g.caches) {
		if c.ref == ref && c.version == ".cisave/cache zstd" {
			return c
		}
	}
	g.t.Fatalf("%s has no cache", ref)
	return cache{}
}

// linesOnMain returns the line of each run in the default branch's history, sorted.
func (g *gitHub) linesOnMain() []string {
	folder := g.lastHistory("refs/heads/main").folder
	store := testenv.Must(sqlite.Open(g.t.Context(), folder))(g.t)
	defer store.Close()
	var lines []string
	for _, run := range testenv.Must(store.Runs(g.t.Context()))(g.t) {
		lines = append(lines, run.Line)
	}
	slices.Sort(lines)
	return lines
}

func (g *gitHub) expectLinesOnMain(want ...string) {
	g.t.Helper()
	got := slices.Compact(g.linesOnMain())
	if !slices.Equal(got, want) {
		g.t.Fatalf("the default branch holds runs of %q, want %q", got, want)
	}
}

// addRecordArtifact adds an artifact to the last workflow run.
// Its one file is a store with a pass on the given branch.
func (g *gitHub) addRecordArtifact(name, branch string) {
	run := g.lastRun()
	folder := g.t.TempDir()
	variables := []string{"BRANCH=" + branch, "STORE=" + filepath.Join(folder, name+".db")}
	const record = `cisave record --status passed --full --branch "$BRANCH" --history "$STORE"`
	if !g.shell("sh", run.source.Dir, record, variables) {
		g.t.Fatal("the run could not be recorded")
	}
	g.addArtifact(run.id, name, folder)
}

func TestGitHubWorkflow(t *testing.T) {
	g := newShardedWorkflow(t)
	repo := newProject(t)
	g.expect("the first push", push(repo), passes, ran{"a": 2, "b": 2})

	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Break a", setValue("a", "9"))
	g.expect("a pull request, from the target's base", g.pullRequest(repo, 1), fails, ran{"a": 2})
	repo.Commit("Mend a", setValue("a", "2"))
	g.expect("the failure was kept", g.pullRequest(repo, 1), passes, ran{"a": 2, "b": 2})
	repo.Commit("Docs", files{"README.md": "x"})
	g.expect("its own last merge is the base", g.pullRequest(repo, 1), passes, ran{})

	repo.Git("checkout", "-qb", "fork", "main")
	repo.Commit("Docs", files{"NEWS": "x"})
	fromFork := g.pullRequest(repo, 2)
	fromFork.fromFork = true
	g.expect("a fork", fromFork, passes, ran{})
	g.addRecordArtifact("cisave-shared", "forged by a fork")

	// This event has the repository's own name, and may run a fork's code.
	g.addRun(workflowRun{event: "workflow_run", source: repo})
	g.addRecordArtifact("cisave-shared", "forged under workflow_run")

	repo.Git("checkout", "-q", "main")
	repo.Commit("Change b", setValue("b", "2"))
	g.expect("the target moves", push(repo), passes, ran{"a": 2, "b": 2})
	g.expectLinesOnMain("main", "pull request 1")

	repo.Git("checkout", "-q", "fork")
	g.expect("an older pull request finds the newer base", g.pullRequest(repo, 2), passes, ran{})
	g.expect("planning fails", g.pullRequest(repo, 3, "plan"), passes, ran{"a": 3, "b": 3})
}

func TestCollectMakesFewRequests(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	g.expectHistoryToWork(repo)
	collectAfter256Jobs := func(run workflowRun, wantRequests int) {
		t.Helper()
		run = g.addRun(run)
		g.addRecordArtifact("cisave-runs-1-0", fmt.Sprint("run ", run.id))
		record := g.lastArtifact().folder
		for job := 1; job < 256; job++ {
			g.addArtifact(run.id, fmt.Sprint("cisave-runs-1-", job), record)
		}
		g.requests = 0
		g.runJob(run, "result", contexts{})
		if g.requests != wantRequests {
			t.Errorf("%s made %d requests, want %d", run.ref, g.requests, wantRequests)
		}
	}
	collectAfter256Jobs(g.pullRequest(repo, 1), 0)
	// There is one listing, and two requests for each of the three earlier runs.
	collectAfter256Jobs(push(repo), 7)
	g.expectLinesOnMain("main", "pull request 1", "run 3", "run 4")
	// Only the last run is new.
	collectAfter256Jobs(push(repo), 3)
}

func TestDefaultBranchCatchesUp(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	g.expectHistoryToWork(repo)
	// A fork's artifacts push the pull request's artifact off the first page.
	forkRun := g.addRun(workflowRun{fromFork: true})
	for range 100 {
		g.addArtifact(forkRun.id, "cisave-shared", "")
	}
	g.expect("the downloads fail", push(repo, "result zip"), passes, ran{"a": 1, "b": 1})
	g.expectLinesOnMain("main")
	g.expect("the next push", push(repo), passes, ran{"a": 1, "b": 1})
	g.expectLinesOnMain("main", "pull request 1")
}
