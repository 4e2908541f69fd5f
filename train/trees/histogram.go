package trees

// rowStat is what one row adds to the sums of its node.
//
// In boosting, target is the row's negative gradient and weight is its hessian. In a forest, weight is the row's
// weight in the bootstrap sample, and target is the same for a positive row and zero for a negative one.
// With those meanings, one formula gives both the gain of a Newton step and the Gini gain; see [splitRules.score].
type rowStat struct {
	target, weight float64
}

// sums describes a set of rows: the totals of their rowStats, and their number.
type sums struct {
	target, weight, rows float64
}

func (s sums) plus(other sums) sums {
	return sums{target: s.target + other.target, weight: s.weight + other.weight, rows: s.rows + other.rows}
}

func (s sums) minus(other sums) sums {
	return sums{target: s.target - other.target, weight: s.weight - other.weight, rows: s.rows - other.rows}
}

func (s *sums) addRow(stat rowStat) {
	s.target += stat.target
	s.weight += stat.weight
	s.rows++
}

// cell holds the sums of one bin. It is padded to 32 bytes, so that one vector instruction can add to it.
type cell struct {
	sums
	_ float64
}

// histogram holds, for one feature and one node, the sums of the rows in each bin.
type histogram [binCount]cell

// subtract removes the rows that other has counted, from a feature whose values take the given number of bins.
func (h *histogram) subtract(other *histogram, bins int) {
	for bin := range h[:bins] {
		h[bin].sums = h[bin].minus(other[bin].sums)
	}
	h[missingBin].sums = h[missingBin].minus(other[missingBin].sums)
}

// groupSize is the number of features whose histograms boosting fills in one pass over the rows.
// That many histograms together fit in the processor's fastest cache. The assembly code depends on this number.
const groupSize = 4

// groupBins holds one row's bins for a group of features.
type groupBins [groupSize]uint8

// groupHistograms holds one node's histograms for a group of features.
type groupHistograms [groupSize]histogram

// groupFeatures returns the bins by group and then by row.
// Feature f is at position f%groupSize of group f/groupSize. The last group is filled up with zeros.
func groupFeatures(features []binnedFeature, rows int) [][]groupBins {
	groups := make([][]groupBins, (len(features)+groupSize-1)/groupSize)
	for group := range groups {
		groups[group] = make([]groupBins, rows)
	}
	for f, feature := range features {
		group := groups[f/groupSize]
		for row, bin := range feature.bins {
			group[row][f%groupSize] = bin
		}
	}
	return groups
}

// accumulatePortably adds stats[i] to the cells of row rows[i], for each i in ascending order.
func accumulatePortably(histograms *groupHistograms, bins []groupBins, rows []int32, stats []rowStat) {
	for i, row := range rows {
		stat := stats[i]
		for position, bin := range bins[row] {
			histograms[position][bin].addRow(stat)
		}
	}
}
