package trees

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/internal/parallel"
)

const (
	// valueBins is the most bins that a feature's values can take. They are numbered from 0.
	valueBins = 255
	// missingBin is reserved for missing values.
	missingBin = valueBins
	binCount   = valueBins + 1

	// edgeSampleSize is about the most rows from which a feature's bin edges are chosen.
	edgeSampleSize = 200_000
	// largestThreshold bounds all edges. It is also the threshold of a split that parts missing values from the rest.
	largestThreshold = 1e300
)

// binnedFeature is one feature with each value replaced by the number of its bin.
//
// A value x is in bin i if edges[i-1] < x <= edges[i]. The first bin has no lower edge and the last no upper one,
// so there are len(edges)+1 bins. NaN is in missingBin.
type binnedFeature struct {
	// column is the feature's index in Data.
	column int
	// bins has an entry for each row.
	bins  []uint8
	edges []float64
}

// binFeatures bins every column. It returns the features in the order of their names,
// so that ties and random draws do not depend on the order of a table's columns.
func binFeatures(data *Data, seed uint64) []binnedFeature {
	features := make([]binnedFeature, len(data.columns))
	for i := range features {
		features[i].column = i
	}
	slices.SortStableFunc(features, func(a, b binnedFeature) int {
		return cmp.Compare(data.Features[a.column], data.Features[b.column])
	})

	parallel.Each(len(features), func(i int) {
		feature := &features[i]
		values := data.columns[feature.column]
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		feature.edges = chooseEdges(sortedSample(values, random))
		feature.bins = assignBins(values, feature.edges)
	})
	return features
}

// sortedSample returns the values that are not missing, in ascending order.
// Of a column with more than edgeSampleSize rows, it takes about that many rows at random.
func sortedSample(column []float64, random *rand.Rand) []float64 {
	sample := make([]float64, 0, min(len(column), edgeSampleSize))
	for _, value := range column {
		if math.IsNaN(value) {
			continue
		}
		if len(column) <= edgeSampleSize || random.IntN(len(column)) < edgeSampleSize {
			sample = append(sample, clamp(value, -largestThreshold, largestThreshold))
		}
	}
	slices.Sort(sample)
	return sample
}

// chooseEdges returns fewer than valueBins ascending edges, each halfway between two neighbouring values.
//
// If there are at most valueBins distinct values, each gets its own bin. Otherwise a value that would fill a bin alone
// gets its own, and the other values share the remaining bins evenly. Plain quantiles would waste many bins on a very
// common value, such as zero.
func chooseEdges(sorted []float64) []float64 {
	distinct, counts := countDistinct(sorted)
	hasOwnBin := func(i int) bool {
		return len(distinct) <= valueBins || counts[i]*valueBins >= len(sorted)
	}

	// These count the rows and the bins that are still to be shared.
	rowsLeft := len(sorted)
	binsLeft := valueBins
	for i, count := range counts {
		if hasOwnBin(i) {
			rowsLeft -= count
			binsLeft--
		}
	}

	var edges []float64
	rowsInBin := 0
	for i := 0; i+1 < len(distinct) && len(edges) < valueBins-1; i++ {
		if !hasOwnBin(i) {
			rowsInBin += counts[i]
			hasRoom := rowsInBin*binsLeft < rowsLeft
			if hasRoom && !hasOwnBin(i+1) {
				continue
			}
			rowsLeft -= rowsInBin
			binsLeft--
			rowsInBin = 0
		}
		edges = append(edges, edgeBetween(distinct[i], distinct[i+1]))
	}
	return edges
}

// countDistinct returns each distinct value of a sorted slice, and how often it occurs.
func countDistinct(sorted []float64) (distinct []float64, counts []int) {
	for i, value := range sorted {
		if i == 0 || value != sorted[i-1] {
			distinct = append(distinct, value)
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return distinct, counts
}

// edgeBetween returns an edge with low <= edge < high.
func edgeBetween(low, high float64) float64 {
	middle := (low + high) / 2
	if middle >= high { // The two are adjacent floating-point numbers, and the mean was rounded up.
		return low
	}
	return middle
}

// assignBins returns the bin of each value.
//
// It is a binary search among the edges. Searching for one value at a time is slower, since each step waits for the
// one before and has a branch that cannot be predicted. So each step is taken for a whole batch, without a branch.
func assignBins(column, edges []float64) []uint8 {
	const batchSize = 1024

	// With this padding every search takes the same steps, and any uint8 is a valid index.
	var padded [binCount]float64
	copy(padded[:], edges)
	for i := len(edges); i < binCount; i++ {
		padded[i] = math.Inf(1)
	}

	bins := make([]uint8, len(column))
	for start := 0; start < len(column); start += batchSize {
		values := column[start:min(start+batchSize, len(column))]
		batchBins := bins[start:][:len(values)]
		for step := uint8(binCount / 2); step > 0; step /= 2 {
			for i, value := range values {
				isAbove := padded[batchBins[i]+step-1] < value
				batchBins[i] += step * indicator(isAbove)
			}
		}
		for i, value := range values {
			if math.IsNaN(value) {
				batchBins[i] = missingBin
			}
		}
	}
	return bins
}

// indicator returns 1 for true and 0 for false. It compiles to code without a branch,
// and is only for hot loops whose condition the processor cannot predict.
func indicator(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}

func clamp(value, low, high float64) float64 {
	return max(low, min(value, high))
}
