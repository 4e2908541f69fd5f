package jest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/plugin"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{
		"npx jest":       2,
		"pnpm exec jest": 3,
		"npm test":       0,

		"node --experimental-vm-modules node_modules/.bin/jest": 3,
	})
}

func TestUnit(t *testing.T) {
	runnertest.CheckUnits(t, Runner, map[string]string{"a.test.tsx": "a.test.tsx", "a.test.js.snap": ""})
}

func TestIncludeTakesJestsAbsolutePaths(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"a.test.js": "", "b.test.js": ""})
	lines := []string{project.Path("a.test.js"), project.Path("b.test.js")}
	selection := runner.Selection{Skip: []string{"b.test.js"}, RunUnknown: true}
	if got, err := runner.Include(Runner, project.Process, selection, lines); !slices.Equal(got, lines[:1]) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestWithoutSequencerFlag(t *testing.T) {
	for args, want := range map[string]string{
		"-i --testSequencer=own.js a":   "-i a",
		"-i --test-sequencer own.js a":  "-i a",
		"-i --testSequencer":            "-i",
		"-i --testSequencerOptions=x a": "-i --testSequencerOptions=x a",
	} {
		if got := strings.Join(withoutSequencerFlag(strings.Fields(args)), " "); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

// prepareWith returns a session for a stand-in that shows the given members of a global configuration.
func prepareWith(t *testing.T, members string) *runner.Session {
	const script = "#!/bin/sh\ncat <<'END'\na launcher's line\n{\n  \"configs\": [], \"globalConfig\": {%s}}\nEND\n"
	project := runnertest.NewProject(t, runnertest.Files{"jest": fmt.Sprintf(script, members)})
	selection := runner.Selection{Run: []string{"a.js"}, Skip: []string{"b.js"}, RunUnknown: true, Reorder: true}
	return project.Prepare(Runner, selection, project.Path("jest"))
}

const defaultSequencer = `"testSequencer": "/node_modules/@jest/test-sequencer/build/index.js"`

func TestSomeConfigurationsRunWhole(t *testing.T) {
	const threshold = `, "coverageThreshold": {"global": {}}`
	for members, want := range map[string]string{
		defaultSequencer:                     "",
		defaultSequencer + threshold:         "",
		defaultSequencer + `, "watch": true`: "the command lists or watches Jest's tests",
		``:                                   "this version of Jest takes no test sequencer",
		`not JSON`:                           "jest --showConfig did not give the configuration",

		defaultSequencer + threshold + `, "collectCoverage": true`: plugin.ChecksCoverage,
	} {
		if session := prepareWith(t, members); session.WhyWhole != want || session.LeavesOut != (want == "") {
			t.Errorf("%s: WhyWhole is %q and LeavesOut %v", members, session.WhyWhole, session.LeavesOut)
		}
	}
}

func TestTheUsersOwnSequencerKeepsItsOrder(t *testing.T) {
	if !prepareWith(t, defaultSequencer).Selection().Reorder {
		t.Error("Jest's default order is kept")
	}
	if prepareWith(t, `"testSequencer": "/own.js"`).Selection().Reorder {
		t.Error("the user's order is replaced")
	}
}
