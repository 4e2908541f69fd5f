//go:build linux

package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/insight"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	taxModule = "RATE = %d\n\ndef tax(price):\n    return price * RATE\n\ndef label():\n    return %q\n"
	taxTests  = `import pytest
import tax

@pytest.mark.parametrize("price", [1, 2])
def test_tax(price):
    assert tax.tax(price) > 0

def test_label():
    assert tax.label()
`
	dataTests = "def test_rates():\n    assert open('rates.txt').read()\n"
)

func taxCode(rate int, label string) files {
	return files{"tax.py": fmt.Sprintf(taxModule, rate, label)}
}

// newTaxOffice returns a small pytest project with one commit, and its command.
func newTaxOffice(t *testing.T) (sandbox, []string) {
	command := []string{"--", testenv.PythonPath(t), "-B", "-m", "pytest", "-p", "no:cacheprovider"}
	t.Parallel()
	s := newSandbox(t, gittest.New(t)).with("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	start := files{
		".cisave.toml": jobtest.NoAudits, "README.md": "Taxes\n", "pytest.ini": "[pytest]\n", "rates.txt": "1\n",
		"test_tax.py": taxTests, "test_data.py": dataTests,
	}
	maps.Copy(start, taxCode(1, "a"))
	s.Commit("Start", start)
	return s, command
}

func (s sandbox) estimate(args ...string) insight.Estimate {
	s.t.Helper()
	return clitest.Decode[insight.Estimate](s.t, s.do("try", append([]string{"--format=json"}, args...)...).Stdout)
}

func expectTexts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestTryEstimatesEachCommit(t *testing.T) {
	s, command := newTaxOffice(t)
	s.Commit("Prose", jobtest.Docs)
	s.Commit("Function", taxCode(1, "b"))
	s.Commit("Constant", taxCode(2, "b"))
	s.Commit("Data", files{"rates.txt": "2\n"})
	s.Commit("Test", files{"test_data.py": dataTests + "def test_more(): pass\n"})
	s.Commit("Move", files{"test_tax.py": gittest.Deleted, "test_taxes.py": taxTests})
	s.Commit("Settings", files{"pytest.ini": "[pytest]\naddopts = -q\n"})
	s.Commit("Helper", files{"helper.py": "A = 1\n"})
	s.Commit("No helper", files{"helper.py": gittest.Deleted})
	s.Commit("Marked [ci full]", files{"README.md": "Marked\n"})
	s.Git("checkout", "-qb", "topic")
	s.Commit("Side", taxCode(2, "c"))
	s.Git("checkout", "-q", "main")
	s.Merge("topic")

	estimate := s.estimate(command...)
	var got []string
	for _, commit := range slices.Backward(estimate.Commits) {
		got = append(got, fmt.Sprint(commit.Subject, ": ", commit.Action, " ", commit.Tests))
	}
	want := []string{
		"Prose: skip 0", "Function: partial 1", "Constant: partial 2", "Data: partial 1", "Test: partial 1",
		"Move: partial 3", "Settings: run 5", "Helper: partial 0", "No helper: run 5", "Marked [ci full]: run 5",
		"Merge: partial 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q,\nwant %q", got, want)
	}
	if merge := estimate.Commits[0]; len(merge.Chain) == 0 || merge.Chain[0].Path != "tax.py" {
		t.Errorf("the merge's chain is %v", merge.Chain)
	}
	skipped := estimate.Commits[len(estimate.Commits)-1]
	if full := estimate.Commits[1]; skipped.Cost <= 0 || full.Cost <= 1+skipped.Cost || estimate.Unknown != 1 {
		t.Errorf("a skip costs %v and a full run %v, with %d unknown", skipped.Cost, full.Cost, estimate.Unknown)
	}
	if status := s.Git("status", "--porcelain"); status != "" {
		t.Errorf("the checkout has changed: %s", status)
	}

	again := s.do("try", append([]string{"--reuse", "--commits=2"}, command...)...)
	expectTexts(t, again.Stdout, "An estimate for the last 2 commits", "0 skipped, 1 narrowed, 1 full")
	if again.Stderr != "" {
		t.Errorf("the command ran again: %s", again.Stderr)
	}

	// A partial clone lacks old versions.
	s.RemoveObject("HEAD^:tax.py")
	if lacking := s.estimate(append([]string{"--reuse", "--commits=1"}, command...)...); lacking.Unknown != 1 {
		t.Errorf("without the parent's file, got %+v", lacking)
	}
}

func TestTryCountsTheSkipsOfAWatchedCommand(t *testing.T) {
	s := newSandbox(t, gittest.New(t))
	command := []string{"--", "cat", "main.c", "USAGE.md"}
	s.Commit("Start", files{".cisave.toml": jobtest.NoAudits, "main.c": "1", "USAGE.md": "1", "README.md": "1"})
	expectTexts(t, s.do("try", command...).Stdout, "no commit here has a parent")

	for _, file := range []string{"main.c", "USAGE.md", "README.md"} {
		s.Commit(file, files{file: "2"})
	}
	// The files differ from the stored trace, so the command runs.
	result := s.do("try", append([]string{"--reuse"}, command...)...)
	expectTexts(t, result.Stdout, "1 skipped, 0 narrowed, 2 full", "watched and not traced", "USAGE.md: 33%")
	expectTexts(t, result.Stderr, "22")
	expectTexts(t, s.do("explain", "USAGE.md").Stdout, "the command opens it")
	expectTexts(t, s.do("explain", "README.md").Stdout, "not seen to open it")

	shallow := newSandbox(t, s.Clone("--depth=2"))
	if estimate := shallow.estimate(command...); !estimate.CutShort || estimate.Skipped != 1 || estimate.Full != 0 {
		t.Errorf("in a shallow clone, got %+v", estimate)
	}
}

