//go:build unix

package ci

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
)

func TestAnUnusualProjectPassesAndIsNarrowed(t *testing.T) {
	const refusesJSON = "RSpec.configure { |c| c.before { raise if defined?(JSON) } }"
	const patchesJoin = `import pytest
from unittest import mock
@pytest.fixture(scope="module", autouse=True)
def patched():
    with mock.patch("os.path.join"): yield
def test_one(): pass
def test_two(): pass
`
	for name, c := range map[string]struct {
		project func(*testing.T) project
		files   files
		extra   []string
	}{
		"pytest with its settings elsewhere": {
			pytestProject, files{"ci/pytest.ini": "[pytest]\npython_files = test_*.py check_*.py"},
			[]string{"-c", "ci/pytest.ini", "."},
		},
		"pytest with a patched library": {pytestProject, files{"check_patch.py": patchesJoin}, nil},
		"rspec with a class named Coverage": {
			rspecProject, files{".rspec": "--require policy", "lib/policy.rb": "class Coverage; end"}, nil,
		},
		"rspec without json": {
			rspecProject, files{".rspec": "--require pure", "lib/pure.rb": refusesJSON}, nil,
		},
		"go with a name filter": {goProject, nil, []string{"-skip=TestFlaky"}},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			maps.Copy(p.files, c.files)
			s := newTestedProject(t, p, "abu", c.extra...)
			s.setValue("a", 2)
			s.expectPass("au", nil, c.extra...)
		})
	}
}

func TestCoverageDoesNotMeasureThePlugIn(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	p := pytestProject(t)
	p.files[".gitignore"] += ".coverage\n"
	s := newTestedProject(t, p, "abu", "--cov", "--cov-fail-under=100")

	python := testenv.PythonPath(t)
	s.command = []string{python, "-B", "-m", "coverage", "run", "-m", "pytest"}
	s.expectPass("abu", []string{"--select=all"})
	if report := s.exec([]string{python, "-m", "coverage", "report"}); strings.Contains(report, "cisave") {
		t.Error(report)
	}
}

func TestAPytestThatCannotLoadThePlugInRunsWithoutIt(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	// pipx writes such scripts. -E makes Python ignore PYTHONPATH.
	script := "#!" + testenv.PythonPath(t) + " -EB\nimport sys, pytest\nsys.exit(pytest.console_main())"
	p := pytestProject(t)
	p.command = []string{filepath.Join(t.TempDir(), "pytest")}
	testenv.Check(t, os.WriteFile(p.command[0], []byte(script), 0o700))
	s := newTestedProject(t, p, "abu")
	s.setValue("a", 9)
	s.expectFailure("abu", nil)
}

func TestATestsOwnFlagDoesNotReachTheGoCompiler(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	for _, letter := range []string{"a", "b", "u"} {
		file := p.testFile(letter)
		p.files[file] = strings.Replace(p.files[file], `("os";`, `("flag"; "os";`, 1)
		p.files[file] += "\n" + `var _ = flag.Bool("update", false, "")`
	}
	s := newTestedProject(t, p, "abu", "-update")
	s.setValue("b", 2)
	s.Later = 48 * time.Hour
	// FreqSelect leaves out every test that has never failed, so b is only compiled.
	s.expectPass("u", []string{"--technique=freqselect"}, "-update")
}

func TestGoPrintsWhatItWouldWithoutCisave(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	p.files["a/more_test.go"] = "package a\nimport (\"fmt\"; \"testing\")\n" +
		`func TestNoisy(t *testing.T) { fmt.Println("verbose:", testing.Verbose()); t.Log("logged") }`
	s := newRunnerSandbox(t, p)
	times := regexp.MustCompile(`[0-9.]+s\b`)
	for _, flags := range [][]string{nil, {"-v"}, {"-cover"}} {
		command := slices.Concat(s.command, flags)
		got := s.do("run", slices.Concat([]string{"--select=all", "--"}, command)...).Stdout
		if want := s.exec(command); times.ReplaceAllString(got, "") != times.ReplaceAllString(want, "") {
			t.Errorf("%v: cisave printed\n%s\nand go alone\n%s", flags, got, want)
		}
	}
}

func TestARunThatPytestResumesIsNotFull(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	s := newRunnerSandbox(t, pytestProject(t))
	s.setValue("b", 9)
	s.expectFailure("abu", nil, "--stepwise")
	s.setValue("b", 2)
	s.expectPass("b", []string{"--select=all"}, "--sw-skip")
	if s.lastRecord().Action == infer.Run {
		t.Errorf("recorded %+v", s.lastRecord().Run)
	}
}
