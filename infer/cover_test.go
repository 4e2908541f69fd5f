package infer

import (
	"slices"
	"testing"
)

func TestCoverTestsEachEditBeforeItRepeatsOne(t *testing.T) {
	// The edits' risks are 1 each, and the items take 4 seconds. Alone, the first item is worth (1 - 0.25) / 2 / 0.25,
	// which is 1.5, as is the second. After the first, the second is worth 0.5. The third is worth 1.
	items := []coverItem{
		{cost: 1, shares: []editShare{{edit: 0, share: 0.5}}},
		{cost: 1, shares: []editShare{{edit: 0, share: 0.5}}},
		{cost: 2, shares: []editShare{{edit: 1, share: 1}}},
	}
	for leastWorth, want := range map[float64][]int{0: {0, 2, 1}, 0.5: {0, 2, 1}, 0.6: {0, 2}, 1.2: {0}, 99: {0}} {
		if got := cover(items, 2, leastWorth); !slices.Equal(got, want) {
			t.Errorf("a least worth of %v takes %v, want %v", leastWorth, got, want)
		}
	}
}
