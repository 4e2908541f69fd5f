package eval

import (
	"cmp"
	"math"
	"slices"
)

// testOrder is a build's tests in some running order. Its methods measure how soon that order finds failures.
type testOrder []testTruth

func (o testOrder) has(matches func(testTruth) bool) bool { return slices.ContainsFunc(o, matches) }

// area returns the area under the curve of the share of faults found against the share of cost spent.
// Each failing test is a fault of its own, and is found halfway through the test.
//
// With unitCost, that is the average percentage of faults detected (APFD). With timeCost it is APFDc.
func (o testOrder) area(isFault func(testTruth) bool, cost func(testTruth) float64) float64 {
	var spent, sumOfCostsToFind, faults float64
	for _, test := range o {
		if isFault(test) {
			sumOfCostsToFind = sumOfCostsToFind + spent + cost(test)/2
			faults++
		}
		spent += cost(test)
	}
	return 1 - sumOfCostsToFind/(spent*faults)
}

// addFailuresFound adds this order's curve to a sum of curves. The curve's points divide the build's time evenly,
// from none to all, and each is the share of the build's failing tests that have ended by then.
func (o testOrder) addFailuresFound(sum []float64) {
	var total, failures float64
	for _, test := range o {
		total += timeCost(test)
		if test.failed {
			failures++
		}
	}

	// The tolerance keeps a test that ends exactly on a point from being rounded up to the next.
	const tolerance = 1e-9
	steps := float64(len(sum) - 1)
	spent := 0.0
	for _, test := range o {
		spent += timeCost(test)
		if !test.failed {
			continue
		}
		firstPoint := int(math.Ceil(spent/total*steps - tolerance))
		for point := firstPoint; point < len(sum); point++ {
			sum[point] += 1 / failures
		}
	}
}

// pOpt returns the area under the curve of true positives against time, as a share of the best order's area.
// The best order runs the true positives first, the quickest of them first.
func (o testOrder) pOpt() float64 {
	rank := func(test testTruth) float64 {
		if test.truePositive {
			return timeCost(test)
		}
		return math.Inf(1)
	}
	best := slices.Clone(o)
	slices.SortFunc(best, func(a, b testTruth) int { return cmp.Compare(rank(a), rank(b)) })
	return min(1, o.area(isTruePositive, timeCost)/best.area(isTruePositive, timeCost))
}

// timeToFirstFailure returns the seconds until the first true positive has ended.
func (o testOrder) timeToFirstFailure() float64 {
	first := slices.IndexFunc(o, isTruePositive)
	seconds := 0.0
	for _, test := range o[:first+1] {
		seconds += timeCost(test)
	}
	return seconds
}

// meanTimeToFirstFailure returns the exact mean of timeToFirstFailure over all orders of the same tests.
// With k true positives, each of them is the first once in k times, and any other test precedes them all once in k+1.
func (o testOrder) meanTimeToFirstFailure() float64 {
	var otherSeconds, failingSeconds, failures float64
	for _, test := range o {
		if test.truePositive {
			failingSeconds += timeCost(test)
			failures++
		} else {
			otherSeconds += timeCost(test)
		}
	}
	return otherSeconds/(failures+1) + failingSeconds/failures
}
