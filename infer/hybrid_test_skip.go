package infer

import (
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
	team := s.setting.Team.Or(features.ObservedTeam(s.request.Change, &s.history.runs))
	risky := s.evidence().riskyUnreached(s.request, s.history)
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
