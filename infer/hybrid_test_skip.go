package infer

import "github.com/cisave/cisave/features"

// tooCostly is the reason that Herzig15 and TheoSelect give for leaving out a test.
const tooCostly = "costs more to run than to skip"

// team returns the setting's team, with what it leaves open measured from the history.
func (s *suite) team() features.Team {
	return s.setting.Team.Or(features.ObservedTeam(s.Change, s.History))
}

func herzig15(s *suite) {
	team := s.team()
	for _, test := range s.tests {
		if features.Herzig15Skips(test.Seconds, team) {
			test.leaveOut(tooCostly)
		}
	}
}

// hybridTestSkip leaves out a test only if Gligoric15, Machalica19 and Herzig15 all would.
func hybridTestSkip(s *suite) {
	mayAffectAnyTest := s.Impact != nil && s.Impact.Unbounded != ""
	if !s.Change.Known() || mayAffectAnyTest {
		return
	}
	team := s.team()
	risky := s.Evidence().RiskyUnreached(s.Build(), s.History)
	for _, test := range s.tests {
		file := test.id.File
		_, reaches := s.Change.Distance(file)
		affected := reaches || (s.Impact != nil && s.Impact.Tests[file] != "")
		if !affected && !risky[file] && features.Herzig15Skips(test.Seconds, team) {
			test.leaveOut("Gligoric15, Machalica19 and Herzig15 all expect it to pass")
		}
	}
}
