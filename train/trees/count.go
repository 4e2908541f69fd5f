package trees

// quad holds one row's bins of four features. Their histograms together fit the fastest cache.
type quad [4]uint8

func interleave(features []binned, rows int) [][]quad {
	quads := make([][]quad, (len(features)+3)/4)
	for q := range quads {
		quads[q] = make([]quad, rows)
	}
	for f, feature := range features {
		for row, bin := range feature.bins {
			quads[f/4][row][f%4] = bin
		}
	}
	return quads
}

// countPortably adds stats[i] to the bins of rows[i], in that order.
func countPortably(hists *[4]histogram, bins []quad, rows []int32, stats []rowStat) {
	for i, row := range rows {
		stat := stats[i]
		for f, bin := range bins[row] {
			cell := &hists[f][bin]
			cell.target += stat.target
			cell.weight += stat.weight
			cell.rows++
		}
	}
}
