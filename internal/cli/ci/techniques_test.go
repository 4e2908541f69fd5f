//go:build unix

package ci

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

// newTimedShop returns the shop nine days after its base, with a change that reaches a quick test and a slow one.
// The test "other" is not reached, and failed once.
func newTimedShop(t *testing.T, configuration string) sandbox {
	t.Helper()
	const day = 24 * time.Hour
	const report = `<testsuite>
		<testcase classname="tests.test_slow" name="test" time="500"/>
		<testcase classname="tests.test_tax" name="test" time="1"/>
		<testcase classname="tests.test_other" name="test" time="1"/>
	</testsuite>`

	s := newTestedShop(t)
	s.Git("checkout", "-q", "main")
	s.Commit("Break", files{"NEWS": "x"}) // On the files that passed, the failure would be a flake.
	s.record("--status=failed", "--full", jobtest.JUnit(t, "test_other!"))

	s.Later = day // Herzig15 weighs how long the fix took.
	s.Commit("Slow", files{
		"tests/test_slow.py": "from shop import tax\ndef test(): pass\n",
		".cisave.toml":       configuration + "\n[guards]\noff = ['audit', 'old-base']\n",
	})
	s.record("--status=passed", "--full", testenv.WriteFile(t, "report.xml", report))

	s.Git("checkout", "-qB", "topic")
	s.Commit("Code", jobtest.Code)
	s.Later += 9 * day
	return s
}

func TestEveryTechniqueCanBeNamed(t *testing.T) {
	s := newTimedShop(t, "")
	wantRunning := map[infer.Technique]string{
		"cisave":               "tax other slow",
		"abdalkareem19":        "tax other slow",
		"freqselect":           "other",
		"assocfreqselect_prio": "other",
		"theoselect":           "other",
		"prio":                 "other slow tax",
		"hybridcisave":         "other slow tax",
		"herzig15":             "other slow tax",
	}
	for _, technique := range infer.Techniques() {
		plan := s.decide("--technique", string(technique))
		if plan.Doubt || len(plan.Tests) != 3 || plan.Reorder != technique.NamedStrategy().OnlyOrders() {
			t.Errorf("%s gives %+v", technique, plan)
		}
		if want, ok := wantRunning[technique]; ok && jobtest.Running(plan) != want {
			t.Errorf("%s runs %q: %q", technique, jobtest.Running(plan), plan.Reasons)
		}
	}

	s = newTimedShop(t, "technique = 'herzig15'\n[costs]\nengineers = 1\ndelay_hours = 2")
	if got := jobtest.Running(s.decide()); got != "other tax" {
		t.Errorf("Herzig15 runs %q", got)
	}
}

func TestCutsInAPipeline(t *testing.T) {
	s := newTimedShop(t, "time = '1m'")
	for flags, want := range map[string]string{
		"":                 "other tax",
		"--time=10m":       "other slow tax",
		"--percent=50":     "other tax",
		"--recall=1":       "other slow tax",
		"--select=all":     "other slow tax",
		"--technique=prio": "other slow tax",
	} {
		plan := s.decide(strings.Fields(flags)...)
		if got := sortWords(jobtest.Running(plan)); got != want {
			t.Errorf("%q runs %q: %q", flags, got, plan.Reasons)
		}
	}
	jobtest.ExpectPlan(t, s.decide(), infer.Partial, "cisave@60s leaves out 1 test files that could fail")

	// A run that was cut is no base, and guards come before any budget.
	planFile := newPlanFile(t)
	s.decide("--out", planFile)
	s.record("--status=passed", "--plan", planFile, jobtest.JUnit(t, "test_tax"))
	s.Commit("Test", files{"tests/test_slow.py": "from shop import tax\ndef test(): assert 1\n"})
	after := s.decide()
	jobtest.ExpectBase(t, after, s.Repo, "main")
	if got := jobtest.Running(after); got != "slow" {
		t.Errorf("it runs %q", got)
	}
	s.Commit("Dependency", files{"requirements.txt": "x"})
	jobtest.ExpectPlan(t, s.decide(), infer.Run, "build-files")
}

func TestWrongCutsAreUsageErrors(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	s.Write(files{".cisave.toml": "time = '1m'"})
	for flags, want := range map[string]string{
		"--percent=101":                       "--percent is 101",
		"--time=0":                            "--time must be above zero",
		"--time=soon":                         "no length of time",
		"--time=1m --recall=0.9":              "none of the others",
		"--technique=prio --time=1m":          "not for prio",
		"--technique=freqselect --select=all": "nothing to do",
		"--percent=5 --select=all":            "forbids",
		"--technique=prio --threshold=0.1":    "one setting",
	} {
		s.expectError(cli.ExitUsage, want, "decide", strings.Fields(flags)...)
	}
}

func TestGateAndCutShareTheMisses(t *testing.T) {
	s := newTimedShop(t, "")
	threshold := func(flags ...string) string {
		reasons := s.decide(flags...).Reasons
		i := slices.IndexFunc(reasons, func(reason string) bool { return strings.Contains(reason, "threshold") })
		return reasons[i]
	}
	shared := threshold("--recall=0.9")
	if shared != threshold("--recall=0.95", "--select=all") || shared == threshold("--recall=0.9", "--select=all") {
		t.Errorf("at 0.9 in all, %s", shared)
	}
}

func TestFlakyTestsAreListedAndStillFail(t *testing.T) {
	s := newTestedShop(t)
	runAndFail := func(tests ...string) {
		t.Helper()
		script := "cp " + jobtest.JUnit(t, tests...) + " report.log; exit 1"
		if result := s.shell(script, "--suite=s", "--report=report.log"); result.Code != 1 {
			t.Fatalf("got %+v", result)
		}
	}

	// test_tax passes on the same files, and test_other only after a fix.
	s.Commit("Code", jobtest.Code)
	runAndFail("test_tax!", "test_other!")
	s.record("--suite=s", "--status=failed", "--full", jobtest.JUnit(t, "test_tax", "test_other!"))
	s.Commit("Fix", files{"shop/tax.py": "RATE = 3"})
	s.record("--suite=s", "--status=passed", "--full", jobtest.JUnit(t, "test_tax!", "test_tax", "test_other"))

	flaky := s.summary().Flaky
	if len(flaky) != 1 || flaky[0].File != "tests/test_tax.py" || flaky[0].Trees != 2 {
		t.Fatalf("got %+v", flaky)
	}
	if printed := s.do("status").Stdout; !strings.Contains(printed, fmt.Sprintf("%q: on 2 trees", flaky[0].ID)) {
		t.Error(printed)
	}

	s.Commit("More", files{"shop/tax.py": "RATE = 4"})
	runAndFail("test_tax!")
	if failing := s.lastRecord().Results.Failing; !slices.Equal(failing, []string{"tests/test_tax.py"}) {
		t.Errorf("a flaky test's failure is recorded in %q", failing)
	}
}

func TestGoCodeIsCompiledThoughItsTestsAreCut(t *testing.T) {
	s := newTestedProject(t, goProject(t), "abu")
	s.setValue("a", 2)
	s.Commit("Break", files{"b/b.go": "package b\nconst Value int = \"one\"\n"})
	s.Later = 48 * time.Hour
	// FreqSelect leaves out both, since neither has ever failed.
	_, output := s.expectFailure("u", []string{"--technique=freqselect"})
	if !strings.Contains(output, "cannot use") {
		t.Error(output)
	}
}
