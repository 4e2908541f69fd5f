package trees

import "github.com/cisave/cisave/internal/parallel"

// partition moves the rows that go left to the front of rows, and returns the two parts. Each part keeps its order.
// The bins are those of the split's feature, and scratch must be at least as long as rows.
func (s split) partition(bins []uint8, rows, scratch []int32) (left, right []int32) {
	var goesLeft [binCount]uint8
	for bin := range int(s.lastLeftBin) + 1 {
		goesLeft[bin] = 1
	}
	if s.missingLeft {
		goesLeft[missingBin] = 1
	}

	leftCount := 0
	for i, row := range rows {
		// Each row is written to both sides, and only one side advances. A branch here could not be predicted.
		rows[leftCount] = row
		scratch[i-leftCount] = row
		leftCount += int(goesLeft[bins[row]])
	}
	copy(rows[leftCount:], scratch)
	return rows[:leftCount], rows[leftCount:]
}

// partitionInParallel gives the same result as partition, using the given number of threads.
func (s split) partitionInParallel(
	team *parallel.Team, threads int, bins []uint8, rows, scratch []int32,
) (left, right []int32) {
	// Each thread partitions a copy of one stretch of the rows. The left parts come first in parts.
	parts := make([][]int32, 2*threads)
	team.Each(threads, func(thread int) {
		from, to := stretch(len(rows), thread, threads)
		copy(scratch[from:to], rows[from:to])
		parts[thread], parts[threads+thread] = s.partition(bins, scratch[from:to], rows[from:to])
	})

	starts := make([]int, len(parts)+1)
	for i, part := range parts {
		starts[i+1] = starts[i] + len(part)
	}
	team.Each(len(parts), func(i int) { copy(rows[starts[i]:], parts[i]) })

	leftCount := starts[threads]
	return rows[:leftCount], rows[leftCount:]
}

// stretch returns the range of items that falls to one thread when they are shared evenly.
func stretch(items, thread, threads int) (from, to int) {
	return thread * items / threads, (thread + 1) * items / threads
}
