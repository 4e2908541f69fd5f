package lab

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/lab/faulttrial"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestFaultsFindsWhatSelectionMisses(t *testing.T) {
	// The test asks for the size of a file, in a way that no trace shows, and fails if an expression is true.
	const testSource = `package %s
import ("syscall"; "testing")
func TestIt(t *testing.T) { var file syscall.Stat_t; syscall.Stat("../a/testdata/x.txt", &file); if %s { t.Fail() } }
`
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		"go.mod":           "module m\n",
		"a/a.go":           "package a\nconst On = true\n",
		"a/a_test.go":      fmt.Sprintf(testSource, "a", "!On"),
		"a/testdata/x.txt": "word",
		"b/b_test.go":      fmt.Sprintf(testSource, "b", "file.Size != 4"),
	})

	result := lab.Run(t, "faults", "-C", repo.Dir, "--count=1", "--format=json",
		"--", "go", "test", "-count=1", "-vet=off", "./...")

	trials := clitest.Decode[[]faulttrial.Trial](t, result.Stdout)
	if source := trials[0]; !source.Narrowed || !source.SelectionFailed {
		t.Errorf("the fault in the source gives %+v, want it caught by a narrowed run", source)
	}
	if fixture := trials[1]; fixture.Kind != faults.Fixture || !fixture.Missed() {
		t.Errorf("the fault in the fixture gives %+v, want it missed", fixture)
	}
	if trials[2].Narrowed {
		t.Errorf("the third fault gives %+v, want a whole run", trials[2])
	}
	if result.Code != cli.ExitFailed {
		t.Errorf("the command gives %+v, want it to fail", result)
	}
	if changed := repo.Git("status", "--porcelain"); changed != "" {
		t.Errorf("the command left these changes behind:\n%s", changed)
	}
}

// newCalculator returns a pytest project in which each commit mends one function and adds its tests.
func newCalculator(t *testing.T) *gittest.Repo {
	t.Helper()
	const function = "def step(x):\n    if x > 100:\n        return 0\n    return x + %d\n"
	const tests = `import pytest
import part%d

@pytest.mark.parametrize("x", range(20))
def test_step(x):
    assert part%[1]d.step(x) == x + 2
`
	repo := gittest.New(t)
	start := gittest.Files{"pytest.ini": "[pytest]\n", "test_start.py": "def test_nothing(): pass\n"}
	for part := range 2 {
		start[fmt.Sprintf("part%d.py", part)] = fmt.Sprintf(function, 1)
	}
	repo.Commit("Start", start)
	for part := range 2 {
		repo.Commit("Fix the step", gittest.Files{
			fmt.Sprintf("part%d.py", part):      fmt.Sprintf(function, 2),
			fmt.Sprintf("test_part%d.py", part): fmt.Sprintf(tests, part),
		})
	}
	return repo
}

func TestRecordedFaultsAreReplayedAndLearntFrom(t *testing.T) {
	interpreter := testenv.PythonPath(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes traces")
	}
	repo := newCalculator(t)
	head := repo.Git("rev-parse", "HEAD")
	data := t.TempDir()
	record := []string{
		"faults", "-C", repo.Dir, "--out", data, "--project", "a/calculator", "--commits=2", "--count=1",
		"--", interpreter, "-B", "-m", "pytest", "-p", "no:cacheprovider",
	}
	lab.OK(t, record...)
	if repo.Git("rev-parse", "HEAD") != head || repo.Git("status", "--porcelain") != "" {
		t.Error("the checkout is not as it was")
	}
	recorded := contents(t, data)
	lab.OK(t, record...)
	if !maps.Equal(recorded, contents(t, data)) {
		t.Error("recording again changed the dataset")
	}

	out := t.TempDir()
	cut := labJSON[eval.Metrics](t, "eval", data, "--recall", "0.95", "--out", out).Faults.Cuts[0]
	if cut.UndoneFix.Faults != 2 || cut.UndoneFix.Missed != 0 || cut.Time.Value > 1 {
		t.Errorf("got %+v", cut)
	}
	if !strings.Contains(readFile(t, out, "report.html"), "seeded") {
		t.Error("the report does not say that faults were seeded")
	}

	mistyped := lab.Run(t, "train", data, "--only-traces", "--project", "!a/calculus", "--out", t.TempDir())
	if mistyped.Code == 0 || !strings.Contains(mistyped.Stderr, "calculus") {
		t.Errorf("a project that was to be held out was trained on: %+v", mistyped)
	}

	// So few faults calibrate nothing, and the model then cuts nothing.
	bundle := t.TempDir()
	lab.OK(t, "train", data, "--only-traces", "--out", bundle)
	own := labJSON[eval.Metrics](t, "eval", data, "--model", bundle, "--recall", "0.95", "--out", out)
	if own.Faults.Cuts[0].Time.Value != 1 || len(own.InSample) != 1 {
		t.Errorf("got %+v, with %v in sample", own.Faults.Cuts[0], own.InSample)
	}
}
