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

// newSmallWorkflow has the manual's workflow, with the jobs "test" and "result", past its time of observing.
func newSmallWorkflow(t *testing.T) *gitHub {
	return newGitHub(t, strings.ReplaceAll(manualExample(t, "jobs:"), ", flags: --observe", ""))
}

// newShardedWorkflow has two suites of the same tests, so a full run counts each test twice.
func newShardedWorkflow(t *testing.T) *gitHub {
	return newGitHub(t, readFile(t, "integrations/github/workflow.yml"))
}

func push(r *gittest.Repo, broken ...string) workflowRun {
	r.Git("checkout", "-q", "main")
	return workflowRun{event: "push", ref: "refs/heads/main", source: r, broken: broken}
}

// pull returns a run of a new merge of the present branch into main.
func (g *gitHub) pull(r *gittest.Repo, number int, broken ...string) workflowRun {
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
	branch := r.Git("branch", "--show-current")
	r.Git("checkout", "-qB", "merge", "main")
	r.Merge(branch)
	run.source = r.Clone()
	r.Git("checkout", "-q", branch)
	r.Git("branch", "-qD", "merge")
	return run
}

func (g *gitHub) expect(what string, run workflowRun, passes bool, want ran) {
	g.t.Helper()
	g.check(what, g.trigger(run), passes, want)
}

// expectHistoryToWork pushes a new project, and opens a pull request that must be reduced.
func (g *gitHub) expectHistoryToWork(r *gittest.Repo) {
	g.t.Helper()
	g.expect("the first push", push(r), true, ran{"a": 1, "b": 1})
	r.Git("checkout", "-qb", "topic")
	r.Commit("Change a", setValue("a", "2"))
	g.expect("a pull request", g.pull(r, 1), true, ran{"a": 1})
}

// lastHistory returns the newest cache that "collect" saved for a ref in the usual way.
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
	store := testenv.Must(sqlite.Open(g.t.Context(), g.lastHistory("refs/heads/main").folder))(g.t)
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

// plant adds an artifact to the last workflow run. Its one file is a store with a pass on the given branch.
func (g *gitHub) plant(name, branch string) {
	run := g.runs[len(g.runs)-1]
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
	r := newProject(t)
	g.expect("the first push", push(r), true, ran{"a": 2, "b": 2})

	r.Git("checkout", "-qb", "topic")
	r.Commit("Break a", setValue("a", "9"))
	g.expect("a pull request, from the target's base", g.pull(r, 1), false, ran{"a": 2})
	r.Commit("Mend a", setValue("a", "2"))
	g.expect("the failure was kept", g.pull(r, 1), true, ran{"a": 2, "b": 2})
	r.Commit("Docs", files{"README.md": "x"})
	g.expect("its own last merge is the base", g.pull(r, 1), true, ran{})

	r.Git("checkout", "-qb", "fork", "main")
	r.Commit("Docs", files{"NEWS": "x"})
	fromFork := g.pull(r, 2)
	fromFork.fromFork = true
	g.expect("a fork", fromFork, true, ran{})
	g.plant("cisave-shared", "forged by a fork")

	// This event has the repository's own name, and may run a fork's code.
	g.runs = append(g.runs, workflowRun{id: len(g.runs) + 1, event: "workflow_run", source: r})
	g.plant("cisave-shared", "forged under workflow_run")

	r.Git("checkout", "-q", "main")
	r.Commit("Change b", setValue("b", "2"))
	g.expect("the target moves", push(r), true, ran{"a": 2, "b": 2})
	g.expectLinesOnMain("main", "pull request 1")

	r.Git("checkout", "-q", "fork")
	g.expect("an older pull request finds the newer base", g.pull(r, 2), true, ran{})
	g.expect("planning fails", g.pull(r, 3, "plan"), true, ran{"a": 3, "b": 3})
}

func TestCollectMakesFewRequests(t *testing.T) {
	g := newSmallWorkflow(t)
	r := newProject(t)
	g.expectHistoryToWork(r)
	collectAfter256Jobs := func(run workflowRun, wantRequests int) {
		t.Helper()
		run.id = len(g.runs) + 1
		g.runs = append(g.runs, run)
		g.plant("cisave-runs-1-0", fmt.Sprint("run ", run.id))
		planted := g.artifacts[len(g.artifacts)-1]
		for job := 1; job < 256; job++ {
			g.addArtifact(run.id, fmt.Sprint("cisave-runs-1-", job), planted.folder)
		}
		g.requests = 0
		g.runJob(run, "result", contexts{})
		if g.requests != wantRequests {
			t.Errorf("%s made %d requests, want %d", run.ref, g.requests, wantRequests)
		}
	}
	collectAfter256Jobs(g.pull(r, 1), 0)
	// There is one listing, and two requests for each of the three earlier runs.
	collectAfter256Jobs(push(r), 7)
	g.expectLinesOnMain("main", "pull request 1", "run 3", "run 4")
	// Only the last run is new.
	collectAfter256Jobs(push(r), 3)
}

func TestDefaultBranchCatchesUp(t *testing.T) {
	g := newSmallWorkflow(t)
	r := newProject(t)
	g.expectHistoryToWork(r)
	// These push the pull request's artifact off the first page.
	g.runs = append(g.runs, workflowRun{id: len(g.runs) + 1, fromFork: true})
	for range 100 {
		g.addArtifact(len(g.runs), "cisave-shared", "")
	}
	g.expect("the downloads fail", push(r, "result zip"), true, ran{"a": 1, "b": 1})
	g.expectLinesOnMain("main")
	g.expect("the next push", push(r), true, ran{"a": 1, "b": 1})
	g.expectLinesOnMain("main", "pull request 1")
}
