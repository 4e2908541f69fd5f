//go:build unix

package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/culprit"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// checkValue fails if the file "value" says that it is broken.
var checkValue = []string{"sh", "-c", "! grep -q broken value"}

// newHistory commits each change after a first commit, which is tagged "base". It returns the IDs of the changes.
func newHistory(t *testing.T, first files, changes ...files) (sandbox, []string) {
	repo := gittest.New(t)
	repo.Commit("Start", first)
	repo.Git("tag", "base")
	var commits []string
	for i, change := range changes {
		commits = append(commits, repo.Commit(fmt.Sprint("Change ", i), change))
	}
	return newSandbox(t, repo), commits
}

func value(text string) files { return files{"value": text} }

// state describes all that a search must leave as it was.
func (s sandbox) state() string {
	return strings.Join([]string{
		s.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
		s.Git("status", "--porcelain", "--untracked-files=all"),
		s.Git("ls-files", "-v", "--stage"),
		s.Git("diff"),
	}, "\n")
}

func (s sandbox) findCulprit(command []string, flags ...string) culprit.Result {
	s.t.Helper()
	before := s.state()
	printed := s.do("culprit", slices.Concat(flags, []string{"--format=json", "--"}, command)...)
	if after := s.state(); after != before {
		s.t.Errorf("the checkout went from\n%s\nto\n%s", before, after)
	}
	return clitest.Decode[culprit.Result](s.t, printed.Stdout)
}

func expectCulprit(t *testing.T, got culprit.Result, commit string) {
	t.Helper()
	if got.Commit == nil || *got.Commit != commit || got.Flaky {
		t.Errorf("got %+v, want %s", got, commit)
	}
}

func expectVerdict(t *testing.T, got culprit.Result, verdict culprit.Verdict) {
	t.Helper()
	if got.Verdict != verdict || got.Commit != nil || got.Flaky != (verdict == culprit.Flaky) {
		t.Errorf("got %+v, want %s", got, verdict)
	}
}

func TestCulpritGivesEachVerdict(t *testing.T) {
	t.Parallel()
	s, commits := newHistory(t, value("0"), value("1"), value("broken"), value("broken still"), files{"other": "x"})
	expectCulprit(t, s.findCulprit(checkValue, "--base=base"), commits[1])
	expectVerdict(t, s.findCulprit(checkValue, "--base=HEAD~2"), culprit.Before)
	s.expectError(1, "there is no commit to search from", "culprit", "--", "false")

	failsOnce := fmt.Sprintf("! mkdir %q", filepath.Join(t.TempDir(), "failed"))
	expectVerdict(t, s.findCulprit([]string{"sh", "-c", failsOnce}, "--base=base"), culprit.Flaky)

	got := s.findCulprit(checkValue, "--base=base", "--setup=! grep -qx broken value")
	expectVerdict(t, got, culprit.Several)
	if !slices.Equal(got.Candidates, commits[1:3]) {
		t.Errorf("the candidates are %v", got.Candidates)
	}

	s.Commit("Mend", value("2"))
	s.Write(value("broken again"))
	expectVerdict(t, s.findCulprit(checkValue, "--base=base"), culprit.Uncommitted)
}

func TestCulpritLooksIntoAMerge(t *testing.T) {
	t.Parallel()
	s, _ := newHistory(t, value("0"), files{"other": "x"})
	s.Git("checkout", "-qb", "topic", "base")
	s.Commit("Prepare", value("1"))
	broken := s.Commit("Break", value("broken"))
	s.Commit("Go on", files{"more": "x"})
	s.Git("checkout", "-q", "main")
	merge := s.Merge("topic")
	expectCulprit(t, s.findCulprit(checkValue, "--base=base"), broken)
	// Neither side has both files.
	expectCulprit(t, s.findCulprit([]string{"sh", "-c", "! cat other more"}, "--base=base"), merge)
}

