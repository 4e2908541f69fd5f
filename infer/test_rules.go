package infer

import (
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// TestRules is a set of HybridTestSkip's three rules. A test is left out only if all in the set agree.
type TestRules uint8

// The rules.
const (
	ByGligoric15 TestRules = 1 << iota
	ByMachalica19
	ByHerzig15
	AllTestRules = ByGligoric15 | ByMachalica19 | ByHerzig15
)

// TestRuleTechniques names the rules, by their bits.
var TestRuleTechniques = [...]Technique{Gligoric15, Machalica19, Herzig15}

// String returns hybridtestskip, or the techniques joined by plus signs.
func (r TestRules) String() string {
	if r == AllTestRules {
		return string(HybridTestSkip)
	}
	var names []string
	for bit, technique := range TestRuleTechniques {
		if r&(1<<bit) != 0 {
			names = append(names, string(technique))
		}
	}
	return strings.Join(names, "+")
}

// ruling is what some rules make of a build's tests.
type ruling struct {
	// files and cases count what is left out, if the tests were not recorded one by one.
	files, cases int
	leavesOut    func(test string) bool
}

var everyTestRuns = ruling{leavesOut: func(string) bool { return false }}

// rule applies rules to a request's tests or, if it lists none, to all at its commit. Those have no times, so a
// file gets its cases' part of the last observed build's seconds, and one that does not reach the change is an average one.
func (e *Evidence) rule(rules TestRules, request Request, history *History, team features.Team, lastSeconds float64) ruling {
	change := request.Change
	listed := request.Tests != nil
	if rules == 0 || doubt(request) != "" || (!listed && change.Size.TestCases == 0) {
		return everyTestRuns
	}
	team = team.Or(features.ObservedTeam(change, &history.runs))
	herzigAgrees := func(test string, cases float64) bool {
		if listed {
			return rules&ByHerzig15 == 0 || features.Herzig15Skips(history.tests.State(test).Seconds, team)
		}
		return rules&ByHerzig15 == 0 || features.Herzig15Skips(lastSeconds*cases/float64(change.Size.TestCases), team)
	}
	// The rest are those that do not reach the change, less any that Machalica19 scores.
	restFiles := change.Size.TestFiles - len(change.Reach)
	restCases := change.Size.TestCases
	for _, reach := range change.Reach {
		restCases -= reach.Test.Cases
	}
	averageCases := float64(restCases) / float64(restFiles)
	restIsLeftOut := restFiles > 0 && herzigAgrees("", averageCases)
	if !listed && !restIsLeftOut && rules&ByGligoric15 != 0 {
		return everyTestRuns
	}

	var r ruling
	scored := map[string]bool{}
	for candidate := range e.Candidates(&history.runs, request.Time) {
		test := candidate.Test
		cases := float64(candidate.Test.Cases)
		if candidate.Reach < 0 {
			restFiles--
			restCases = restCases - test.Cases
			cases = averageCases
		} else if rules&ByGligoric15 != 0 {
			if candidate.FailedLately {
				continue
			}
			break // All that follow reach the change too.
		}
		scored[test.Path] = herzigAgrees(test.Path, cases) && (rules&ByMachalica19 == 0 || e.testRisk(candidate) < e.voters.machalica19.threshold)
		if scored[test.Path] {
			r.files++
			r.cases += test.Cases
		}
	}
	if restIsLeftOut {
		r.files = max(0, r.files+restFiles)
		r.cases = max(0, r.cases+restCases)
	}
	r.leavesOut = func(test string) bool {
		if leftOut, isScored := scored[test]; isScored {
			return leftOut
		}
		_, reaches := change.Distance(test)
		return !reaches && herzigAgrees(test, averageCases)
	}
	return r
}

func (r ruling) countLeftOut(tests []*datasets.TestFile) (count int) {
	for _, test := range tests {
		if r.leavesOut(test.Path) {
			count++
		}
	}
	return count
}

// PartialBuild estimates what HybridTestSkip would have left out of a build
// whose tests were not recorded one by one.
type PartialBuild struct {
	Build int
	// Share is that of the build's test cases, each of which is taken to cost the same.
	Share float64
	// Missed is the share of the failed tests that the build names which were left out, or zero if it names none.
	Missed float64
}

func (r ruling) partialBuild(build int, change *features.Change, failing []*datasets.TestFile) PartialBuild {
	if r.cases == 0 {
		return PartialBuild{}
	}
	return PartialBuild{build, float64(r.cases) / float64(change.Size.TestCases), float64(r.countLeftOut(failing)) / float64(max(1, len(failing)))}
}

// RuledBuild counts what some rules did to the tests of a build. Failing is zero for a failed build that names none.
type RuledBuild struct{ Tests, LeftOut, Failing, FailingLeftOut int }

// ReplayRules runs every build with the tests that some rules keep, and learns only from those. As in the paper, a build
// in which they all pass is a base. Without per-test results, a build's tests are the test files at its commit.
func (e *Engine) ReplayRules(project *datasets.Project, rules TestRules, team features.Team) []RuledBuild {
	line := &testTimeline{timeline: newTimeline(project)}
	history := &History{}
	lastSeconds := math.NaN()
	listed := project.HasTestResults()
	if listed {
		line = newTestTimeline(project)
	}
	ruled := make([]RuledBuild, len(project.Builds))
	for b, build := range project.Builds {
		var request Request
		if listed {
			request = line.request(b, build, history)
		} else {
			request = line.timeline.request(build, history)
		}
		r := e.Examine(request.Change).rule(rules, request, history, team, lastSeconds)
		var observation Observation
		if listed {
			ruled[b], observation = line.applyToResults(r, request, build, history)
		} else {
			ruled[b], observation = applyToFiles(r, request, project, build)
		}
		history.Observe(observation)
		if !math.IsNaN(build.Seconds) {
			lastSeconds = build.Seconds
		}
	}
	return ruled
}

func (t *testTimeline) applyToResults(r ruling, request Request, build datasets.Build, history *History) (RuledBuild, Observation) {
	ruled := RuledBuild{Tests: len(build.Tests)}
	ran := make([]bool, len(build.Tests))
	for i, result := range build.Tests {
		ran[i] = !r.leavesOut(result.Test)
		leftOut := int(features.Bit(!ran[i]))
		failed := int(features.Bit(result.Failed))
		ruled.LeftOut += leftOut
		ruled.Failing += failed
		ruled.FailingLeftOut += failed * leftOut
	}
	observation := t.observation(request, build, history, ran)
	observation.Action = Run
	return ruled, observation
}

func applyToFiles(r ruling, request Request, project *datasets.Project, build datasets.Build) (RuledBuild, Observation) {
	failing := project.FailingTests(build)
	ruled := RuledBuild{LeftOut: r.files, Failing: len(failing), FailingLeftOut: r.countLeftOut(failing)}
	if commit := project.Commits[build.Commit]; commit != nil {
		ruled.Tests = commit.Size.TestFiles
	}
	ruled.LeftOut = min(ruled.LeftOut, ruled.Tests) // A test that failed lately may have been deleted since.
	observation := ran(request, build, slices.DeleteFunc(failing, func(test *datasets.TestFile) bool { return r.leavesOut(test.Path) }))
	observation.Failed = build.Failed && (ruled.Failing == 0 || ruled.FailingLeftOut < ruled.Failing)
	return ruled, observation
}
