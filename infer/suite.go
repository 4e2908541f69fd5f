package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// suite is a build's tests while evidence and a strategy work on them.
type suite struct {
	*Situation
	setting TestSetting
	tests   []*candidate
	// runsNewTests means that new and changed tests always run.
	runsNewTests bool
	// isUncalibrated means that a cut by recall was not made, since its model cannot keep one.
	isUncalibrated bool
}

// candidate is one test of a suite.
type candidate struct {
	features.TestState
	id datasets.TestID
	// name is the text of id, by which the history knows the test.
	name string
	// given is its place in the request.
	given int
	// cost is its expected seconds, or 1 for all tests if none has been timed.
	cost float64
	// risk is NaN unless the strategy estimates one. Tests with a higher priority run first.
	risk, priority float64

	// link says why the change concerns it, or is empty.
	link string
	// changed means that its own file is a part of the change.
	changed bool
	// failedLately means that all of its cases run.
	failedLately bool
	// open means that it is failing on the line.
	open bool
	// guarded means that no strategy may leave it out.
	guarded bool

	// whyLeftOut is empty if the test runs.
	whyLeftOut string
	// unaffected means that it is left out on evidence, and not by the strategy.
	unaffected bool
	// partly means that it runs without the cases that the change does not reach, and without cutCases.
	partly   bool
	cutCases []string
}

func (c *candidate) isLeftOut() bool { return c.whyLeftOut != "" }

func (c *candidate) losesCases() bool { return c.isLeftOut() || c.partly }

// isCut reports whether the strategy has left the test out, although the change may affect it.
func (c *candidate) isCut() bool { return c.isLeftOut() && !c.unaffected }

// leaveOut is how a strategy leaves a test out. It spares a guarded test, and keeps the first reason.
func (c *candidate) leaveOut(reason string) {
	if !c.guarded && !c.isLeftOut() {
		c.whyLeftOut = reason
	}
}

func newSuite(situation *Situation, policy Policy) *suite {
	s := &suite{
		Situation:    situation,
		setting:      policy.Tests,
		tests:        make([]*candidate, len(situation.Tests)),
		runsNewTests: policy.Guards.applies(GuardChangedTests),
	}
	var failedLately []string
	if policy.Guards.applies(GuardFailedTests) {
		failedLately = situation.failedTests(&policy.Guards)
	}
	open := situation.History.OpenTests(situation.Line)

	// The candidates are allocated together, since a suite may have tens of thousands.
	candidates := make([]candidate, len(situation.Tests))
	for i, id := range situation.Tests {
		name := id.String()
		candidates[i] = candidate{
			TestState: situation.History.TestState(name),
			id:        id,
			name:      name,
			given:     i,
			risk:      math.NaN(),
			open:      containsSorted(open, id.File),
		}
		s.tests[i] = &candidates[i]
		s.linkToChange(s.tests[i], containsSorted(failedLately, id.File))
	}
	s.estimateCosts()
	return s
}

// linkToChange finds the strongest reason why a test must run, and whether a guard protects it.
func (s *suite) linkToChange(test *candidate, failedLately bool) {
	file := test.id.File
	distance, reaches := s.Change.Distance(file)
	changed := reaches && distance == 0
	isRequired := s.Impact != nil && s.Impact.Required[file]
	test.guarded = failedLately || isRequired || (changed && s.runsNewTests)
	test.changed = changed
	test.failedLately = failedLately || test.open
	switch {
	case test.failedLately:
		test.link = "failed lately"
	case s.Impact.isObserved():
		test.link = s.Impact.Tests[file]
	case changed:
		test.link = "changed"
	case s.Impact != nil && s.Impact.Tests[file] != "":
		test.link = s.Impact.Tests[file]
	case reaches:
		test.link = fmt.Sprintf("reaches the change at distance %d", distance)
	}
}

// estimateCosts gives a test that has never been timed the median time of the others.
func (s *suite) estimateCosts() {
	// Reports round to a millisecond, and no test is really free.
	const leastCost = 0.001
	var times []float64
	for _, test := range s.tests {
		if test.isTimed() {
			times = append(times, test.Expected)
		}
	}
	median := 1.0
	if len(times) > 0 {
		slices.Sort(times)
		median = times[len(times)/2]
	}
	for _, test := range s.tests {
		seconds := median
		if test.isTimed() {
			seconds = test.Expected
		}
		test.cost = max(seconds, leastCost)
	}
}

func (c *candidate) isTimed() bool { return !math.IsNaN(c.Seconds) }

// rank puts the tests in the strategy's order.
func (s *suite) rank() {
	strategy := s.setting.Strategy.orDefault()
	if !strategy.Orders() {
		return
	}
	strategy.definition().ranks(s)
	// A table's rows may be sorted by outcome, so cisave's own figures, and those that they are compared with,
	// must owe nothing to the order given.
	breaksTiesByName := strategy.TakesCut() || slices.Contains(SimpleRules, strategy)
	slices.SortFunc(s.tests, func(a, b *candidate) int {
		order := cmp.Compare(b.priority, a.priority)
		if order == 0 && breaksTiesByName {
			order = cmp.Compare(a.name, b.name)
		}
		return cmp.Or(order, a.given-b.given)
	})
}
