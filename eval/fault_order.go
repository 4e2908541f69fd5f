package eval

// This file measures how soon an order of tests finds a recorded fault.

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// faultUnit is the selected tests of a file or a package. A runner can order units, and runs each one's tests in turn.
type faultUnit struct {
	name   string
	failed bool
	// expected is the time in the pass. seconds is the time with the fault, up to the unit's first failure.
	expected, seconds float64
}

func unitsOf(fault *replay.Fault) []faultUnit {
	var units []faultUnit
	places := map[string]int{}
	for _, test := range fault.Tests {
		name := fault.Request.UnitOf(test.File)
		if _, isKnown := places[name]; !isKnown {
			places[name] = len(units)
			units = append(units, faultUnit{name: name})
		}
		unit := &units[places[name]]
		unit.expected += features.CaseCost(test.Expected)
		if !unit.failed {
			unit.seconds += features.CaseCost(test.Seconds)
			unit.failed = test.Failed
		}
	}
	return units
}

// secondsToFailure runs the units in rising order of a key.
func secondsToFailure(units []faultUnit, key func(faultUnit) float64) (seconds float64) {
	byKey := func(a, b faultUnit) int { return cmp.Compare(key(a), key(b)) }
	for _, unit := range slices.SortedStableFunc(slices.Values(units), byKey) {
		seconds += unit.seconds
		if unit.failed {
			break
		}
	}
	return seconds
}

func quickestFailureFirst(unit faultUnit) float64 {
	if !unit.failed {
		return math.Inf(1)
	}
	return unit.seconds
}

func placeInPlan(fault *replay.Fault, plan infer.Plan) func(faultUnit) float64 {
	places := map[string]int{}
	for place, test := range slices.Backward(plan.Tests) {
		places[fault.Request.UnitOf(test.File)] = place - len(plan.Tests)
	}
	// A unit that the plan does not know has zero, and so runs last.
	return func(unit faultUnit) float64 { return float64(places[unit.name]) }
}

// simpleOrders takes a project's earlier faults for its history. The strategies of the same names would charge each
// file its whole time, and here they get the time of only the tests that evidence selects, as cisave does.
type simpleOrders struct {
	runs        int
	lastFailure map[string]int
}

func (o *simpleOrders) observe(units []faultUnit) {
	o.runs++
	for _, unit := range units {
		if unit.failed {
			o.lastFailure[unit.name] = o.runs
		}
	}
}

func (o *simpleOrders) recentlyFailedPerSecond(unit faultUnit) float64 {
	runsSince := infer.RunsSinceNoFailure
	if last, hasFailed := o.lastFailure[unit.name]; hasFailed {
		runsSince = o.runs - last
	}
	return float64(runsSince+1) * unit.expected
}
