//go:build unix

package integrations

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/gittest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/testenv"
)

// merged returns a repository at a new merge of a branch into main, as the services make for a pull request.
func merged(r *gittest.Repo, branch string) *gittest.Repo {
	r.Git("checkout", "-qB", "merge", "main")
	r.Merge(branch)
	checkout := r.Clone()
	r.Git("checkout", "-q", branch)
	r.Git("branch", "-qD", "merge")
	return checkout
}

type ran = map[string]int

// Traps 11, 12, 13 and 30. Both suites run the same tests, so a full run counts each twice.
func TestGitHubWorkflow(t *testing.T) {
	if testing.Short() {
		t.Skip("runs many pipelines")
	}
	t.Parallel()
	g, r := newGitHub(t), newProject(t)
	expect := func(what string, run workflowRun, passes bool, want ran) {
		t.Helper()
		if passed, got := g.trigger(run), g.testsRan(); passed != passes || !maps.Equal(got, want) {
			t.Fatalf("%s: passed is %v and %v ran, want %v and %v", what, passed, got, passes, want)
		}
	}
	push := func() workflowRun {
		r.Git("checkout", "-q", "main")
		return workflowRun{Event: "push", ref: "refs/heads/main", source: r}
	}
	pull := func(number int, branch string) workflowRun {
		return workflowRun{Event: "pull_request", ref: fmt.Sprintf("refs/pull/%d/merge", number), baseRef: "main", source: merged(r, branch)}
	}
	expect("the first push", push(), true, ran{"a": 2, "b": 2})

	r.Git("checkout", "-qb", "topic")
	r.Commit("Break a", setValue("a", "9"))
	expect("a pull request, from the target's base", pull(1, "topic"), false, ran{"a": 2})
	r.Commit("Mend a", setValue("a", "2"))
	expect("the failure was kept", pull(1, "topic"), true, ran{"a": 2, "b": 2})
	r.Commit("Docs", files{"README.md": "x"})
	expect("its own last merge is the base", pull(1, "topic"), true, ran{})

	// A fork can write any record that it likes.
	r.Git("checkout", "-qb", "fork", "main")
	r.Commit("Docs", files{"NEWS": "x"})
	fromFork := pull(2, "fork")
	fromFork.Head.ID = 2
	expect("a fork", fromFork, true, ran{})
	g.plant(len(g.runs))

	r.Git("checkout", "-q", "main")
	r.Commit("Change b", setValue("b", "2"))
	expect("the target moves", push(), true, ran{"a": 2, "b": 2})
	lines := g.linesOnMain()
	if !slices.Equal(lines, []string{"main", "pull request 1"}) {
		t.Errorf("the default branch holds runs of %q", lines)
	}
	r.Git("checkout", "-q", "fork")
	fromFork = pull(2, "fork")
	expect("an older pull request finds the newer base", fromFork, true, ran{})

	withoutPlan := pull(3, "fork")
	withoutPlan.skipJob = "plan"
	expect("planning fails", withoutPlan, true, ran{"a": 3, "b": 3})
}

// plant adds a forged run to the artifacts of a workflow run.
func (g *gitHub) plant(run int) {
	forged := artifact{len(g.artifacts) + 1, "cisave-runs-1-f", identified{run}}
	folder := filepath.Join(g.api, fmt.Sprint(run), forged.Name)
	if !g.shell(g.runs[run-1].source.Dir, "cisave record --status passed --full --branch forged --history "+folder, nil) {
		g.t.Fatal("the run could not be forged")
	}
	g.artifacts = append(g.artifacts, forged)
}

func (g *gitHub) linesOnMain() (lines []string) {
	store := testenv.Must(history.Open(g.t.Context(), g.caches[len(g.caches)-1].folder))(g.t)
	defer store.Close()
	for _, run := range testenv.Must(store.Runs(g.t.Context()))(g.t) {
		lines = append(lines, run.Line)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestLinters(t *testing.T) {
	actionlint, shellcheck, goreleaser := testenv.Program(t, "actionlint"), testenv.Program(t, "shellcheck"), testenv.Program(t, "goreleaser")
	read := func(file string) string {
		return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), file)))(t))
	}
	// actionlint checks only the metadata of an action, so its steps are also given as a workflow's.
	composite, inputs := read("action.yml"), ""
	for name := range readYAML[action](t, "action.yml").Inputs {
		inputs += "      " + name + ": {type: string}\n"
	}
	_, steps, _ := strings.Cut(composite, "using: composite\n")
	r := gittest.New(t)
	r.Commit("Start", files{
		"action.yml": composite, ".goreleaser.yaml": read(".goreleaser.yaml"), "steps.sh": read("integrations/github/steps.sh"),
		".github/workflows/example.yml": strings.ReplaceAll(read("integrations/github/workflow.yml"), "cisave/cisave@main", "./"),
		".github/workflows/steps.yml":   "on:\n  workflow_call:\n    inputs:\n" + inputs + "jobs:\n job:\n  runs-on: ubuntu-latest\n  strategy: {matrix: {a: [1]}}\n" + steps,
	})
	for _, command := range [][]string{{actionlint}, {shellcheck, "steps.sh"}, {goreleaser, "check"}} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = r.Dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command[0], err, out)
		}
	}
}
