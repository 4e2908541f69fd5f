package eval

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Figure is a number that may be undefined: NaN here, and null in JSON.
type Figure float64

// MarshalJSON implements json.Marshaler.
func (f Figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// Percent returns the figure as 12.3%, or a dash. Only all and nothing read 100.0% and 0.0%.
func (f Figure) Percent() string {
	switch {
	case math.IsNaN(float64(f)):
		return "-"
	case f > 0 && f < 1:
		f = max(0.001, min(f, 0.999))
	}
	return fmt.Sprintf("%.1f%%", 100*f)
}

// defined returns, sorted, the values that are not NaN. The functions below all ignore the others.
func defined(values []float64) []float64 {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(values)
	return values
}

// Median averages the two middle values of an even number.
func Median(values []float64) Figure {
	sorted := defined(values)
	if len(sorted) == 0 {
		return Figure(math.NaN())
	}
	return Figure((sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2)
}

// tenthPercentile is the value with a tenth of the others, rounded down, below it.
func tenthPercentile(values []float64) Figure {
	sorted := defined(values)
	if len(sorted) == 0 {
		return Figure(math.NaN())
	}
	return Figure(sorted[len(sorted)/10])
}

// Mean is the arithmetic one.
func Mean(values []float64) Figure { return Figure(stat.Mean(defined(values), nil)) }

// medianInterval is the 95% interval that order statistics give for a median.
// Fewer than six values give none.
func medianInterval(values []float64) [2]Figure {
	sorted := defined(values)
	below := distuv.Binomial{N: float64(len(sorted)), P: 0.5}
	outside := 0
	for len(sorted) > 0 && below.CDF(float64(outside)) <= 0.025 {
		outside++
	}
	if outside == 0 {
		return [2]Figure{Figure(math.NaN()), Figure(math.NaN())}
	}
	return [2]Figure{Figure(sorted[outside-1]), Figure(sorted[len(sorted)-outside])}
}