func TestCulpritSetsUpEachCommitAndKeepsTheUsersFiles(t *testing.T) {
	t.Parallel()
	first := files{"value": "0", "notes": "old", "secret": "old", "folder": "a file", "hidden": "0", "gone": "0"}
	s, commits := newHistory(t, first, value("broken"))
	s.Git("rm", "-q", "notes", "secret", "folder")
	s.Commit("Tidy", files{".gitignore": "built\nsecret\n", "folder/file": "0", "value": "broken at the tip"})

	// The untracked files are in the way of the first commits' tracked ones.
	own := files{"notes": "mine", "secret": "mine", "folder/mine": "mine", "hidden": "mine", "staged": "mine"}
	s.Write(own)
	s.Git("add", "staged")
	s.Git("update-index", "--assume-unchanged", "hidden")
	testenv.Check(t, os.Remove(filepath.Join(s.Dir, "gone")))

	untidy := []string{"sh", "-c", "echo x > report; echo x >> hidden; ! grep -q broken built"}
	expectCulprit(t, s.findCulprit(untidy, "--base=base", "--setup=cp value built"), commits[0])
	own["built"] = "broken at the tip"
	for name, want := range own {
		if got := readFile(t, filepath.Join(s.Dir, name)); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestCulpritPutsTheCheckoutBackWhenItIsStopped(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		s, _ := newHistory(t, files{"value": "0", "edited": "0"}, value("broken"))
		s.Write(files{"edited": "mine"})
		before := s.state()
		waiting := filepath.Join(t.TempDir(), "waiting")
		script := fmt.Sprintf("if grep -q broken value; then exit 1; fi; touch %q; sleep 600", waiting)
		process := s.process(noSetUp, "culprit", "--base=base", "--", "sh", "-c", script)
		testenv.Check(t, process.Start())
		await(t, "the run of the base", func() bool {
			_, err := os.Stat(waiting)
			return err == nil
		})

		testenv.Check(t, process.Process.Signal(signal))
		if process.Wait() == nil {
			t.Errorf("after %v, the search succeeded", signal)
		}
		await(t, "the end of the visit", func() bool {
			_, err := os.Stat(filepath.Join(s.Dir, ".git", "cisave-visit"))
			return err != nil
		})
		if after := s.state(); after != before {
			t.Errorf("after %v, the checkout went from\n%s\nto\n%s", signal, before, after)
		}
	}
}

func TestCulpritFollowsPytestsTests(t *testing.T) {
	t.Parallel()
	pytest := []string{testenv.PythonPath(t), "-m", "pytest", "-q"}
	first := files{
		".gitignore": "__pycache__\n.pytest_cache\n",
		"m.py":       "A = 1\nB = 1\nSEEN = []\n",
		"test_a.py":  "import m\ndef test_a(): assert m.A == 1\n",
		"test_b.py":  "import m\ndef test_b(): assert m.B == 1\ndef test_clean(): assert not m.SEEN\n",
	}
	breakA := files{"m.py": "A = 2\nB = 1\nSEEN = []\n"}
	docs := files{"README.md": "x"}

	t.Run("two breakages", func(t *testing.T) {
		s, commits := newHistory(t, first, breakA, docs, files{"m.py": "A = 2\nB = 2\nSEEN = []\n"})
		got := s.findCulprit(pytest, "--base=base")
		expectCulprit(t, got, commits[0])
		if len(got.Others) != 1 || *got.Others[0].Commit != commits[2] {
			t.Errorf("the others are %+v", got.Others)
		}
	})
	t.Run("an older breakage beside one of many tests", func(t *testing.T) {
		const many = "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_%d(n): assert False\n"
		slow := files{"test_a.py": "import time\ndef test_a(): time.sleep(0.2); assert False\n"}
		s, commits := newHistory(t, first, docs, slow, files{"test_b.py": fmt.Sprintf(many+many, 1, 2)})
		got := s.findCulprit(pytest, "--base=base")
		expectCulprit(t, got, commits[1])
		if len(got.Others) != 1 || len(got.Others[0].Tests) != 3 {
			t.Errorf("the others are %+v", got.Others)
		}
	})
	t.Run("a test that was renamed after it broke", func(t *testing.T) {
		s, commits := newHistory(t, first, breakA, docs)
		s.Git("mv", "test_a.py", "test_c.py")
		s.Commit("Rename", nil)
		expectCulprit(t, s.findCulprit(pytest, "--base=base"), commits[0])
	})
	t.Run("a new test that fails", func(t *testing.T) {
		s, commits := newHistory(t, first, files{"test_new.py": "def test_new(): assert False\n"}, docs)
		expectCulprit(t, s.findCulprit(pytest, "--base=base"), commits[0])
	})
	t.Run("a test that fails only after another", func(t *testing.T) {
		s, commits := newHistory(t, first, files{"test_a.py": "import m\ndef test_a(): m.SEEN.append(1)\n"}, docs)
		expectCulprit(t, s.findCulprit(pytest, "--base=base"), commits[0])
	})
	t.Run("code that cannot be imported", func(t *testing.T) {
		s, commits := newHistory(t, first, docs, files{"m.py": "("}, files{"NEWS": "x"})
		expectCulprit(t, s.findCulprit(pytest, "--base=base"), commits[1])
	})
}

func TestCulpritRunsOnlyTheFailingTestsOfRealRunners(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) project{
		"go": goProject, "pytest": pytestProject, "jest": jestProject, "rspec": rspecProject, "maven": mavenProject,
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := newProject(t)
			s := newTestedProject(t, p, "abu")
			var commits []string
			for _, change := range []struct {
				letter string
				value  int
			}{{"b", 2}, {"a", 9}, {"b", 3}, {"b", 4}} {
				s.setValue(change.letter, change.value)
				commits = append(commits, s.Git("rev-parse", "HEAD"))
			}
			if s.runCommand([]string{"--suite=unit"}).Code == 0 {
				t.Fatal("the broken commit passed")
			}

			s.takeRan()
			expectCulprit(t, s.findCulprit(p.command, "--suite=unit"), commits[1])
			// The trace points at the culprit. So the tip runs once, and the culprit and its parent twice.
			if ran := s.takeRan(); strings.Count(ran, "a") != 5 || strings.Contains(ran, "b") {
				t.Errorf("the tests %q ran", ran)
			}
		})
	}
}
