package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
)

// byHalf runs the riskier half of the tests, and so gives a partial plan without a trace.
const byHalf = "--percent=50"

// fromLastCommit decides by the last commit alone.
var fromLastCommit = []string{"--base=HEAD~", "--no-guards", "--threshold=0"}

// Traps 14, 16, 17, 18, 19 and 23, and the runners' own.
func TestRealRunners(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) project{
		"go":     goProject,
		"pytest": pytestProject,
		"jest":   jestProject,
		"rspec":  rspecProject,
		"maven":  mavenProject,
		"gradle": gradleProject,
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			s := newTestedProject(t, newProject(t), "abu")
			if results := s.lastRecord().Results; results.Tests != 3 || results.Located < 2 {
				t.Errorf("got %+v", results)
			}

			s.setValue("a", 2)
			s.checkFilters()
			s.checkShards()
			s.checkLists()
			s.checkLongSelection()
			s.checkFailureAndOrder()
		})
	}
}

func (s runnerSandbox) checkFilters() {
	store := s.t.TempDir()
	testenv.Check(s.t, os.CopyFS(store, os.DirFS(s.Variables["CISAVE_HISTORY"])))
	flags := []string{"--history", store, "--threshold=0"}
	if s.listsTests() && s.command[0] != "go" {
		// The user wants only b, and the change cannot affect it.
		s.expectPass("", flags, s.onlyB...)
	} else {
		// These runners' filters replace exclusions, or count as other settings, so the command is left alone.
		s.expectPass("b", flags, s.onlyB...)
	}
}

func (s runnerSandbox) checkShards() {
	plan := newPlanFile(s.t)
	s.do("decide", "--suite=unit", "--shards=3", "--select=all", "--threshold=0", "--out", plan)
	store := s.t.TempDir()
	var ran []string
	for shard := 1; shard <= 3; shard++ {
		flags := []string{"--history", store, "--plan", plan, "--shard", fmt.Sprint(shard, "/3"), "--"}
		s.do("run", append(flags, s.command...)...)
		ran = append(ran, s.takeRan())
	}

	want := "abu"
	if !s.listsTests() {
		// These runners can only be told what to leave out, so each shard with work also runs the unknown test.
		want = "abuu"
	}
	if sortLetters(strings.Join(ran, "")) != want || ran[2] != "" {
		s.t.Errorf("the shards ran %q", ran)
	}

	// Together, the shards have made a base.
	s.Write(jobtest.Docs)
	jobtest.ExpectBase(s.t, s.decideByRules("--suite=unit", "--history", store), s.Repo, "HEAD")
	s.Write(files{"README.md": gittest.Deleted})
}

// list returns the lines that `cisave list` prints for the project's runner.
func (s runnerSandbox) list(kind, plan string) []string {
	s.t.Helper()
	name := runners.Detect(s.command).Name()
	return strings.Fields(s.do("list", kind, "--plan", plan, "--runner", name).Stdout)
}

func (s runnerSandbox) checkLists() {
	plan := newPlanFile(s.t)
	decided := s.do("decide", "--suite=unit", "--threshold=0", "--out", plan)
	excluded := s.list("exclude", plan)
	if len(excluded) == 0 || len(excluded) > 2 || !strings.Contains(strings.ToLower(excluded[0]), "b") {
		s.t.Fatalf("the exclusions are %q, after %s%s", excluded, decided.Stdout, decided.Stderr)
	}

	if !s.listsTests() {
		name := runners.Detect(s.command).Name()
		s.expectError(cli.ExitUsage, "use exclude", "list", "include", "--plan", plan, "--runner", name)
		if rest := s.list("rest", plan); !slices.Equal(rest, excluded) {
			s.t.Errorf("the rest is %q", rest)
		}
		return
	}

	s.Stdin = s.exec(s.listCommand)
	s.expectListRuns(s.list("include", plan), "au")
	s.expectListRuns(s.list("rest", plan), "b")
	s.do("decide", "--suite=unit", "--threshold=1", "--no-guards", "--out", plan)
	s.expectListRuns(s.list("include", plan), "")
}

// expectListRuns hands a list to the runner as the manual does.
func (s runnerSandbox) expectListRuns(list []string, want string) {
	s.t.Helper()
	arguments := list
	if runners.Detect(s.command).Name() == "pytest" {
		arguments = []string{"@" + testenv.WriteFile(s.t, "list", strings.Join(list, "\n"))}
	}
	s.exec(slices.Concat(s.commandForList, arguments))
	if ran := s.takeRan(); sortLetters(ran) != want {
		s.t.Errorf("%q runs %q, want %q", list, ran, want)
	}
}

