package trees

import "golang.org/x/sys/cpu"

// prefetched is how many rows countAVX looks ahead.
const prefetched = 32

// count is countPortably, to the bit. Boosting spends most of its time here, and Go does not vectorise.
func count(hists *[4]histogram, bins []quad, rows []int32, stats []rowStat) {
	if fast := len(rows) - prefetched; fast > 0 && cpu.X86.HasAVX {
		countAVX(hists, &bins[0], &rows[0], &stats[:fast][0], fast)
		rows = rows[fast:]
		stats = stats[fast:]
	}
	countPortably(hists, bins, rows, stats)
}

//go:noescape
func countAVX(hists *[4]histogram, bins *quad, rows *int32, stats *rowStat, n int)
