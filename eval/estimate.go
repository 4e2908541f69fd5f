package eval

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/eval/bootstrap"
	"github.com/cisave/cisave/internal/binomial"
)

// Interval holds the lower and the upper end of a 95% confidence interval.
// Both are undefined if there is too little data to give one.
type Interval [2]Number

// NewInterval returns the interval with the given ends.
func NewInterval(low, high float64) Interval { return Interval{Number(low), Number(high)} }

// NoInterval returns the interval whose ends are undefined.
func NoInterval() Interval { return Interval{Undefined(), Undefined()} }

// Low returns the lower end.
func (i Interval) Low() Number { return i[0] }

// High returns the upper end.
func (i Interval) High() Number { return i[1] }

// Defined reports whether there is an interval.
func (i Interval) Defined() bool { return i.Low().Defined() }

// Estimate is a number with its interval.
type Estimate struct {
	Value    Number   `json:"value"`
	Interval Interval `json:"interval"`
}

// Percent formats a share as "21.3% (16.0% to 26.2%)".
func (e Estimate) Percent() string {
	if !e.Interval.Defined() {
		return e.Value.Percent()
	}
	return fmt.Sprintf("%s (%s to %s)", e.Value.Percent(), e.Interval.Low().Percent(), e.Interval.High().Percent())
}

// String formats the estimate as "0.868 (0.80-0.92)".
func (e Estimate) String() string {
	if !e.Interval.Defined() {
		return e.Value.Decimal()
	}
	return fmt.Sprintf("%s (%.2f-%.2f)", e.Value.Decimal(), e.Interval.Low(), e.Interval.High())
}

// meanOfMeans takes the mean of each group, such as a project, and averages those. Empty groups are left out.
// The interval is from a bootstrap that draws groups, and then values within each group.
func meanOfMeans(seed uint64, allGroups ...[]float64) Estimate {
	var groups [][]float64
	var means []float64
	valueCount := 0
	for _, values := range allGroups {
		if len(values) > 0 {
			groups = append(groups, values)
			means = append(means, stat.Mean(values, nil))
			valueCount += len(values)
		}
	}
	if valueCount < 2 {
		return Estimate{Value: Mean(means), Interval: NoInterval()}
	}

	resampled := bootstrap.Repeat(seed, func(sampler bootstrap.Sampler) float64 {
		return resampleMeanOfMeans(sampler, groups)
	})
	return Estimate{Value: Mean(means), Interval: NewInterval(bootstrap.TrimmedInterval(resampled))}
}

func resampleMeanOfMeans(sampler bootstrap.Sampler, groups [][]float64) float64 {
	mean := 0.0
	for group := range sampler.Indices(len(groups)) {
		values := groups[group]
		sum := 0.0
		for i := range sampler.Indices(len(values)) {
			sum += values[i]
		}
		mean += sum / float64(len(values)*len(groups))
	}
	return mean
}

// proportion estimates the share of ones among outcomes that are all 0 or 1.
// The interval is Wilson's, because a bootstrap would claim certainty when all the outcomes are alike.
func proportion(outcomes []float64) Estimate {
	if len(outcomes) == 0 {
		return Estimate{Value: Undefined(), Interval: NoInterval()}
	}
	ones := floats.Sum(outcomes)
	ends := binomial.Wilson(int(ones), len(outcomes))
	return Estimate{Value: Number(ones / float64(len(outcomes))), Interval: NewInterval(ends[0], ends[1])}
}
