package binomial

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The values are worked by hand, with z² = 3.8415.
func TestWilson(t *testing.T) {
	cases := []struct {
		successes, trials int
		want              [2]float64
	}{
		// With no successes, the upper end is z² / (n + z²).
		{successes: 0, trials: 10, want: [2]float64{0, 0.2775}},
		{successes: 10, trials: 10, want: [2]float64{0.7225, 1}},
		// At one half, the interval reaches z / (2 √(n + z²)) to each side.
		{successes: 50, trials: 100, want: [2]float64{0.4038, 0.5962}},
		{successes: 0, trials: 0, want: [2]float64{math.NaN(), math.NaN()}},
	}
	for _, c := range cases {
		got := Wilson(c.successes, c.trials)
		if !cmp.Equal(got, c.want, cmpopts.EquateApprox(0, 1e-4), cmpopts.EquateNaNs()) {
			t.Errorf("%d of %d give %v, want %v", c.successes, c.trials, got, c.want)
		}
	}
}
