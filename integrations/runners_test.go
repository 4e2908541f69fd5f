//go:build unix

package integrations

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// smallPath returns the variable PATH of a small image, which has only the basic tools and the programs named.
func (g *gitHub) smallPath(programs ...string) string {
	const basics = "sh git cat chmod cp cut date find grep ln mkdir mv od rm rmdir sed shasum tail touch tr wc"
	folder := g.t.TempDir()
	for _, name := range append(strings.Fields(basics), programs...) {
		program := filepath.Join(g.bin, name)
		if name != "cisave" {
			program = testenv.Program(g.t, name)
		}
		testenv.Check(g.t, os.Symlink(program, filepath.Join(folder, name)))
	}
	return "PATH=" + folder
}

// setCommand replaces the command of the job "test".
func (g *gitHub) setCommand(command string) {
	g.workflow.Jobs["test"].Steps[1].With["command"] = command
}

func (g *gitHub) expectFullOutputs() {
	g.t.Helper()
	if !maps.Equal(g.outputs, contexts{"action": "run", "full": "true", "already-passed": ""}) {
		g.t.Errorf("the outputs are %v, want those of a full run", g.outputs)
	}
}

// These containers have no bash, zstd, gh or jq, and the checkout belongs to another user.
func TestContainers(t *testing.T) {
	for _, jobs := range []string{"test", "test result"} {
		t.Run(jobs, func(t *testing.T) {
			g := newSmallWorkflow(t)
			for job := range strings.FieldsSeq(jobs) {
				g.runners[job] = []string{g.smallPath("cisave", "go"), "GIT_TEST_ASSUME_DIFFERENT_OWNER=1"}
			}
			g.expectHistoryToWork(newProject(t))
		})
	}
}

func TestCommandRunsWithoutCisave(t *testing.T) {
	cases := map[string]struct{ failingProgram, broken string }{
		"there is no Go":      {},
		"the build fails":     {failingProgram: "go"},
		"cisave cannot start": {failingProgram: "cisave"},
		"preparing fails":     {broken: "test prepare"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			g := newSmallWorkflow(t)
			repo := newProject(t)
			path := g.smallPath()
			g.runners["test"] = []string{path}
			if c.failingProgram != "" {
				writeProgram(t, filepath.Join(strings.TrimPrefix(path, "PATH="), c.failingProgram), "exit 1")
			}

			g.setCommand(`printf a >>"$RAN"`)
			g.expect("a pass", push(repo, c.broken), passes, ran{"a": 1})
			g.expectFullOutputs()
			g.setCommand("grep -q absent go.mod")
			g.expect("a failure", push(repo, c.broken), fails, ran{})
			g.setCommand("")
			g.expect("no command", push(repo, c.broken), fails, ran{})
		})
	}
}

func TestDecideWithoutCisave(t *testing.T) {
	g := newShardedWorkflow(t)
	g.runners["plan"] = []string{g.smallPath()}
	if !g.runJob(push(newProject(t)), "plan", contexts{}) {
		t.Error("the job failed")
	}
	g.expectFullOutputs()
}

func TestGoFromTheToolCache(t *testing.T) {
	g := newSmallWorkflow(t)
	tools := t.TempDir()
	writeProgram(t, filepath.Join(tools, "go/1.19.0/x64/bin/go"), "exit 2")
	// This Go "builds" by linking to cisave. Its sixth argument is the folder after -o.
	writeProgram(t, filepath.Join(tools, "go/1.26.0/x64/bin/go"), `mkdir "$6" && ln -s "$PROGRAM" "$6/cisave"`)
	path := g.smallPath()
	g.runners["test"] = []string{
		path,
		"OWN_" + path,
		"RUNNER_TOOL_CACHE=" + tools,
		"PROGRAM=" + filepath.Join(g.bin, "cisave"),
	}
	// The first folder holds the hooks that every wrapper gets.
	g.setCommand(`[ "${PATH#*:}" = "$OWN_PATH" ]`)
	g.expect("the command sees its own path", push(newProject(t)), passes, ran{})
	g.expectLinesOnMain("main")
}

func TestCommandsThatPassAlone(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	g.runners["test"] = []string{g.smallPath("cisave", "bash")}
	commands := []string{"cat go.mod $UNSET", "time cat go.mod", "(cat go.mod)", "cat {a,b}/code.go", "A=1 cat go.mod"}
	for _, command := range commands {
		g.setCommand(command)
		if !g.runJob(push(repo), "test", contexts{}) {
			t.Errorf("%s fails", command)
		}
	}
}

func TestSHA256Checkout(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := gittest.New(t)
	testenv.Check(t, os.RemoveAll(filepath.Join(repo.Dir, ".git")))
	repo.Git("init", "--quiet", "--initial-branch=main", "--object-format=sha256")
	repo.Commit("Start", projectFiles())
	g.expectHistoryToWork(repo)
}

// The first release named its caches with `git hash-object`, and put no notes or losses in them.
func TestCacheOfTheFirstRelease(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	g.expect("the first push", push(repo), passes, ran{"a": 1, "b": 1})
	workflowAndRef := testenv.WriteFile(t, "name", "CI\nrefs/heads/main\n")
	digest := repo.Git("hash-object", workflowAndRef)[:16]
	old := cache{ref: "refs/heads/main", key: "cisave-" + digest + "-1-1", version: ".cisave/cache zstd"}
	old.folder = t.TempDir()
	copyInto(t, filepath.Join(g.lastHistory(old.ref).folder, "history.db"), old.folder)
	g.caches = []cache{old}

	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Change a", setValue("a", "2"))
	g.expect("a pull request", g.pullRequest(repo, 1), passes, ran{"a": 1})
}

func TestEnterpriseServer(t *testing.T) {
	g := newSmallWorkflow(t)
	g.enterprise = true
	g.expect("the action as it is", push(newProject(t)), passes, ran{"a": 1, "b": 1})
	g.caches = nil

	edited := testenv.WriteFile(t, "action.yml", readFile(t, "action.yml"))
	if !g.shell("sh", filepath.Dir(edited), manualExample(t, "perl"), nil) {
		t.Fatal("the manual's edit fails")
	}
	testenv.Check(t, yaml.Unmarshal(testenv.Must(os.ReadFile(edited))(t), &g.action))
	g.expectHistoryToWork(newProject(t))
}
