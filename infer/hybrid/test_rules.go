package hybrid

import (
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// TestRules is a set of HybridTestSkip's three rules. A test is left out only if all the rules in the set agree.
type TestRules uint8

// The rules.
const (
	// ByGligoric15 leaves out the tests that do not reach the change.
	ByGligoric15 TestRules = 1 << iota
	// ByMachalica19 leaves out those whose risk is low.
	ByMachalica19
	// ByHerzig15 leaves out those that cost more to run than to skip.
	ByHerzig15

	AllTestRules = ByGligoric15 | ByMachalica19 | ByHerzig15
)

// TestRuleNames names the rules, from the lowest bit.
var TestRuleNames = [...]string{"gligoric15", "machalica19", "herzig15"}

func (r TestRules) has(rule TestRules) bool { return r&rule != 0 }

// String returns "hybridtestskip" for all three rules, and otherwise their names joined by plus signs.
func (r TestRules) String() string {
	if r == AllTestRules {
		return "hybridtestskip"
	}
	var names []string
	for bit, name := range TestRuleNames {
		if r.has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// RuleSetting says how to apply the rules to a recorded build.
type RuleSetting struct {
	Rules TestRules
	// Team is filled in from the history where it is left open.
	Team features.Team
	// TestsAreTimed means that the history has the time of each test. Otherwise the build's tests are all the
	// test files at its commit, and each is taken to cost its cases' share of LastBuildSeconds.
	TestsAreTimed    bool
	LastBuildSeconds float64
}

// Ruling is what the rules make of a build's tests. The zero value leaves none out.
type Ruling struct {
	// Files and Cases count what is left out of the test files at the build's commit.
	Files, Cases int

	judge *judge
	// scored says, for each test that Machalica19 has a score for, whether it is left out.
	scored map[string]bool
}

// LeavesOut reports whether a test is left out.
func (r Ruling) LeavesOut(test string) bool {
	if r.judge == nil {
		return false
	}
	if leftOut, isScored := r.scored[test]; isScored {
		return leftOut
	}
	_, reaches := r.judge.Change.Distance(test)
	return !reaches && r.judge.herzig15Agrees(test, r.judge.averageCases)
}

// CountLeftOut counts those of the tests that are left out.
func (r Ruling) CountLeftOut(tests []*datasets.TestFile) (count int) {
	for _, test := range tests {
		if r.LeavesOut(test.Path) {
			count++
		}
	}
	return count
}

// judge applies the rules to single tests.
type judge struct {
	*Examination
	RuleSetting
	history *features.History
	// averageCases stands in for the size of a test file that does not reach the change, which a dataset does not hold.
	averageCases float64
}

// herzig15Agrees is true if that rule is not asked.
func (j *judge) herzig15Agrees(test string, cases float64) bool {
	if !j.Rules.has(ByHerzig15) {
		return true
	}
	if j.TestsAreTimed {
		return features.Herzig15Skips(j.history.TestState(test).Seconds, j.Team)
	}
	return features.Herzig15Skips(j.LastBuildSeconds*cases/float64(j.Change.Size.TestCases), j.Team)
}

// machalica19Agrees is true if that rule is not asked.
func (j *judge) machalica19Agrees(candidate features.Candidate) bool {
	return !j.Rules.has(ByMachalica19) || j.testRisk(candidate) < j.voters.machalica19.threshold
}

// testCount counts test files, and the cases in them.
type testCount struct{ files, cases int }

// unreached counts the tests at the newest commit that do not reach the change.
func unreached(change *features.Change) testCount {
	count := testCount{files: change.Size.TestFiles - len(change.Reach), cases: change.Size.TestCases}
	for _, reach := range change.Reach {
		count.cases -= reach.Test.Cases
	}
	return count
}

// ApplyRules judges the tests of a recorded build, whose change must be known.
func (e *Examination) ApplyRules(setting RuleSetting, build features.Build, history *features.History) Ruling {
	if setting.Rules == 0 || (!setting.TestsAreTimed && e.Change.Size.TestCases == 0) {
		return Ruling{}
	}
	setting.Team = setting.Team.Or(features.ObservedTeam(e.Change, history))
	unscored := unreached(e.Change)
	judge := &judge{
		Examination:  e,
		RuleSetting:  setting,
		history:      history,
		averageCases: float64(unscored.cases) / float64(unscored.files),
	}
	leavesOutUnscored := unscored.files > 0 && judge.herzig15Agrees("", judge.averageCases)
	if !setting.TestsAreTimed && !leavesOutUnscored && setting.Rules.has(ByGligoric15) {
		// Gligoric15 keeps the tests that reach the change, and Herzig15 keeps all the others.
		return Ruling{}
	}

	ruling, scoredUnreached := judge.ruleOnCandidates(build)
	if leavesOutUnscored {
		ruling.Files = max(0, ruling.Files+unscored.files-scoredUnreached.files)
		ruling.Cases = max(0, ruling.Cases+unscored.cases-scoredUnreached.cases)
	}
	return ruling
}

// ruleOnCandidates judges the tests that Machalica19 scores. It also counts those that do not reach the change.
func (j *judge) ruleOnCandidates(build features.Build) (ruling Ruling, unreached testCount) {
	ruling = Ruling{judge: j, scored: map[string]bool{}}
	for candidate := range j.Candidates(j.history, build.Time) {
		test := candidate.Test
		reaches := candidate.Reach >= 0
		if reaches && j.Rules.has(ByGligoric15) {
			if candidate.FailedLately {
				continue
			}
			break // All the candidates that follow reach the change too.
		}
		cases := float64(test.Cases)
		if !reaches {
			unreached.files++
			unreached.cases += test.Cases
			cases = j.averageCases
		}
		leftOut := j.herzig15Agrees(test.Path, cases) && j.machalica19Agrees(candidate)
		ruling.scored[test.Path] = leftOut
		if leftOut {
			ruling.Files++
			ruling.Cases += test.Cases
		}
	}
	return ruling, unreached
}
