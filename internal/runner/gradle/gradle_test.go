package gradle

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{
		"gradle test":         1,
		`.\gradlew.bat check`: 1,
		"gradle-profiler":     0,
	})
}

func TestExclusionsMatchNestedClassesToo(t *testing.T) {
	got := Runner.Exclusions(runner.Process{}, []string{"shop/ATest"})
	want := []string{"shop/ATest.class", "shop/ATest$*.class"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Without that script, a full run shares its cached results with builds that run without cisave.
func TestTheNarrowingScriptIsAddedOnlyToLeaveClassesOut(t *testing.T) {
	project := runnertest.NewProject(t, nil)
	isNarrowingScript := func(word string) bool { return filepath.Base(word) == "cisave-narrow.gradle" }
	for _, skip := range [][]string{nil, {"shop/ATest"}} {
		session := project.Prepare(Runner, runner.Selection{Skip: skip, RunUnknown: true}, "gradle", "test")
		if slices.ContainsFunc(session.Commands[0], isNarrowingScript) != (skip != nil) {
			t.Errorf("to leave out %q, the command is %q", skip, session.Commands[0])
		}
	}
}

func TestAnEmptyShardDoesNotStartGradle(t *testing.T) {
	selection := runner.Selection{Skip: []string{"shop/ATest"}}
	session := runnertest.NewProject(t, nil).Prepare(Runner, selection, "gradle", "test")
	if len(session.Commands) > 0 {
		t.Errorf("got %q", session.Commands)
	}
}
