package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/internal/binomial"
)

// Estimate is a figure and its 95% interval, which is null where there is too little to give one.
type Estimate struct {
	Value    Figure    `json:"value"`
	Interval [2]Figure `json:"interval"`
}

// Undefined returns the figure that has no value.
func Undefined() Figure { return Figure(math.NaN()) }

// meanOfMeans averages over groups, such as projects, the mean of each one's
// values. Its bootstrap draws groups, and then values within each.
func meanOfMeans(seed uint64, groups ...[]float64) Estimate {
	const draws = 1000
	groups = slices.DeleteFunc(slices.Clone(groups), func(values []float64) bool { return len(values) == 0 })
	means := make([]float64, len(groups))
	for g, values := range groups {
		means[g] = stat.Mean(values, nil)
	}
	estimate := Estimate{Mean(means), [2]Figure{Undefined(), Undefined()}}
	if len(slices.Concat(groups...)) < 2 {
		return estimate
	}
	random := rand.New(rand.NewPCG(seed, 0))
	drawn := make([]float64, draws)
	for d := range drawn {
		for range groups {
			values := groups[random.IntN(len(groups))]
			sum := 0.0
			for range values {
				sum += values[random.IntN(len(values))]
			}
			drawn[d] += sum / float64(len(values)*len(groups))
		}
	}
	slices.Sort(drawn)
	estimate.Interval = [2]Figure{Figure(drawn[draws/40]), Figure(drawn[draws-1-draws/40])}
	return estimate
}

// shareEstimate takes ones and zeros. A bootstrap would claim certainty when all are alike.
func shareEstimate(outcomes []float64) Estimate {
	if len(outcomes) == 0 {
		return Estimate{Undefined(), [2]Figure{Undefined(), Undefined()}}
	}
	ones := 0
	for _, outcome := range outcomes {
		ones += int(outcome)
	}
	interval := binomial.Wilson(ones, len(outcomes))
	return Estimate{Figure(float64(ones) / float64(len(outcomes))), [2]Figure{Figure(interval[0]), Figure(interval[1])}}
}

// Decimal returns the figure as 0.123, or a dash.
func (f Figure) Decimal() string {
	if math.IsNaN(float64(f)) {
		return "-"
	}
	return fmt.Sprintf("%.3f", f)
}

// Percent returns 21.3% (16.0% to 26.2%).
func (e Estimate) Percent() string {
	if math.IsNaN(float64(e.Interval[0])) {
		return e.Value.Percent()
	}
	return fmt.Sprintf("%s (%s to %s)", e.Value.Percent(), e.Interval[0].Percent(), e.Interval[1].Percent())
}

// String returns 0.868 (0.80-0.92).
func (e Estimate) String() string {
	if math.IsNaN(float64(e.Interval[0])) {
		return e.Value.Decimal()
	}
	return fmt.Sprintf("%s (%.2f-%.2f)", e.Value.Decimal(), e.Interval[0], e.Interval[1])
}
