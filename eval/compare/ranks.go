package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// minValues is the fewest pairs, or values in a group, that a test can compare.
	minValues = 2
	// maxExactPairs is the most pairs for which [Paired] uses the exact distribution.
	maxExactPairs = 50
)

// Test is the result of a two-sided rank test. Both figures are NaN if there were too few values to compare.
type Test struct {
	// P is the chance of a difference at least this large if the two samples were alike.
	P float64
	// Effect is the rank-biserial correlation: 1 if the first is always the larger, -1 if always the smaller.
	Effect float64
}

func undefinedTest() Test {
	return Test{P: math.NaN(), Effect: math.NaN()}
}

// Paired is Wilcoxon's signed-rank test of a[i] against b[i]. Pairs that hold a NaN are ignored.
// Equal pairs are dropped, and if all are equal, P is 1 and the effect is 0.
// P is exact for up to 50 unequal pairs, and comes from the normal approximation for more.
func Paired(a, b []float64) Test {
	var differences, magnitudes []float64
	pairs := 0
	for i := range a {
		difference := a[i] - b[i]
		if math.IsNaN(difference) {
			continue
		}
		pairs++
		if difference != 0 {
			differences = append(differences, difference)
			magnitudes = append(magnitudes, math.Abs(difference))
		}
	}
	if pairs < minValues {
		return undefinedTest()
	}
	if len(differences) == 0 {
		return Test{P: 1}
	}

	ranks, ties := rank(magnitudes)
	positiveSum := 0.0
	for i, difference := range differences {
		if difference > 0 {
			positiveSum += ranks[i]
		}
	}
	n := float64(len(ranks))
	totalSum := n * (n + 1) / 2
	effect := 2*positiveSum/totalSum - 1

	if len(ranks) > maxExactPairs {
		distance := math.Abs(positiveSum - totalSum/2)
		variance := totalSum*(2*n+1)/12 - ties/48
		return Test{P: twoSidedNormal(distance, variance), Effect: effect}
	}
	smallerSum := min(positiveSum, totalSum-positiveSum)
	return Test{P: min(1, 2*signedRankCDF(smallerSum, ranks)), Effect: effect}
}

// Unpaired is the Mann-Whitney U test, by the normal approximation with a continuity correction.
// Values that are NaN are ignored. Its effect is also known as Cliff's delta.
func Unpaired(a, b []float64) Test {
	a = slices.DeleteFunc(slices.Clone(a), math.IsNaN)
	b = slices.DeleteFunc(slices.Clone(b), math.IsNaN)
	if min(len(a), len(b)) < minValues {
		return undefinedTest()
	}
	ranks, ties := rank(slices.Concat(a, b))
	m := float64(len(a))
	n := float64(len(b))

	// U counts the pairs in which the value from a is the larger. A tie counts half.
	u := -m * (m + 1) / 2
	for _, rankInA := range ranks[:len(a)] {
		u += rankInA
	}

	const continuityCorrection = 0.5
	distance := math.Abs(u-m*n/2) - continuityCorrection
	tieCorrection := ties / ((m + n) * (m + n - 1))
	variance := m * n / 12 * (m + n + 1 - tieCorrection)
	return Test{P: twoSidedNormal(distance, variance), Effect: 2*u/(m*n) - 1}
}

// Holm raises, in place, the P of tests that are reported together, so that P bounds the chance of any false finding
// among them. Tests whose P is NaN are not counted.
func Holm(tests []*Test) {
	tests = slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return math.IsNaN(t.P) })
	slices.SortFunc(tests, func(a, b *Test) int { return cmp.Compare(a.P, b.P) })
	highest := 0.0
	for i, test := range tests {
		adjusted := min(1, test.P*float64(len(tests)-i))
		highest = max(highest, adjusted)
		test.P = highest
	}
}

// rank numbers the values from 1, for the least, and gives equal values their mean rank. None may be NaN.
// The result ties is the sum of t³ - t over the groups of t equal values, which corrects the tests' variances.
func rank(values []float64) (ranks []float64, ties float64) {
	order := ascendingOrder(values)
	ranks = make([]float64, len(values))
	for start := 0; start < len(order); {
		end := start + 1
		for end < len(order) && values[order[end]] == values[order[start]] {
			end++
		}
		for _, i := range order[start:end] {
			ranks[i] = float64(start+end+1) / 2
		}
		t := float64(end - start)
		ties += t*t*t - t
		start = end
	}
	return ranks, ties
}

// twoSidedNormal returns the chance that a normal variable falls at least the given distance from its mean.
func twoSidedNormal(distance, variance float64) float64 {
	return min(1, 2*distuv.UnitNormal.Survival(distance/math.Sqrt(variance)))
}

// signedRankCDF returns the chance that a sum is at most limit, if each rank joins it with probability one half.
func signedRankCDF(limit float64, ranks []float64) float64 {
	// Mean ranks are multiples of one half, so chances[h] is the chance that the sum so far is h/2.
	chances := make([]float64, int(2*limit)+1)
	chances[0] = 1
	for _, rank := range ranks {
		rankInHalves := int(2 * rank)
		for halves := len(chances) - 1; halves >= 0; halves-- {
			chances[halves] /= 2
			if halves >= rankInHalves {
				chances[halves] += chances[halves-rankInHalves] / 2
			}
		}
	}

	total := 0.0
	for _, chance := range chances {
		total += chance
	}
	return total
}
