package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
)

// suite is a build's tests while a strategy works on them.
type suite struct {
	engine   *Engine
	request  Request
	evidence func() *Evidence
	history  *History
	setting  TestSetting
	tests    []*candidate
	// guardsNew means that new and changed tests always run.
	guardsNew bool
}

// candidate is one test of a suite.
type candidate struct {
	features.TestState
	// given is its place in the request.
	given int
	id    string
	// cost is its expected seconds, or 1 for all if none has been timed.
	cost float64
	// risk is NaN unless the strategy estimates one.
	risk, priority float64
	// link says why the change concerns it, or is empty.
	link string
	// unproven means that its only link is that the base's pass does not vouch for it.
	unproven bool
	// guarded means that no strategy may leave it out, and open that it is failing on the line.
	guarded, open bool
	// leftOut, unless empty, says why it does not run. unlinked means that nothing links it to the change.
	leftOut  string
	unlinked bool
}

// leaveOut spares a guarded test, and keeps the first reason.
func (c *candidate) leaveOut(reason string) {
	if !c.guarded && c.leftOut == "" {
		c.leftOut = reason
	}
}

func (e *Engine) newSuite(request Request, evidence func() *Evidence, history *History, policy Policy) *suite {
	s := &suite{engine: e, request: request, evidence: evidence, history: history, setting: policy.Tests, tests: make([]*candidate, len(request.Tests))}
	failed := policy.Guarding.failedTests(request, history)
	open := history.OpenTests(request.Line)
	s.guardsNew = policy.Guarding.applies(GuardChangedTests)
	candidates := make([]candidate, len(request.Tests))
	for i, test := range request.Tests {
		c := &candidates[i]
		*c = candidate{TestState: history.tests.State(test.Path), given: i, id: test.Path, risk: math.NaN()}
		_, c.open = slices.BinarySearch(open, test.Path)
		_, failedLately := slices.BinarySearch(failed, test.Path)
		distance, reaches := request.Change.Distance(test.Path)
		switch {
		case failedLately || c.open:
			c.link = "failed lately"
			c.guarded = failedLately
		case reaches && distance == 0:
			c.link = "changed"
		case request.Impact != nil && request.Impact.Tests[test.Path] != "":
			c.link = request.Impact.Tests[test.Path]
		case reaches:
			c.link = fmt.Sprintf("reaches the change at distance %d", distance)
		case request.Proofs != nil && request.Proofs[test.Path] != AllPassed:
			c.link = "was not seen to pass in full at the base"
			c.unproven = true
		}
		c.guarded = c.guarded || (s.guardsNew && reaches && distance == 0)
		s.tests[i] = c
	}
	s.estimateCosts()
	return s
}

// estimateCosts takes a test that has never been timed for a usual one. Reports round to a millisecond, so none is free.
func (s *suite) estimateCosts() {
	var times []float64
	for _, c := range s.tests {
		if !math.IsNaN(c.Seconds) {
			times = append(times, c.Expected)
		}
	}
	usual := 1.0
	slices.Sort(times)
	if len(times) > 0 {
		usual = times[len(times)/2]
	}
	for _, c := range s.tests {
		c.cost = c.Expected
		if math.IsNaN(c.cost) {
			c.cost = usual
		}
		c.cost = max(c.cost, 0.001)
	}
}

// rank puts the tests in the strategy's order.
func (s *suite) rank() {
	technique := s.setting.technique()
	ranks := technique.strategy().ranks
	if ranks == nil {
		return
	}
	ranks(s)
	slices.SortFunc(s.tests, func(a, b *candidate) int {
		order := cmp.Compare(b.priority, a.priority)
		// A table's rows may be sorted by outcome, so our own figures must owe nothing to their order.
		if order == 0 && technique.TakesCut() {
			order = cmp.Compare(a.id, b.id)
		}
		return cmp.Or(order, a.given-b.given)
	})
}

// rankByFailures is GoogleTCP: the more often a test has failed, the sooner it runs.
func rankByFailures(s *suite) {
	for _, c := range s.tests {
		c.priority = float64(c.Failures)
	}
}
