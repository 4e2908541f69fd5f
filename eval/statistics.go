package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Values returns a number for each item, such as each project's saving, in the form that [Median] and [Mean] take.
func Values[Item any, N ~float64](items []Item, value func(Item) N) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = float64(value(item))
	}
	return values
}

// sortedDefined returns the values that are not NaN, in rising order.
func sortedDefined(values []float64) []float64 {
	defined := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(defined)
	return defined
}

// Median returns the middle value, or the mean of the middle two. It ignores NaN, and is undefined without values.
func Median(values []float64) Number {
	sorted := sortedDefined(values)
	if len(sorted) == 0 {
		return Undefined()
	}
	return Number((sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2)
}

// Mean returns the arithmetic mean. It ignores NaN, and is undefined without values.
func Mean(values []float64) Number { return Number(stat.Mean(sortedDefined(values), nil)) }

// minimum ignores NaN, and is undefined without values.
func minimum(values []float64) Number {
	sorted := sortedDefined(values)
	if len(sorted) == 0 {
		return Undefined()
	}
	return Number(sorted[0])
}

// tenthPercentile returns the value that has a tenth of all values, rounded down, below it. It ignores NaN.
func tenthPercentile(values []float64) Number {
	sorted := sortedDefined(values)
	if len(sorted) == 0 {
		return Undefined()
	}
	return Number(sorted[len(sorted)/10])
}

// medianInterval returns the 95% interval that order statistics give for a median. It ignores NaN.
// Fewer than six values give no interval.
func medianInterval(values []float64) Interval {
	const tailProbability = 0.025
	sorted := sortedDefined(values)
	if len(sorted) == 0 {
		return NoInterval()
	}

	// Each value is as likely to lie below the true median as above it.
	countBelow := distuv.Binomial{N: float64(len(sorted)), P: 0.5}
	rank := 0
	for countBelow.CDF(float64(rank)) <= tailProbability {
		rank++
	}
	if rank == 0 {
		return NoInterval()
	}
	return NewInterval(sorted[rank-1], sorted[len(sorted)-rank])
}
