//go:build !amd64

package trees

func count(hists *[4]histogram, bins []quad, rows []int32, stats []rowStat) {
	countPortably(hists, bins, rows, stats)
}
