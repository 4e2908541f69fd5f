package bootstrap

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Published intervals depend on this order of draws.
func TestNestedLoopsDrawInTheOrderOfUse(t *testing.T) {
	got := Repeat(7, func(sampler Sampler) (drawn []int) {
		for group := range sampler.Indices(3) {
			drawn = append(drawn, group)
			drawn = slices.AppendSeq(drawn, sampler.Indices(2))
		}
		return drawn
	})
	if len(got) != Draws {
		t.Fatalf("got %d resamples, want %d", len(got), Draws)
	}

	random := rand.New(rand.NewPCG(7, 0))
	for draw := range got {
		var want []int
		for range 3 {
			want = append(want, random.IntN(3), random.IntN(2), random.IntN(2))
		}
		if !slices.Equal(got[draw], want) {
			t.Fatalf("resample %d is %v, want %v", draw, got[draw], want)
		}
	}
}

// countdown returns the numbers from n down to 1.
func countdown(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(n - i)
	}
	return values
}

func TestIntervalsTakeTheDocumentedRanks(t *testing.T) {
	statistics := countdown(Draws)
	if low, high := TrimmedInterval(statistics); low != 26 || high != 975 {
		t.Errorf("the trimmed interval is %v to %v, want 26 to 975", low, high)
	}
	if low, high := QuantileInterval(statistics); low != 25 || high != 975 {
		t.Errorf("the quantile interval is %v to %v, want 25 to 975", low, high)
	}
	if !slices.Equal(statistics, countdown(Draws)) {
		t.Error("the caller's statistics were reordered")
	}
}

func TestQuantileIntervalNeedsAMajorityOfValues(t *testing.T) {
	missing := slices.Repeat([]float64{math.NaN()}, 40)
	if low, high := QuantileInterval(slices.Concat(missing, countdown(80))); low != 2 || high != 78 {
		t.Errorf("80 values of 120 give %v to %v, want 2 to 78", low, high)
	}
	if low, high := QuantileInterval(slices.Concat(missing, countdown(40))); !math.IsNaN(low) || !math.IsNaN(high) {
		t.Errorf("40 values of 80 give %v to %v, want NaN", low, high)
	}
}
