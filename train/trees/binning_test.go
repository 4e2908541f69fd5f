package trees

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

func TestAValueOnAnEdgeIsInTheLowerBin(t *testing.T) {
	values := []float64{math.Inf(-1), 1, 1.5, 2, 2.5, math.Inf(1), math.NaN()}
	want := []uint8{0, 0, 1, 1, 2, 2, missingBin}
	if got := assignBins(values, []float64{1, 2}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACommonValueTakesOnlyOneBin(t *testing.T) {
	// After the zeros, 508 values share the other 254 bins, two to each.
	values := make([]float64, 10_000)
	for i := range 508 {
		values = append(values, float64(i+1))
	}
	edges := chooseEdges(values)
	if len(edges) != valueBins-1 || !slices.Equal(edges[:3], []float64{0.5, 2.5, 4.5}) {
		t.Errorf("the edges are %v", edges)
	}
}

func TestEdgesRiseAndSeparateFewValues(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-largestThreshold, largestThreshold))
		size := rapid.IntRange(0, 1000).Draw(t, "size")
		values := rapid.SliceOfN(value, size, size).Draw(t, "values")
		slices.Sort(values)

		edges := chooseEdges(values)
		if len(edges) >= valueBins || !slices.IsSorted(edges) {
			t.Fatalf("the edges are too many, or do not rise: %v", edges)
		}
		distinct := len(slices.Compact(values))
		if distinct <= valueBins && len(slices.Compact(edges)) != max(distinct-1, 0) {
			t.Fatalf("%d distinct values give the edges %v", distinct, edges)
		}
	})
}
