package trees

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/internal/parallel"
)

const (
	// Values take the bins below missingBin.
	missingBin = 255
	binCount   = missingBin + 1
	// edgeSample is the number of rows from which bin edges are chosen.
	edgeSample = 200_000
	// aboveAll is the threshold of a split that parts missing values from all others.
	aboveAll = 1e300
)

// binned is one feature as bin numbers. A value x is in bin i if
// edges[i-1] < x <= edges[i]; the last bin has no upper edge.
type binned struct {
	column int // in Data
	bins   []uint8
	edges  []float64
}

// binAll returns the features in the order of their names, so that ties and
// random draws do not depend on the order of a table's columns.
func binAll(data *Data, seed uint64) []binned {
	features := make([]binned, len(data.columns))
	for f := range features {
		features[f].column = f
	}
	slices.SortStableFunc(features, func(a, b binned) int { return cmp.Compare(data.Features[a.column], data.Features[b.column]) })
	parallel.Each(len(features), func(f int) {
		column := data.columns[features[f].column]
		edges := chooseEdges(sampleValues(column, rand.New(rand.NewPCG(seed, uint64(f)))))
		features[f].bins, features[f].edges = binsOf(column, edges), edges
	})
	return features
}

// binsOf takes a binary search's steps for many values together, without a branch, so that none waits for another.
func binsOf(column, edges []float64) []uint8 {
	const together = 1024
	bins := make([]uint8, len(column))
	table := (*[binCount]float64)(append(slices.Clone(edges), slices.Repeat([]float64{math.Inf(1)}, binCount-len(edges))...))
	for from := 0; from < len(column); from += together {
		values := column[from:min(from+together, len(column))]
		own := bins[from:][:len(values)]
		for step := uint8(binCount / 2); step > 0; step /= 2 {
			for i, value := range values {
				own[i] += step * one(table[own[i]+step-1] < value)
			}
		}
		for i, value := range values {
			if math.IsNaN(value) {
				own[i] = missingBin
			}
		}
	}
	return bins
}

// sampleValues returns, sorted, about edgeSample of the values that are not missing.
func sampleValues(column []float64, random *rand.Rand) []float64 {
	values := make([]float64, 0, min(len(column), edgeSample))
	for _, value := range column {
		if !math.IsNaN(value) && (len(column) <= edgeSample || random.IntN(len(column)) < edgeSample) {
			values = append(values, max(-aboveAll, min(value, aboveAll)))
		}
	}
	slices.Sort(values)
	return values
}

// chooseEdges gives each distinct value a bin if there are few. Otherwise it
// fills bins evenly, except that a very common value gets one to itself and
// does not use up the others' share, as it would with plain quantiles.
func chooseEdges(sorted []float64) []float64 {
	var distinct []float64
	var counts []int
	for i, value := range sorted {
		if i == 0 || value != sorted[i-1] {
			distinct = append(distinct, value)
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	common := func(i int) bool { return len(distinct) <= missingBin || counts[i]*missingBin >= len(sorted) }
	rowsLeft := len(sorted)
	binsLeft := missingBin
	for i, count := range counts {
		if common(i) {
			rowsLeft = rowsLeft - count
			binsLeft--
		}
	}
	var edges []float64
	inBin := 0
	for i := 0; i+1 < len(distinct) && len(edges) < missingBin-1; i++ {
		if !common(i) {
			inBin += counts[i]
		}
		if !common(i) && !common(i+1) && inBin*binsLeft < rowsLeft {
			continue
		}
		if inBin > 0 {
			rowsLeft = rowsLeft - inBin
			binsLeft--
			inBin = 0
		}
		edge := (distinct[i] + distinct[i+1]) / 2
		if edge >= distinct[i+1] { // Neighbouring doubles have nothing between them.
			edge = distinct[i]
		}
		edges = append(edges, edge)
	}
	return edges
}
