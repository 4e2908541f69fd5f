package pytest

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{
		"pytest -q":                   1,
		"python3.12 -X dev -m pytest": 5,
		"uv run --frozen pytest":      4,
		"coverage run -m pytest":      4,
		"python -I -m pytest":         0,
		"docker run image pytest":     0,
		"pytest-watch":                0,
		"tox -- pytest":               0,
	})
}

func TestUnit(t *testing.T) {
	runnertest.CheckUnits(t, Runner, map[string]string{"tests/test_a.py": "tests/test_a.py", "a.test.js": ""})
}

func TestExclude(t *testing.T) {
	process := runner.Process{Root: "/repo", Dir: "/repo/api"}
	got := runner.Exclude(Runner, process, runner.Selection{Skip: []string{"api/test_a.py", "web/test_b.py"}})
	want := []string{"--ignore=test_a.py", "--ignore=../web/test_b.py"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInclude(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"a.py": "", "b.py": "", "c.py": "", "new.py": ""})
	lines := []string{"a.py::one", "b.py::one", "b.py::two", "new.py::one", "c.py::one", "", "5 tests collected"}
	run := []string{"c.py", "a.py"}
	skip := []string{"b.py"}
	for _, c := range []struct {
		name      string
		selection runner.Selection
		want      string
	}{
		{"the list's order", runner.Selection{Run: run, Skip: skip, RunUnknown: true}, "a.py new.py c.py"},
		{
			"the plan's order",
			runner.Selection{Run: run, Skip: skip, RunUnknown: true, Reorder: true},
			"c.py a.py new.py",
		},
		{"a later shard", runner.Selection{Run: run, Skip: skip}, "a.py c.py"},
		{"as many tests as passed", runner.Selection{Skip: skip, PassedTests: map[string]int{"b.py": 2}}, ""},
		{"more tests than passed", runner.Selection{Skip: skip, PassedTests: map[string]int{"b.py": 1}}, "b.py"},
	} {
		got, err := runner.Include(Runner, project.Process, c.selection, lines)
		if strings.Join(got, " ") != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestOffered(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"a.py": "", "b.py": ""})
	selection := runner.Selection{Files: map[string]bool{"a.py": false, "b.py": true}}
	got := runner.Offered(Runner, project.Process, selection, []string{"a.py::test"})
	if !maps.Equal(got, map[string]bool{"a.py": true, "b.py": false}) {
		t.Errorf("got %v", got)
	}
}

func TestAnEmptyInputIsNoEmptySelection(t *testing.T) {
	project := runnertest.NewProject(t, nil)
	for _, lines := range [][]string{nil, {"no tests ran in 0.01s", "gone.py::test"}} {
		_, err := runner.Include(Runner, project.Process, runner.Selection{RunUnknown: true}, lines)
		if !errors.Is(err, runner.ErrNoCandidates) {
			t.Errorf("%q: got %v", lines, err)
		}
	}
}

func TestNoCandidateIsDroppedInSilence(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"test_a.py": ""})
	selection := runner.Selection{Skip: []string{"test_a.py"}, RunUnknown: true}

	broken := []string{"test_a.py:1: in <module>", "ERROR test_a.py - ImportError: a::b"}
	items, err := runner.Include(Runner, project.Process, selection, broken)
	if err != nil || !slices.Equal(items, []string{"test_a.py"}) {
		t.Errorf("got %q and %v", items, err)
	}

	misplaced := []string{"test_a.py::test", "elsewhere/test_b.py::test"}
	if items, err := runner.Include(Runner, project.Process, selection, misplaced); err == nil {
		t.Errorf("got %q", items)
	}
}

func TestThePluginGoesAfterTheUsersPythonPath(t *testing.T) {
	project := runnertest.NewProject(t, nil)
	project.Variables = []string{"PYTHONPATH=own"}
	session := project.Prepare(Runner, runner.Selection{RunUnknown: true}, "uv", "run", "pytest", "--", "a.py")

	want := []string{"uv", "run", "pytest", "-p", "cisave_pytest", "--", "a.py"}
	if !slices.Equal(session.Commands[0], want) || !strings.HasPrefix(session.Getenv("PYTHONPATH"), "own:/") {
		t.Errorf("got %q with %q", session.Commands, session.Variables)
	}
}
