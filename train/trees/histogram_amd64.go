package trees

import "golang.org/x/sys/cpu"

// prefetchDistance is how many rows ahead accumulateAVX asks the processor to load bins.
const prefetchDistance = 32

// accumulate gives the same result as accumulatePortably, to the last bit.
// It uses assembly because boosting spends most of its time here, and the Go compiler does not vectorise loops.
func accumulate(histograms *groupHistograms, bins []groupBins, rows []int32, stats []rowStat) {
	// The assembly code reads ahead in rows, so it must leave the last ones to the portable code.
	n := len(rows) - prefetchDistance
	if n > 0 && cpu.X86.HasAVX {
		accumulateAVX(histograms, &bins[0], &rows[0], &stats[:n][0], n)
		rows = rows[n:]
		stats = stats[n:]
	}
	accumulatePortably(histograms, bins, rows, stats)
}

// accumulateAVX adds n rows, where n is at least 1. It reads n+prefetchDistance entries of rows, and checks no bounds.
//
//go:noescape
func accumulateAVX(histograms *groupHistograms, bins *groupBins, rows *int32, stats *rowStat, n int)
