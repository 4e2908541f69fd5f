package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// CutKind is the measure by which a ranking of tests is cut short.
type CutKind string

// The kinds of cut.
const (
	NoCut CutKind = ""
	// ByRecall aims to catch a share of the builds that have a new failure.
	ByRecall CutKind = "recall"
	// ByTime keeps within some seconds.
	ByTime CutKind = "time"
	// ByPercent keeps within a percentage of the whole suite's time.
	ByPercent CutKind = "percent"
)

// Cut says how much of a ranking runs. The zero value runs it all.
type Cut struct {
	Kind  CutKind
	Value float64
}

// Check reports a value that is out of range. NaN always is.
func (c Cut) Check() error {
	isNaN := math.IsNaN(c.Value)
	switch {
	case c.Kind == ByRecall && (isNaN || c.Value < 0 || c.Value > 1):
		return fmt.Errorf("recall is %v; it must be between 0 and 1", c.Value)
	case c.Kind == ByPercent && (isNaN || c.Value <= 0 || c.Value > 100):
		return fmt.Errorf("percent is %v; it must be above 0 and at most 100", c.Value)
	case c.Kind == ByTime && (isNaN || c.Value <= 0 || math.IsInf(c.Value, 0)):
		return errors.New("time must be above zero, such as 90s or 10m")
	default:
		return nil
	}
}

// amount returns the value with its unit.
func (c Cut) amount() string {
	switch c.Kind {
	case ByTime:
		return formatNumber(c.Value) + "s"
	case ByPercent:
		return formatNumber(c.Value) + "%"
	default:
		return formatNumber(c.Value)
	}
}

func applyCut(s *suite) {
	cut := s.setting.Cut
	if cut.Kind == NoCut {
		return
	}
	// A test that no run has reported may not be the command's at all. Under the guards it always runs.
	// It then neither uses up a budget, nor counts as the one test that must run.
	known := without(s.tests, func(test *candidate) bool { return s.runsNewTests && test.Runs == 0 })
	switch cut.Kind {
	case ByRecall:
		s.cutByRecall(known, cut.Value)
	case ByTime:
		// Seconds mean nothing for tests that have never been timed.
		if slices.ContainsFunc(known, (*candidate).isTimed) {
			s.cutByTime(known, cut.Value, fmt.Sprintf("does not fit in %.4g s", cut.Value))
		}
	case ByPercent:
		total := 0.0
		for _, test := range known {
			total += test.cost
		}
		s.cutByTime(known, total*cut.Value/100, fmt.Sprintf("does not fit in %.4g%% of the suite's time", cut.Value))
	}
}

const tooLittleRisk = "has too little risk for its time at this recall"

// cutByRecall goes by the trace if that shows how the tests are tied to the change, and otherwise by their history.
func (s *suite) cutByRecall(tests []*candidate, recall float64) {
	trace := s.scoredTrace()
	switch {
	case trace != nil && len(s.engine.traceCalibration) > 0:
		s.cutByTrace(trace, recall)
	case trace == nil && len(s.engine.testCalibration) > 0:
		cutByRisk(tests, riskToLeave(1-s.engine.testCalibration.Aim(recall), s.History.OnsetSizes()))
	default:
		s.isUncalibrated = true
	}
}

// without returns a new list of the tests that do not match.
func without(tests []*candidate, matches func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(tests), matches)
}

// riskToLeave returns the largest share of the risk that can be left out at a recall.
//
// A build is missed only if all of its newly failing tests are left out, so a suite whose tests have tended to break
// together can leave more. Three lone failures are assumed besides the real ones.
// With no history, that gives 1 - recall.
func riskToLeave(recall float64, onsetSizes []int) float64 {
	const assumedLoneFailures = 3
	const bisections = 20
	missedBuilds := func(share float64) float64 {
		sum := assumedLoneFailures * share
		for _, size := range onsetSizes {
			sum += math.Pow(share, float64(size))
		}
		return sum / float64(assumedLoneFailures+len(onsetSizes))
	}
	low := 1 - recall
	high := 1.0
	for range bisections {
		middle := (low + high) / 2
		if missedBuilds(middle) <= 1-recall {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// cutByRisk drops the end of the order, up to a share of the risk. The first test that could be dropped always stays.
//
// Tests that are failing or have never run stay too. Their risk is not counted, since it would hide a new failure's.
func cutByRisk(tests []*candidate, share float64) {
	optional := without(tests, func(test *candidate) bool {
		return test.isLeftOut() || test.guarded || test.Failing || test.open || test.Runs == 0
	})
	allowance := 0.0
	for _, test := range optional {
		allowance += share * test.risk
	}
	for i := len(optional) - 1; i > 0; i-- {
		allowance -= optional[i].risk
		if allowance < 0 {
			return
		}
		optional[i].leaveOut(tooLittleRisk)
	}
}

// cutByTime takes the unit of each test in turn, if it still fits in the seconds.
// Guarded tests are paid for first, and one unit always runs.
func (s *suite) cutByTime(tests []*candidate, seconds float64, reason string) {
	// The rounding of a sum must not cost the last test its place.
	const roundingMargin = 1 + 1e-9
	budget := timeBudget{left: seconds * roundingMargin, costs: map[string]float64{}, taken: map[string]bool{}}
	// A unit runs whole, so it also costs the time of those of its tests that are left out already.
	for _, test := range tests {
		budget.costs[s.unitOf(test)] += test.cost
	}

	running := without(tests, (*candidate).isLeftOut)
	for _, test := range running {
		if test.guarded {
			budget.take(s.unitOf(test))
		}
	}
	for _, test := range running {
		if unit := s.unitOf(test); budget.fits(unit) {
			budget.take(unit)
		}
	}
	if len(budget.taken) == 0 && len(running) > 0 {
		budget.take(s.unitOf(running[0]))
	}
	for _, test := range running {
		if !budget.taken[s.unitOf(test)] {
			test.leaveOut(reason)
		}
	}
}

// unitOf names what the runner must run whole in order to run a test. A test with a case can be run alone.
func (s *suite) unitOf(test *candidate) string {
	if test.id.Case != "" {
		return test.name
	}
	return s.unitOfFile(test.id.File)
}

func (s *suite) unitOfFile(file string) string {
	if s.UnitOf == nil {
		return file
	}
	return s.UnitOf(file)
}

// timeBudget is some seconds that are being spent on units of tests.
type timeBudget struct {
	left  float64
	costs map[string]float64
	taken map[string]bool
}

func (b *timeBudget) fits(unit string) bool { return b.costs[unit] <= b.left }

func (b *timeBudget) take(unit string) {
	if !b.taken[unit] {
		b.left -= b.costs[unit]
		b.taken[unit] = true
	}
}