func TestTryAndExplainWithoutATrace(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	s.expectError(7, "failed with status 7", "try", "--", "sh", "-c", "exit 7")
	s.expectError(int(exitNotFound), "no-such-program", "try", "--", "no-such-program")
	s.expectError(cli.ExitFailed, `"README.md" changed while it ran`, "try", "--", "sh", "-c", "echo >> README.md")
	s.expectError(cli.ExitFailed, "no run has left a trace", "explain", "README.md")
	expectTexts(t, s.do("doctor").Stdout, `left no trace: "README.md" changed while it ran`)
}

func TestExplainAgreesWithRun(t *testing.T) {
	s, command := newTaxOffice(t)
	s.do("try", command...)
	s.do("try", "--", "true")
	s.Git("checkout", "-qb", "topic")
	expectTexts(t, s.do("explain", "rates.txt").Stdout, "unchanged", "used by 1 of 4", "test_data.py::test_rates")
	expectTexts(t, s.do("explain", "tax.py").Stdout, "used by 3 of 4", "or, with --suite: true\n")

	s.Write(taxCode(2, "a"))
	s.Write(files{"test_data.py": dataTests + "def test_new(): pass\n", "requirements.txt": "pytest\n"})
	expectTexts(t, s.do("explain", "test_tax.py::test_tax[1]").Stdout,
		"test_tax.py::test_tax[1/2] and 1 more: runs",
		"tax.py:1       the variable RATE changed",
		"tax.py:3       the function tax mentions that",
		"that reaches test_tax[1/2]",
		"If that changes what is installed",
	)
	expectTexts(t, s.do("explain", "test_tax.py::test_label").Stdout, "left out", "2 functions and 2 files")
	expectTexts(t, s.do("explain", "tax.py").Stdout, "line 1: RATE changed", "reaches 2 of 4")
	expectTexts(t, s.do("explain", "--branch=main", "test_tax.py::test_label").Stdout,
		"runs, although the change does not reach it", "guard protected")
	s.expectError(cli.ExitFailed, `no test "test_typo"`, "explain", "test_tax.py::test_typo")
	s.expectError(cli.ExitFailed, `has a file "typo.py"`, "explain", "typo.py")
	s.expectError(cli.ExitFailed, `"typo" has no trace`, "explain", "--suite=typo", "tax.py")

	foreseen := 0
	for _, file := range []string{"test_tax.py", "test_data.py"} {
		explanation := clitest.Decode[insight.Explanation](t, s.do("explain", "--format=json", file).Stdout)
		for _, group := range explanation.Tests {
			if group.Runs && explanation.Action == infer.Partial {
				foreseen += len(group.Tests)
			}
		}
	}
	expectTexts(t, s.do("run", command...).Stdout, fmt.Sprintf(" %d passed", foreseen))
}

func TestTryAndDoctorNameTheSameObstacles(t *testing.T) {
	s, command := newTaxOffice(t)
	s.Commit("Obstacles", files{
		"conftest.py": "def pytest_configure():\n    open('site.txt').read()\n",
		"site.txt":    "1\n",
		"test_slow.py": `import subprocess, time, pytest, tax
def test_process():
    subprocess.run(["sleep", "0.4"])
def test_skipped():
    time.sleep(0.4)
    pytest.skip()
def test_slow():
    time.sleep(0.4)
    tax.label()
`,
	})
	for _, label := range []string{"b", "c", "d", "e"} {
		s.Commit("Label", taxCode(1, label))
	}

	examples := map[insight.ObstacleKind]string{}
	obstacles := s.estimate(command...).Obstacles
	advice := s.do("doctor").Stdout
	for _, obstacle := range obstacles {
		examples[obstacle.Kind] = strings.Join(obstacle.Examples, "\n")
		expectTexts(t, advice, obstacle.Problem, obstacle.Examples[0], obstacle.Remedy)
	}
	expectTexts(t, examples[insight.CostlyFiles], "tax.py", "in 4 commits")
	expectTexts(t, examples[insight.SlowTests], "test_slow.py::test_slow")
	expectTexts(t, examples[insight.UnprovenTests], "test_slow.py::test_skipped")
	expectTexts(t, examples[insight.OutsideTests], "test_slow.py::test_process")
	expectTexts(t, examples[insight.SharedFiles], "site.txt")
	// The one other finding is that main is the default branch.
	if findings := strings.Count("\n"+advice, "\n- "); findings != len(obstacles)+1 {
		t.Errorf("doctor has other advice:\n%s", advice)
	}
}
