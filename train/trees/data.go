// Package trees fits random forests and gradient-boosted trees for two classes.
//
// Both learners bin each feature once and find splits from histograms. They
// take row weights, learn where missing values (NaN) should go, use every
// processor, and give the same model for the same data and seed at any number
// of threads. The result is a [models.Ensemble]; this package does not predict.
package trees

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Data is a training table, stored by column.
type Data struct {
	Features []string
	columns  [][]float64
	labels   []bool
	weights  []float64
}

// NewData returns an empty table with the given features.
func NewData(features []string) *Data {
	return &Data{Features: features, columns: make([][]float64, len(features))}
}

// Grow makes room for so many more rows.
func (d *Data) Grow(rows int) {
	for c := range d.columns {
		d.columns[c] = slices.Grow(d.columns[c], rows)
	}
}

// FromColumns takes over a table's slices. Its rows are as for Add.
func FromColumns(features []string, columns [][]float64, labels []bool, weights []float64) *Data {
	if slices.Contains(weights, 0) {
		for c := range columns {
			columns[c] = weighted(columns[c], weights)
		}
		labels = weighted(labels, weights)
		weights = weighted(weights, weights)
	}
	return &Data{features, columns, labels, weights}
}

// weighted drops, in place, the values whose weight is zero.
func weighted[T bool | float64](values []T, weights []float64) []T {
	kept := values[:0]
	for row, value := range values {
		if weights[row] != 0 {
			kept = append(kept, value)
		}
	}
	return kept
}

// Add appends a row. A row of weight zero is left out. Add panics if the row
// does not match the features, or the weight is negative or not finite.
func (d *Data) Add(row []float64, label bool, weight float64) {
	if len(row) != len(d.Features) || !(weight >= 0) || math.IsInf(weight, 0) {
		panic("trees: bad row length or weight")
	}
	if weight == 0 {
		return
	}
	for i, value := range row {
		d.columns[i] = append(d.columns[i], value)
	}
	d.labels = append(d.labels, label)
	d.weights = append(d.weights, weight)
}

// Rows returns the number of rows.
func (d *Data) Rows() int { return len(d.labels) }

// HasBothClasses reports whether there is anything to learn.
func (d *Data) HasBothClasses() bool {
	return slices.Contains(d.labels, true) && slices.Contains(d.labels, false)
}

// maxTrees keeps a mistyped number from exhausting memory.
const maxTrees = 100_000

func checkShape(trees, maxDepth, minLeafRows int) error {
	switch {
	case trees < 1 || trees > maxTrees:
		return fmt.Errorf("the number of trees is %d; it must be from 1 to %d", trees, maxTrees)
	case maxDepth < 0:
		return fmt.Errorf("the depth is %d; it must be positive, or 0 for no limit", maxDepth)
	case minLeafRows < 1:
		return fmt.Errorf("the fewest rows in a leaf is %d; it must be at least 1", minLeafRows)
	}
	return nil
}

func (d *Data) check() error {
	switch {
	case len(d.Features) == 0:
		return errors.New("there are no features")
	case !d.HasBothClasses():
		return errors.New("the rows must include both classes")
	case d.Rows() > math.MaxInt32:
		return fmt.Errorf("there are more than %d rows", math.MaxInt32)
	}
	return nil
}

// shorten rounds a leaf to seven digits, which halves the size of a model file.
func shorten(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 7, 64), 64)
	return rounded
}
