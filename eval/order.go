package eval

import (
	"cmp"
	"math"
	"slices"
)

// order is a build's tests in running order.
type order []testTruth

func failed(t testTruth) bool       { return t.failed }
func isNew(t testTruth) bool        { return t.isNew }
func truePositive(t testTruth) bool { return t.truePositive }
func unitCost(testTruth) float64    { return 1 }

// area is that under the curve of faults found against cost spent, with each
// failing test a fault of its own, found halfway through. It is APFD at unit cost, and otherwise APFDc.
func (o order) area(isFault func(testTruth) bool, cost func(testTruth) float64) float64 {
	var spent, found, faults float64
	for _, test := range o {
		if isFault(test) {
			found = found + spent + cost(test)/2
			faults++
		}
		spent += cost(test)
	}
	return 1 - found/(spent*faults)
}

// addFound adds to each of found, which divides the time evenly from none to all, the share of the failures that have ended by then.
func (o order) addFound(found []float64) {
	var total, spent, failures float64
	for _, test := range o {
		total += test.cost()
		if test.failed {
			failures++
		}
	}
	for _, test := range o {
		spent += test.cost()
		if test.failed {
			const rounding = 1e-9
			for step := int(math.Ceil(spent/total*float64(len(found)-1) - rounding)); step < len(found); step++ {
				found[step] += 1 / failures
			}
		}
	}
}

// pOpt is the area under the lift chart of true positives, as a share of the best order's.
func (o order) pOpt() float64 {
	key := func(t testTruth) float64 {
		if t.truePositive {
			return t.cost()
		}
		return math.Inf(1)
	}
	best := order(slices.SortedFunc(slices.Values(o), func(a, b testTruth) int { return cmp.Compare(key(a), key(b)) }))
	return min(1, o.area(truePositive, testTruth.cost)/best.area(truePositive, testTruth.cost))
}

// firstFailure is the time until the first true positive has ended.
func (o order) firstFailure() (seconds float64) {
	for _, test := range o[:slices.IndexFunc(o, truePositive)+1] {
		seconds += test.cost()
	}
	return seconds
}

// randomFirstFailure is the exact mean of firstFailure over all orders, which
// the paper samples: with k failures, any other test precedes them all once in k+1 times.
func (o order) randomFirstFailure() float64 {
	var passing, failing, failures float64
	for _, test := range o {
		if test.truePositive {
			failing += test.cost()
			failures++
		} else {
			passing += test.cost()
		}
	}
	return passing/(failures+1) + failing/failures
}
