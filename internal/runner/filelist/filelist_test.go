package filelist

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestArgumentsCannotBeMisread(t *testing.T) {
	process := runner.Process{Root: "/repo", Dir: "/repo"}
	got := Arguments(process, []string{"a b.py", "-x.py", "@list.py", "two\nlines.py"})
	want := []string{"a b.py", "./-x.py", "./@list.py"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRead(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"api/tests/a.py": ""})
	project.Dir = project.Path("api")
	for line, want := range map[string]runner.Candidate{
		"tests/a.py":                    {Argument: "tests/a.py", Unit: "api/tests/a.py"},
		"tests/a.py::test[x::y z]":      {Argument: "tests/a.py", Unit: "api/tests/a.py"},
		"ERROR tests/a.py - ValueError": {Argument: "tests/a.py"},
		"ERROR in something else":       {},
		"tests/gone.py":                 {},
		"tests":                         {},
	} {
		if got := Read(project.Process, []string{line})[0]; got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}
