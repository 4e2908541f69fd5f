package runner_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

// shellRunner takes any command for its own, and narrows it with a function.
type shellRunner struct {
	runner.Runner
	narrow func(*runner.Session) error
}

func narrowingWith(narrow func(*runner.Session) error) runner.Runner {
	return shellRunner{Runner: runner.Unknown, narrow: narrow}
}

func (shellRunner) Match([]string) int { return 1 }

func (r shellRunner) Narrow(_ context.Context, session *runner.Session) error {
	return r.narrow(session)
}

var withoutB = runner.Selection{Run: []string{"a"}, Skip: []string{"b"}, RunUnknown: true}

func TestCommandPattern(t *testing.T) {
	pattern := runner.NewCommandPattern(`(?:PROGRAM(with) )?PROGRAM(a|b) test`)
	for _, c := range []struct {
		command []string
		want    int
	}{
		{command: []string{"a", "test", "-v"}, want: 2},
		{command: []string{"/bin/with", `C:\my tools\b.exe`, "test"}, want: 3},
		{command: []string{"a", "tests"}, want: 0},
		{command: []string{"a test"}, want: 0},
		{command: []string{"other", "a", "test"}, want: 0},
		{command: nil, want: 0},
	} {
		if got := pattern.Match(c.command); got != c.want {
			t.Errorf("%q: got %d words, want %d", c.command, got, c.want)
		}
	}
}

func TestFromRootFollowsLinksToTheRepositoryButNoneInIt(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"real/a.txt": ""})
	outside := t.TempDir() + "/link"
	testenv.Check(t, os.Symlink(project.Root, outside))
	testenv.Check(t, os.Symlink("real", project.Path("alias")))
	project.Dir = project.Path("real")

	for file, want := range map[string]string{
		"a.txt":                  "real/a.txt",
		"../alias/a.txt":         "alias/a.txt",
		outside + "/alias/a.txt": "alias/a.txt",
	} {
		if got := project.FromRoot(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestAnUnknownCommandRunsWholeEvenInAnEmptyShard(t *testing.T) {
	project := runnertest.NewProject(t, nil)
	session := project.Prepare(runner.Unknown, runner.Selection{Skip: []string{"a"}}, "sh", "-c", "echo ran; exit 3")
	outcome, output := project.Run(session)
	if outcome.Code != 3 || output != "ran\n" || session.LeavesOut {
		t.Errorf("exited with %d after %q, and LeavesOut is %v", outcome.Code, output, session.LeavesOut)
	}
	if session.WhyWhole != "cisave does not know this runner" {
		t.Errorf("the reason is %q", session.WhyWhole)
	}
}

func TestASkippedBuildRunsNothing(t *testing.T) {
	project := runnertest.NewProject(t, nil)
	outcome, _ := project.Run(project.Prepare(runner.Unknown, runner.Selection{SkipBuild: true}, "false"))
	if outcome.Code != 0 {
		t.Errorf("exited with %d", outcome.Code)
	}
}

func TestAnErrorUndoesWhatNarrowHasDone(t *testing.T) {
	var written string
	r := narrowingWith(func(session *runner.Session) error {
		written = testenv.Must(session.WriteFile("plugin", nil))(t)
		session.InsertArgs("added")
		return runner.CannotNarrow("a reason")
	})
	project := runnertest.NewProject(t, nil)
	session := project.Prepare(r, withoutB, "echo", "own")

	if _, output := project.Run(session); output != "own\n" || session.WhyWhole != "a reason" || session.LeavesOut {
		t.Errorf("printed %q; WhyWhole is %q and LeavesOut %v", output, session.WhyWhole, session.LeavesOut)
	}
	if _, err := os.Stat(written); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the temporary file is still there: %v", err)
	}
}

func TestRerunPlainRunsTheUsersCommandOnce(t *testing.T) {
	r := narrowingWith(func(session *runner.Session) error {
		session.InsertArgs("added")
		session.Finish = func(int) (int, error) {
			session.RerunPlain("a reason")
			return 1, nil
		}
		return nil
	})
	project := runnertest.NewProject(t, nil)
	session := project.Prepare(r, withoutB, "echo", "own")

	outcome, output := project.Run(session)
	if outcome.Code != 0 || output != "added own\nown\n" || session.WhyWhole != "a reason" {
		t.Errorf("exited with %d after %q, and WhyWhole is %q", outcome.Code, output, session.WhyWhole)
	}
}

func TestAllCommandsRunAndTheFirstFailureCounts(t *testing.T) {
	r := narrowingWith(func(session *runner.Session) error {
		session.Commands = [][]string{{"true"}, {"sh", "-c", "exit 4"}, {"sh", "-c", "exit 5"}, {"echo", "last"}}
		return nil
	})
	project := runnertest.NewProject(t, nil)
	outcome, output := project.Run(project.Prepare(r, withoutB, "any"))
	if outcome.Code != 4 || output != "last\n" {
		t.Errorf("exited with %d after %q", outcome.Code, output)
	}
}

func TestOnlyTheReportsOfThisRunAreRead(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{
		"old.xml":  `<testsuite><testcase name="old"/></testsuite>`,
		"template": `<testsuite><testcase name="new"/></testsuite>`,
	})
	command := []string{"cp", "template", "new.xml"}
	session := runner.Prepare(t.Context(), runner.Unknown, command, withoutB, project.Process, []string{"*.xml"})
	defer session.Close()

	outcome, _ := project.Run(session)
	if tests := outcome.Report.Tests; len(tests) != 1 || tests[0].ID != "new" || outcome.ReadError != nil {
		t.Errorf("got %+v and %v", tests, outcome.ReadError)
	}
}

func TestRunUnguardedKeepsWhatOnlyOtherShardsWouldRun(t *testing.T) {
	selection := runner.Selection{Run: []string{"a"}, Skip: []string{"b", "c"}, Unguarded: []string{"b"}}
	session := runnertest.NewProject(t, nil).Prepare(runner.Unknown, selection, "any")
	session.RunUnguarded()

	runs := session.Selection().Runs()
	if !runs("a") || !runs("b") || runs("c") || !runs("unknown") {
		t.Errorf("got %+v", session.Selection())
	}
	if !slices.Equal(selection.Skip, []string{"b", "c"}) {
		t.Errorf("the caller's list has become %q", selection.Skip)
	}
}
