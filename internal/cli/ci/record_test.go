package ci

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// decideAndRecord decides with some flags, and records that the plan was followed.
func (s sandbox) decideAndRecord(status, report string, flags ...string) plans.Plan {
	s.t.Helper()
	file := newPlanFile(s.t)
	plan := s.decide(append(flags, "--out", file)...)
	s.record("--status", status, "--plan", file, report)
	return plan
}

func TestCachedPassesWouldSaveNothing(t *testing.T) {
	const events = `{"Action":"pass","Package":"example.invalid/m/b","Test":"TestB","Elapsed":4}
{"Action":"output","Package":"example.invalid/m/b","Output":"ok  \tb\t%s"}
{"Action":"pass","Package":"example.invalid/m/b"}`
	for printedTime, want := range map[string]float64{"0.1s": 4, "(cached)": 0} {
		s := newRunnerSandbox(t, goProject(t))
		s.setValue("a", 2)
		plan := newPlanFile(t)
		s.decide(byHalf, "--base=HEAD~", "--no-guards", "--observe", "--out", plan)
		report := testenv.WriteFile(t, "go.json", fmt.Sprintf(events, printedTime))
		s.record("--status=passed", "--seconds=5", "--plan", plan, report)
		if got := s.lastRecord().Plan.WouldSaveSeconds; got != want {
			t.Errorf("%s: got %v", printedTime, got)
		}
	}
}

func TestADryRunNeedsNoCheckoutAndStoresNothing(t *testing.T) {
	dir := t.TempDir()
	report := jobtest.JUnit(t, "a!", "a")
	dryRun := []string{"record", "-C", dir, "--history", dir, "--status=passed", "--dry-run", "--format=json"}
	result := cisave.OK(t, append(dryRun, report)...)

	test := clitest.Decode[recordedReport](t, result.Stdout).Tests[0]
	if test.ID != "tests.a::test" || test.Outcome != reports.Passed || test.Seconds != 4 || test.Attempts != 2 {
		t.Errorf("got %+v", test)
	}
	if stored := testenv.Must(os.ReadDir(dir))(t); len(stored) > 0 {
		t.Errorf("it stored %v", stored)
	}
}

func TestObservingRunsEverythingAndCountsMisses(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Configure", files{".cisave.toml": "observe = true\npercent = 50\nguards.off = ['audit', 'failed-tests']"})
	bothPass := jobtest.JUnit(t, "test_tax", "test_other")
	s.decideAndRecord("passed", bothPass)

	for i := range status.MinFailures {
		if printed := s.do("status").Stdout; !strings.Contains(printed, "too thin") {
			t.Fatalf("after %d failures: %s", i, printed)
		}
		// One failure is in a build that would be skipped, and one in a test that would be.
		change := files{"shop/tax.py": fmt.Sprint("RATE = 9", i)}
		failing := "test_tax!"
		var flags []string
		switch i {
		case 0:
			change = jobtest.Docs
			flags = []string{"--technique=abdalkareem19"}
		case status.MinFailures - 1:
			failing = "test_other!"
		}
		s.Commit("Work", change)
		plan := s.decideAndRecord("failed", jobtest.JUnit(t, failing), flags...)
		leftOut := s.lastRecord().Details.LeftOut
		if !plan.Full || plan.Would == infer.Run || !slices.Contains(leftOut, "tests/test_other.py") {
			t.Fatalf("got %+v, and recorded %q as left out", plan, leftOut)
		}
		s.Commit("Mend", files{"NEWS": fmt.Sprint(i)})
		s.decideAndRecord("passed", bothPass)
	}

	printed := s.do("status").Stdout
	for _, want := range []string{"miss rate: 20.0%, with a 95% interval of 5.7% to 51.0%", "causes: 10 open-failure"} {
		if !strings.Contains(printed, want) {
			t.Errorf("got %s, want %q", printed, want)
		}
	}
}
