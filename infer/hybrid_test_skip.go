package infer

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

func herzig15(s *suite) {
	team := s.setting.Team.Or(features.ObservedTeam(s.request.Change, &s.history.runs))
	for _, c := range s.tests {
		if features.Herzig15Skips(c.Seconds, team) {
			c.leaveOut("costs more to run than to skip")
		}
	}
}

// hybridTestSkip skips a test only if Gligoric15, Machalica19 and Herzig15 all would.
func hybridTestSkip(s *suite) {
	if impact := s.request.Impact; !s.request.Change.Known() || (impact != nil && impact.Unbounded != "") {
		return
	}
	team, risky := s.setting.Team.Or(features.ObservedTeam(s.request.Change, &s.history.runs)), s.evidence.riskyUnreached(s.request, s.history)
	for _, c := range s.tests {
		_, reaches := s.request.Change.Distance(c.id)
		affected := reaches || (s.request.Impact != nil && s.request.Impact.Tests[c.id] != "")
		if !affected && risky[c.id] == nil && features.Herzig15Skips(c.Seconds, team) {
			c.leaveOut("Gligoric15, Machalica19 and Herzig15 all expect it to pass")
		}
	}
}

// riskyUnreached returns, by path, the tests that Machalica19 would run and Gligoric15 would not.
func (e *Evidence) riskyUnreached(request Request, history *History) map[string]*datasets.TestFile {
	risky := map[string]*datasets.TestFile{}
	for candidate := range e.Candidates(&history.runs, request.Time) {
		if !candidate.FailedLately {
			break // The rest all reach the change.
		}
		if candidate.Reach < 0 && e.testRisk(candidate) >= e.voters.machalica19.threshold {
			risky[candidate.Test.Path] = candidate.Test
		}
	}
	return risky
}

// PartialBuild estimates what HybridTestSkip would have left out of a build
// whose tests were not recorded one by one.
type PartialBuild struct {
	Build int
	// Share is that of the build's test cases, each of which is taken to cost the same.
	Share float64
	// Missed means that the build failed, and every failed test that it names was left out.
	Missed bool
}

// estimateTestSkip knows only the size of the tests that do not reach the change, so
// Herzig15 judges their average file, at its part of the last observed build's seconds.
func (e *Evidence) estimateTestSkip(request Request, history *History, team features.Team, lastSeconds float64, failing []*datasets.TestFile) (partial PartialBuild) {
	change := request.Change
	if doubt(request) != "" || change.Size.TestCases == 0 || len(change.Reach) >= change.Size.TestFiles {
		return partial
	}
	all, unreached := float64(change.Size.TestCases), change.Size.TestCases
	for _, reach := range change.Reach {
		unreached -= reach.Test.Cases
	}
	fileSeconds := lastSeconds * float64(unreached) / all / float64(change.Size.TestFiles-len(change.Reach))
	if !features.Herzig15Skips(fileSeconds, team.Or(features.ObservedTeam(change, &history.runs))) {
		return partial
	}
	risky := e.riskyUnreached(request, history)
	for _, test := range risky {
		unreached -= test.Cases
	}
	runs := func(test *datasets.TestFile) bool {
		_, reaches := change.Distance(test.Path)
		return reaches || risky[test.Path] != nil
	}
	return PartialBuild{Share: max(0, float64(unreached)/all), Missed: len(failing) > 0 && !slices.ContainsFunc(failing, runs)}
}
