package trees

import (
	"slices"
	"testing"
)

func TestPartitionKeepsTheOrderAtAnyThreadCount(t *testing.T) {
	bins := []uint8{5, 1, missingBin, 2, 3, 0, 9}
	s := split{lastLeftBin: 2, missingLeft: true}
	scratch := make([]int32, len(bins))
	allRows := func() []int32 { return []int32{0, 1, 2, 3, 4, 5, 6} }
	check := func(left, right []int32) {
		t.Helper()
		if !slices.Equal(left, []int32{1, 2, 3, 5}) || !slices.Equal(right, []int32{0, 4, 6}) {
			t.Errorf("the parts are %v and %v", left, right)
		}
	}

	check(s.partition(bins, allRows(), scratch))
	check(s.partitionInParallel(nil, 2, bins, allRows(), scratch))
	check(s.partitionInParallel(nil, 3, bins, allRows(), scratch))
}
