//go:build unix

package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history/status"
)

func (j ciJob) summary() status.Summary {
	j.t.Helper()
	return clitest.Decode[statusReport](j.t, j.do("status", "--format=json").Stdout).Suites[0]
}

func TestStatusClaimsNothingThatGosCacheMayHaveSaved(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	p.command = []string{"go", "test", "./..."}
	j := onTopic(t, p, "abu")
	j.set("a", 2)
	j.do("run", append([]string{"--suite=unit", "--"}, j.command...)...)
	if summary := j.summary(); summary.Unpriced != 1 || summary.SavedSeconds > 0 {
		t.Errorf("got %+v", summary)
	}
}

func TestAnObservationClaimsNoFileOfAGoPackageThatWouldRun(t *testing.T) {
	t.Parallel()
	p := jsonGoProject(t)
	p.files["b/skip_test.go"] = "package b\nimport \"testing\"\nfunc TestSkip(t *testing.T) { t.Skip() }"
	p.files["b/slow_test.go"] = "package b\nimport (\"testing\"; \"time\")\n" +
		"func TestSlow(t *testing.T) { time.Sleep(50 * time.Millisecond) }"
	j := onTopic(t, p, "abu")
	j.set("a", 2)
	j.run("abu", true, []string{"--observe"})
	if summary := j.summary(); summary.Misses.Checked > 1 || summary.WouldSaveSeconds != 0 {
		t.Errorf("got %+v", summary)
	}
}

func TestAFixtureThatTestsShareIsInNoTestsTime(t *testing.T) {
	unlessSlow(t, "pytest")
	p := pytestProject(t)
	p.files["conftest.py"] = `import time, pytest
@pytest.fixture(scope="session", autouse=True)
def database(): time.sleep(3)
`
	for _, test := range onTopic(t, p, "abu").lastRecord().Details.Tests {
		if test.Seconds >= 3 {
			t.Errorf("got %+v", test)
		}
	}
}

func TestDoctorNamesWhatKeepsARealRunnerFromSaving(t *testing.T) {
	unrecognised := files{}
	for i := range 19 {
		unrecognised[fmt.Sprintf("check_%d.py", i)] = "def test(): pass"
	}
	for want, c := range map[string]struct {
		files files
		extra []string
	}{
		"its command runs whole": {nil, []string{"--cov=.", "--cov-fail-under=1"}},
		"20 of 22 tests":         {unrecognised, nil},
		"97 of 99 tests": {files{"test_big.py": "import pytest\ndef test_skips(): pytest.skip()\n" +
			"@pytest.mark.parametrize('n', range(95))\ndef test_many(n): pass"}, nil},
	} {
		t.Run(want, func(t *testing.T) {
			unlessSlow(t, "pytest")
			p := pytestProject(t)
			p.files[".gitignore"] += ".coverage\n"
			maps.Copy(p.files, c.files)
			j := onTopic(t, p, "abu", c.extra...)
			j.set("a", 2)
			j.do("run", slices.Concat([]string{"--suite=unit", "--"}, j.command, c.extra)...)
			if got := j.do("doctor", "--suite=unit").Stdout; !strings.Contains(got, want) {
				t.Error(got)
			}
		})
	}
}
