// Package evidencetest has only tests. They check traces and the file watch from the outside: each one runs cisave on a
// real repository, and most compare the outcome with that of the plain command.
//
// Start reading at scenario_test.go. Starting pytest takes most of the time, so many checks share each start.
package evidencetest

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type files = gittest.Files

// sandbox is a repository and its test command, with a store elsewhere.
type sandbox struct {
	*gittest.Repo
	t       *testing.T
	cisave  clitest.Runner
	command []string
	// readOutcomes finds in the command's output how each test ended.
	readOutcomes func(printed string) map[string]outcome
}

// newSandbox commits a project on main. Unless the project says otherwise, there are no audits.
func newSandbox(t *testing.T, project files, command ...string) sandbox {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs the file watch, which only Linux has")
	}
	repo := gittest.New(t)
	ignored := "generated*\n.coverage*\n__pycache__\nnode_modules\ncoverage\ntarget\nbuild\n.gradle\n.tox\n.venv\n"
	repo.Write(files{".cisave.toml": jobtest.NoAudits, ".gitignore": ignored})
	repo.Commit("Start", project)
	cisave := clitest.Runner{Program: ci.Command}.With("CISAVE_HISTORY=" + t.TempDir())
	return sandbox{Repo: repo, t: t, cisave: cisave, command: command, readOutcomes: pytestOutcomes}
}

// newPytestSandbox has pytest load no plug-in but those that the arguments name.
func newPytestSandbox(t *testing.T, python string, project files, args ...string) sandbox {
	t.Helper()
	pytest := []string{python, "-m", "pytest", "-q", "--tb=no", "--continue-on-collection-errors"}
	everyOutcome := []string{"-rpfEsxX", "--no-fold-skipped"}
	s := newSandbox(t, project, slices.Concat(pytest, everyOutcome, args)...)
	// Python would take stale bytecode for a file that is edited within a second, and keeps its size.
	return s.with("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "PYTHONDONTWRITEBYTECODE=1")
}

// with returns a sandbox in the same repository that has more variables, given as NAME=VALUE.
func (s sandbox) with(variables ...string) sandbox {
	s.cisave = s.cisave.With(variables...)
	return s
}

// do runs one of cisave's commands, which must succeed, and returns what it prints.
func (s sandbox) do(command string, args ...string) string {
	s.t.Helper()
	return s.cisave.OK(s.t, slices.Concat([]string{command, "-C", s.Dir}, args)...).Stdout
}

// run runs the test command under cisave.
func (s sandbox) run(flags ...string) result {
	s.t.Helper()
	args := slices.Concat([]string{"run", "-C", s.Dir}, flags, []string{"--"}, s.command)
	return s.newResult(s.cisave.Run(s.t, args...))
}

// pass runs the test command under cisave, and ends the test if it fails.
func (s sandbox) pass(flags ...string) {
	s.t.Helper()
	r := s.run(flags...)
	if r.Code != 0 {
		s.t.Fatalf("the command exits with %d:\n%s%s", r.Code, r.Stderr, r.Stdout)
	}
}

// runPlain runs the test command without cisave.
func (s sandbox) runPlain() result {
	s.t.Helper()
	var stdout, stderr testenv.Output
	cmd := exec.CommandContext(s.t.Context(), s.command[0], s.command[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = s.cisave.Environment()
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	code := cmd.ProcessState.ExitCode()
	return s.newResult(clitest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code})
}

// branch commits a change on a new branch off main.
func (s sandbox) branch(name string, change files) {
	s.t.Helper()
	s.Git("checkout", "-qb", name, "main")
	s.Commit("Change "+name, change)
}

// outcome is pytest's word for how a test ended. It is empty for a test that did not run.
type outcome string

func (o outcome) isFailure() bool { return o == "FAILED" || o == "ERROR" }

// result is what one run of the test command did.
type result struct {
	clitest.Result
	// outcomes is by pytest's ID of each test, or of a file that could not be loaded.
	outcomes map[string]outcome
}

var summaryLine = regexp.MustCompile(`(?m)^(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (\S+)`)

func (s sandbox) newResult(printed clitest.Result) result {
	return result{Result: printed, outcomes: s.readOutcomes(printed.Stdout + printed.Stderr)}
}

func pytestOutcomes(printed string) map[string]outcome {
	outcomes := map[string]outcome{}
	for _, match := range summaryLine.FindAllStringSubmatch(printed, -1) {
		id := match[2]
		// A test that passes and then fails in its tear-down has two lines.
		if !outcomes[id].isFailure() {
			outcomes[id] = outcome(match[1])
		}
	}
	return outcomes
}

var scenarioTest = regexp.MustCompile(`(breaks|holds|spared)[a-z0-9]*_\d+`)

// outcomesIn is for another runner than pytest. It takes the patterns of the lines that say that a scenario's test has
// passed or failed, and gives the test such an ID as pytest would.
func outcomesIn(passLine, failLine string) func(string) map[string]outcome {
	passed, failed := regexp.MustCompile(passLine), regexp.MustCompile(failLine)
	return func(printed string) map[string]outcome {
		outcomes := map[string]outcome{}
		for line := range strings.Lines(printed) {
			name := scenarioTest.FindString(strings.ToLower(line))
			id := "::test_" + name
			switch {
			case name == "":
			case failed.MatchString(line):
				outcomes[id] = "FAILED"
			case passed.MatchString(line) && outcomes[id] == "":
				outcomes[id] = "PASSED"
			}
		}
		return outcomes
	}
}

func (r result) ids() []string { return slices.Sorted(maps.Keys(r.outcomes)) }

// expect checks which tests ran, and the exit code. want holds their sorted names without "test_", such as "a b!".
// The mark follows each one that failed.
func (s sandbox) expect(r result, want string) {
	s.t.Helper()
	var names []string
	for id, ended := range r.outcomes {
		name := strings.TrimPrefix(path.Base(strings.ReplaceAll(id, "::", "/")), "test_")
		if ended.isFailure() {
			name += "!"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	got := strings.Join(names, " ")
	if got != want || (r.Code != 0) != strings.Contains(want, "!") {
		s.t.Errorf("ran %q and exited with %d, want %q:\n%s%s", got, r.Code, want, r.Stderr, r.Stdout)
	}
}

func (s sandbox) store() string { return s.cisave.Variables["CISAVE_HISTORY"] }

// copyOfStore returns a store for a run that later ones are not to know of.
func (s sandbox) copyOfStore() string {
	s.t.Helper()
	folder := s.t.TempDir()
	testenv.Check(s.t, os.CopyFS(folder, os.DirFS(s.store())))
	return folder
}
