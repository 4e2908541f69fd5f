package infer

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/ericsson"
)

// These strategies apply the rules of package ericsson to a suite.

func (s *suite) tally(test *candidate) features.Tally { return s.History.Tally(test.name, s.Time) }

func prio(s *suite) {
	for _, test := range s.tests {
		test.priority = ericsson.Priority(s.tally(test))
	}
}

func freqSelect(s *suite) {
	for _, test := range s.tests {
		if ericsson.NeverFoundFault(s.tally(test)) {
			test.leaveOut("has never found a fault")
		}
	}
}

func assocFreqSelect(s *suite) {
	freqSelect(s)
	// The rule breaks ties by the order given, and not by the order in which the tests are to run.
	asGiven := make([]*candidate, len(s.tests))
	tallies := make([]features.Tally, len(s.tests))
	for _, test := range s.tests {
		asGiven[test.given] = test
		tallies[test.given] = s.tally(test)
	}
	for _, place := range ericsson.Redundant(tallies) {
		asGiven[place].leaveOut("fails together with a quicker test")
	}
}

func theoSelect(s *suite) {
	for _, test := range s.tests {
		if ericsson.CostsMoreToRun(s.tally(test), s.setting.Team) {
			test.leaveOut(tooCostly)
		}
	}
}
