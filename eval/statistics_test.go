package eval

import (
	"math"
	"testing"
)

func TestOrderStatistics(t *testing.T) {
	values := []float64{math.NaN()}
	for i := 100; i >= 1; i-- {
		values = append(values, float64(i))
	}
	if got := Median(values); got != 50.5 {
		t.Errorf("the median is %v", got)
	}
	if got := tenthPercentile(values); got != 11 {
		t.Errorf("the tenth percentile is %v", got)
	}
	// Tables of the binomial distribution give ranks 40 and 61 for 100 values.
	if got := medianInterval(values); got != NewInterval(40, 61) {
		t.Errorf("the median's interval is %v", got)
	}
	if got := medianInterval(values[:6]); got.Defined() {
		t.Errorf("five values give the interval %v", got)
	}
}

func TestEveryProjectCountsOnce(t *testing.T) {
	got := meanOfMeans(1, []float64{0, 0, 0, 0, 0, 0}, nil, []float64{1})
	// A quarter of the draws hold only the first project, and a quarter only the last.
	want := Estimate{Value: 0.5, Interval: NewInterval(0, 1)}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPercentNeverRoundsToPerfect(t *testing.T) {
	for number, want := range map[Number]string{1: "100.0%", 0.99999: "99.9%", 0.1234: "12.3%", 0: "0.0%"} {
		if got := number.Percent(); got != want {
			t.Errorf("%v reads %s, want %s", number, got, want)
		}
	}
}