// checkLongSelection leaves out b among more names than a command line can hold.
func (s runnerSandbox) checkLongSelection() {
	const names = 50000
	r := runners.Detect(s.command)
	selection := runner.Selection{RunUnknown: true, Files: map[string]bool{s.testFile("b"): true}}
	for i := range names {
		name := fmt.Sprint("some_long_name_", i)
		if i == names/2 {
			name = "b"
		}
		unit, _ := r.Unit(s.testFile(name))
		selection.Skip = append(selection.Skip, unit)
	}

	var output strings.Builder
	root := testenv.Must(filepath.EvalSymlinks(s.Dir))(s.t)
	process := runner.Process{Root: root, Dir: root, Variables: s.Environment(), Stdout: &output}
	session := runner.Prepare(s.t.Context(), r, s.command, selection, process, nil)
	defer session.Close()
	outcome := testenv.Must(session.Run(s.t.Context()))(s.t)
	if ran := sortLetters(s.takeRan()); outcome.Code != 0 || ran != "au" {
		s.t.Errorf("ran %q and exited with %d:\n%s", ran, outcome.Code, &output)
	}
}

func (s runnerSandbox) checkFailureAndOrder() {
	s.setValue("b", 9)
	s.setValue("a", 1)
	s.Git("reset", "-q", "--soft", "main")
	s.Commit("Only b", nil)
	order, output := s.expectFailure("bu", []string{"--reorder", "--verbose"})
	failing := s.lastRecord().Results.Failing
	if !slices.Equal(failing, []string{s.testFile("b")}) || !strings.Contains(output, "too big") {
		s.t.Errorf("recorded failures in %v:\n%s", failing, output)
	}

	s.setValue("b", 3)
	s.expectPass("abu", []string{"--threshold=0"})
	if !s.listsTests() {
		return
	}
	// The better of the two depends on their times, so the run is held to the order that cisave has announced.
	announcesB := strings.Contains(output, "tests:\ncisave:   - \""+s.testFile("b"))
	if announcesB != (order == "bu") {
		s.t.Errorf("the partial run's order was %s:\n%s", order, output)
	}
	// This full run starts with the test that has failed.
	order, _ = s.expectPass("abu", []string{"--technique=googletcp"})
	if order[0] != 'b' || s.lastRecord().Action != infer.Run {
		s.t.Errorf("the full run's order was %s", order)
	}
}

func TestAffectedGoCodeWithoutTestsIsStillCompiled(t *testing.T) {
	p := goProject(t)
	p.files["cmd/main.go"] = `package main
import "example.invalid/m/a"
var small int8 = a.Value * 100
func main() {}
`
	s := newTestedProject(t, p, "abu")
	s.setValue("a", 2)
	_, output := s.expectFailure("au", nil)
	if results := s.lastRecord().Results; !strings.Contains(output, "overflows") || results.OnlyTestsFailed {
		t.Errorf("got %+v after %s", results, output)
	}
}

// pytest's own XML writes a failed attempt as a pass.
func TestPytestRetriesAndWorkers(t *testing.T) {
	p := pytestProject(t)
	p.files["test_a.py"] += `
import pytest
tries = []
@pytest.mark.parametrize("name", ["é::[x] y"])
def test_flaky(name):
    tries.append(name)
    assert len(tries) > 1
`
	s := newTestedProject(t, p, "abu", "--reruns=2", "-n", "2")
	s.setValue("a", 2)
	s.expectPass("au", fromLastCommit, "--reruns=2", "-n", "2")
	tests := s.lastRecord().Details.Tests
	i := slices.IndexFunc(tests, func(test reports.Test) bool { return strings.Contains(test.ID, "flaky") })
	passedOnRetry := slices.Equal(tests[i].Attempts, []reports.Outcome{reports.Failed, reports.Passed})
	if len(tests) != 3 || tests[i].File != "test_a.py" || !passedOnRetry {
		t.Errorf("got %+v", tests)
	}

	s.expectPass("", fromLastCommit, "-k", "test_b", "-n", "2")
	// A filter that matches nothing fails, as it does without cisave.
	s.expectFailure("", fromLastCommit, "-k", "no_such_test")
}

func TestARunThatTheRunnersOwnSettingsCutShortIsNoBase(t *testing.T) {
	lastFailed := pytestProject(t)
	lastFailed.files["pytest.ini"] += "addopts = --lf\n"
	focused := rspecProject(t)
	focused.files["lib/spec_helper.rb"] += "RSpec.configure { |c| c.filter_run_when_matching :focus }\n"
	focused.files["spec/a_spec.rb"] = strings.Replace(focused.files["spec/a_spec.rb"], "it(", "fit(", 1)

	for want, p := range map[string]project{"abu": lastFailed, "a": focused} {
		s := newRunnerSandbox(t, p)
		s.expectPass(want, nil)
		if run := s.lastRecord().Run; run.Action != infer.Partial {
			t.Errorf("%v: got %+v", p.command, run)
		}
	}
}
