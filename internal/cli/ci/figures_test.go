//go:build unix

package ci

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history/status"
)

// summary returns what `cisave status` says of the first suite.
func (s sandbox) summary() status.Summary {
	s.t.Helper()
	printed := s.do("status", "--format=json").Stdout
	return clitest.Decode[status.Report](s.t, printed).Suites[0]
}

func TestStatusClaimsNothingThatGosCacheMayHaveSaved(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	p.command = []string{"go", "test", "./..."}
	s := newTestedProject(t, p, "abu")
	s.setValue("a", 2)
	s.do("run", append([]string{"--suite=unit", "--"}, s.command...)...)
	if summary := s.summary(); summary.Unpriced != 1 || summary.SavedSeconds > 0 {
		t.Errorf("got %+v", summary)
	}
}

func TestAnObservationClaimsOnlyTheGoTestsThatWouldBeLeftOut(t *testing.T) {
	t.Parallel()
	p := jsonGoProject(t)
	p.files["a/slow_test.go"] = "package a\nimport (\"testing\"; \"time\")\n" +
		"func TestSlow(t *testing.T) { time.Sleep(Value * 500 * time.Millisecond) }"
	s := newTestedProject(t, p, "abu")
	s.setValue("a", 2)
	s.expectPass("abu", []string{"--observe"})
	if summary := s.summary(); summary.Misses.Checked > 1 || summary.WouldSaveSeconds >= 0.5 {
		t.Errorf("got %+v", summary)
	}
}

func TestAFixtureThatTestsShareIsInNoTestsTime(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	p := pytestProject(t)
	p.files["conftest.py"] = `import time, pytest
@pytest.fixture(scope="session", autouse=True)
def database(): time.sleep(3)
`
	for _, test := range newTestedProject(t, p, "abu").lastRecord().Details.Tests {
		if test.Seconds >= 3 {
			t.Errorf("got %+v", test)
		}
	}
}

func TestDoctorNamesWhatKeepsARealRunnerFromSaving(t *testing.T) {
	for want, c := range map[string]struct {
		runner  string
		project func(*testing.T) project
		extra   []string
	}{
		"its command runs whole":        {"pytest", pytestProject, []string{"--cov=.", "--cov-fail-under=1"}},
		"every test depends on 1 input": {"rspec", rspecProject, nil},
	} {
		t.Run(want, func(t *testing.T) {
			parallelUnlessShort(t, c.runner)
			p := c.project(t)
			p.files[".gitignore"] += ".coverage\n"
			s := newTestedProject(t, p, "abu", c.extra...)
			s.setValue("a", 2)
			s.do("run", slices.Concat([]string{"--suite=unit", "--"}, s.command, c.extra)...)
			if got := s.do("doctor", "--suite=unit").Stdout; !strings.Contains(got, want) {
				t.Error(got)
			}
		})
	}
}
