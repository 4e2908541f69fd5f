package plugin

import (
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	offersA  = `{"offered": {"file": "a", "tests": 1, "runs": true}}`
	passesA  = `{"test": {"file": "a", "name": "one", "attempts": ["failed", "passed"], "seconds": 2}}`
	finished = `{"finished": true}`
)

func install(t *testing.T, selection runner.Selection) Plugin {
	t.Helper()
	session := runnertest.NewProject(t, nil).Prepare(runner.Unknown, selection, "any")
	return testenv.Must(Install(session, fstest.MapFS{"code": {}}))(t)
}

// after returns a session whose plug-in has written some events, and whose runner has exited with a code.
func after(t *testing.T, code int, events ...string) *runner.Session {
	t.Helper()
	installed := install(t, runner.Selection{})
	testenv.Check(t, os.WriteFile(installed.Path(resultsFile), []byte(strings.Join(events, "\n")), 0o600))
	testenv.Must(installed.ReadResults(code))(t)
	return installed.session
}

func TestTheSelectionHasAbsolutePathsAndNoNull(t *testing.T) {
	installed := install(t, runner.Selection{Skip: []string{"a"}, PassedTests: map[string]int{"a": 2}})
	testenv.Check(t, WriteSelection(installed.session))

	written := testenv.Must(os.ReadFile(installed.Path(selectionFile)))(t)
	got := strings.ReplaceAll(string(written), installed.session.Root, "/r")
	const want = `{"root":"/r","run":[],"skip":["/r/a"],"unknown":false,"reorder":false,"passed_tests":{"/r/a":2},` +
		`"skip_cases":{},"uncollected":[],"trace":false}`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestResultsOfANarrowedRun(t *testing.T) {
	const leavesOutB = `{"offered": {"file": "b", "tests": 3, "filtered": true}}`
	session := after(t, 0, offersA, leavesOutB, passesA, finished)

	tests := session.Report.Tests
	if len(tests) != 1 || tests[0].ID != "a::one" || len(tests[0].Attempts) != 2 || tests[0].Seconds != 2 {
		t.Errorf("got %+v", tests)
	}
	if !maps.Equal(session.Offered, map[string]bool{"a": true, "b": false}) {
		t.Errorf("the runner offered %v", session.Offered)
	}
	if !session.LeavesOut || session.Incomplete || len(session.Report.Unfinished) > 0 {
		t.Errorf("got %+v", session)
	}
}

func TestAFileThatTheUsersFilterEmptiesIsNotLeftOutByCisave(t *testing.T) {
	if after(t, 0, `{"offered": {"file": "b", "filtered": true}}`, finished).LeavesOut {
		t.Error("the file counts as left out")
	}
}

func TestAPassThatStopsEarlyIsIncomplete(t *testing.T) {
	if session := after(t, 0, offersA, finished); !session.Incomplete || !session.Report.Unfinished["a"] {
		t.Errorf("without a test's result, got %+v", session)
	}
	if !after(t, 0, offersA, passesA, `{"finis`).Incomplete {
		t.Error("a run that did not finish counts as complete")
	}
	if after(t, 1, offersA).Incomplete {
		t.Error("a run that stopped at a failure counts as incomplete")
	}
}

func TestTheTestInWhichTheRunnerDiedHasFailed(t *testing.T) {
	tests := after(t, 139, offersA, `{"started": {"file": "a", "name": "one"}}`).Report.Tests
	if len(tests) != 1 || tests[0].File != "a" || tests[0].Outcome() != reports.Failed {
		t.Errorf("got %+v", tests)
	}
}

func TestACoverageThresholdIsTheReasonToRunWhole(t *testing.T) {
	session := after(t, 0, `{"measures_coverage": true, "coverage_threshold": true}`, finished)
	if session.WhyWhole != ChecksCoverage || !session.MeasuresCoverage {
		t.Errorf("got %+v", session)
	}
}
