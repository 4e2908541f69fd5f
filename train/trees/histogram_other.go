//go:build !amd64

package trees

func accumulate(histograms *groupHistograms, bins []groupBins, rows []int32, stats []rowStat) {
	accumulatePortably(histograms, bins, rows, stats)
}
