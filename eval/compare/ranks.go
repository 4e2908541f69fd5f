package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Test is the result of a two-sided rank test. Both figures are NaN if there was nothing to compare.
type Test struct {
	P float64
	// Effect is the rank-biserial correlation: 1 if the first is always the larger, -1 if always the smaller.
	Effect float64
}

// ranks gives tied values their mean rank. ties is the sum of t³ - t over the groups of t equal values.
func ranks(values []float64) (rank []float64, ties float64) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	rank = make([]float64, len(values))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && values[order[end]] == values[order[start]] {
			end++
		}
		for _, i := range order[start:end] {
			rank[i] = float64(start+end+1) / 2
		}
		t := float64(end - start)
		ties += t*t*t - t
	}
	return rank, ties
}

func twoSided(distance, variance float64) float64 {
	return min(1, 2*distuv.UnitNormal.Survival(distance/math.Sqrt(variance)))
}

// Paired is Wilcoxon's signed-rank test. Equal pairs are dropped, and if all are equal, P is 1 and the effect 0.
// It is exact for up to 50 pairs, and then normal.
func Paired(a, b []float64) Test {
	const mostExact = 50
	var differences, sizes []float64
	pairs := 0
	for p := range a {
		if d := a[p] - b[p]; !math.IsNaN(d) {
			pairs++
			if d != 0 {
				differences = append(differences, d)
				sizes = append(sizes, math.Abs(d))
			}
		}
	}
	if pairs < 2 {
		return Test{math.NaN(), math.NaN()}
	} else if len(sizes) == 0 {
		return Test{P: 1}
	}
	rank, ties := ranks(sizes)
	n := float64(len(rank))
	positive := 0.0
	for i, d := range differences {
		if d > 0 {
			positive += rank[i]
		}
	}
	total := n * (n + 1) / 2
	test := Test{Effect: 2*positive/total - 1}
	if len(rank) > mostExact {
		test.P = twoSided(math.Abs(positive-total/2), total*(2*n+1)/12-ties/48)
	} else {
		test.P = min(1, 2*chanceOfAtMost(min(positive, total-positive), rank))
	}
	return test
}

// chanceOfAtMost is that of a sum to which each rank, a whole or a half, belongs by the toss of a coin.
func chanceOfAtMost(sum float64, rank []float64) (chance float64) {
	chances := make([]float64, int(2*sum)+1)
	chances[0] = 1
	for _, r := range rank {
		for halves := len(chances) - 1; halves >= 0; halves-- {
			chances[halves] /= 2
			if halves >= int(2*r) {
				chances[halves] += chances[halves-int(2*r)] / 2
			}
		}
	}
	for _, c := range chances {
		chance += c
	}
	return chance
}

// Unpaired is the Mann-Whitney test, by the normal approximation. Its effect is also known as Cliff's delta.
func Unpaired(a, b []float64) Test {
	a = slices.DeleteFunc(slices.Clone(a), math.IsNaN)
	b = slices.DeleteFunc(slices.Clone(b), math.IsNaN)
	if min(len(a), len(b)) < 2 {
		return Test{math.NaN(), math.NaN()}
	}
	rank, ties := ranks(slices.Concat(a, b))
	m := float64(len(a))
	n := float64(len(b))
	wins := -m * (m + 1) / 2
	for _, r := range rank[:len(a)] {
		wins += r
	}
	return Test{twoSided(math.Abs(wins-m*n/2)-0.5, m*n/12*(m+n+1-ties/((m+n)*(m+n-1)))), 2*wins/(m*n) - 1}
}

// Holm adjusts the P of tests that are reported together, so that their chance of any false finding is what P says.
func Holm(tests []*Test) {
	tests = slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return math.IsNaN(t.P) })
	slices.SortFunc(tests, func(a, b *Test) int { return cmp.Compare(a.P, b.P) })
	highest := 0.0
	for i, test := range tests {
		highest = max(highest, min(1, test.P*float64(len(tests)-i)))
		test.P = highest
	}
}
