// Package bootstrap estimates how much a statistic would vary, by computing it again on resamples of the data.
//
// [Repeat] computes the statistic on each resample. [TrimmedInterval] or [QuantileInterval] then turns the results
// into a 95% interval. The same seed always gives the same resamples.
package bootstrap

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Draws is the number of resamples.
const Draws = 1000

// Sampler is the source of randomness for one call of [Repeat].
type Sampler struct {
	random *rand.Rand
}

// Indices yields n indices from 0 to n-1, drawn with replacement. Each is drawn only when the loop asks for it,
// so loops can be nested to resample groups and then the values within each group.
func (s Sampler) Indices(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for range n {
			if !yield(s.random.IntN(n)) {
				return
			}
		}
	}
}

// Repeat calls statistic [Draws] times, one call after another, and returns the results.
// Each call draws its own resample from the sampler.
func Repeat[T any](seed uint64, statistic func(Sampler) T) []T {
	sampler := Sampler{random: rand.New(rand.NewPCG(seed, 0))}
	results := make([]T, Draws)
	for i := range results {
		results[i] = statistic(sampler)
	}
	return results
}

// TrimmedInterval returns the range that is left when the lowest and the highest 2.5% of the statistics are dropped.
// Of 1,000 statistics, that is the 26th to the 975th. NaN counts as lower than every number.
// It panics if there are no statistics.
func TrimmedInterval(statistics []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(statistics))
	dropped := len(sorted) * 25 / 1000
	return sorted[dropped], sorted[len(sorted)-1-dropped]
}

// QuantileInterval returns the empirical 2.5% and 97.5% quantiles of the statistics that are not NaN.
// Of 1,000 statistics, those are the 25th and the 975th. Both ends are NaN unless more than half have a value.
func QuantileInterval(statistics []float64) (low, high float64) {
	defined := slices.DeleteFunc(slices.Clone(statistics), math.IsNaN)
	if len(defined) <= len(statistics)/2 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(defined)
	low = stat.Quantile(0.025, stat.Empirical, defined, nil)
	high = stat.Quantile(0.975, stat.Empirical, defined, nil)
	return low, high
}
