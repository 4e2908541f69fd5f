package infer

import (
	"math"
	"slices"
)

// noLink is the reason for leaving out a test on evidence.
const noLink = "has no link to the change"

// usesEvidence reports whether tests are selected by the request's impact.
// The papers' strategies decide alone, as they do when they are evaluated.
func usesEvidence(situation *Situation, setting TestSetting) bool {
	return situation.Impact != nil && setting.Strategy.orDefault().TakesCut()
}

// leaveOutUnaffected leaves out the tests that a trace shows the change not to reach.
func (s *suite) leaveOutUnaffected() {
	if !usesEvidence(s.Situation, s.setting) || !s.Impact.isObserved() || s.Impact.KeepsAllTests {
		return
	}
	for _, test := range s.tests {
		if test.link == "" {
			test.whyLeftOut = noLink
			test.unaffected = true
		}
		test.partly = test.link != "" && !test.failedLately && s.Impact.Cases[test.id.File].LeftOut > 0
	}
}

// leaveOutByStrategy lets the strategy leave out tests that the change may affect.
func (s *suite) leaveOutByStrategy() {
	if selects := s.setting.Strategy.orDefault().definition().selects; selects != nil {
		selects(s)
	}
}

// affectedSeconds estimates the time of the tests that evidence does not rule out. It is NaN if no test has been timed.
func (s *suite) affectedSeconds() float64 {
	if !slices.ContainsFunc(s.tests, (*candidate).isTimed) {
		return math.NaN()
	}
	s.leaveOutUnaffected()
	seconds := 0.0
	for _, test := range s.tests {
		switch {
		case test.partly:
			cases := s.Impact.Cases[test.id.File]
			seconds += test.cost * float64(cases.Known-cases.LeftOut) / float64(cases.Known)
		case !test.isLeftOut():
			seconds += test.cost
		}
	}
	return seconds
}
