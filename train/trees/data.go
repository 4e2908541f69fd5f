package trees

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Data is a training table, stored by column. NaN marks a missing value.
type Data struct {
	// Features names the columns.
	Features []string

	columns [][]float64
	labels  []bool
	weights []float64
}

// NewData returns an empty table with the given features.
func NewData(features []string) *Data {
	return &Data{Features: features, columns: make([][]float64, len(features))}
}

// FromColumns returns a table that owns the given slices, so the caller must not use them again.
// Weights must be finite and not negative. Rows of weight zero are left out.
func FromColumns(features []string, columns [][]float64, labels []bool, weights []float64) *Data {
	if slices.Contains(weights, 0) {
		for i := range columns {
			columns[i] = dropWeightless(columns[i], weights)
		}
		labels = dropWeightless(labels, weights)
		weights = dropWeightless(weights, weights)
	}
	return &Data{Features: features, columns: columns, labels: labels, weights: weights}
}

// dropWeightless removes, in place, the values whose weight is zero.
func dropWeightless[T bool | float64](values []T, weights []float64) []T {
	kept := values[:0]
	for row, value := range values {
		if weights[row] != 0 {
			kept = append(kept, value)
		}
	}
	return kept
}

// Grow makes room for the given number of further rows.
func (d *Data) Grow(rows int) {
	for i := range d.columns {
		d.columns[i] = slices.Grow(d.columns[i], rows)
	}
}

// Add appends a copy of a row, unless its weight is zero.
// It panics if the row does not match the features, or if the weight is negative or not finite.
func (d *Data) Add(row []float64, label bool, weight float64) {
	if len(row) != len(d.Features) || weight < 0 || math.IsNaN(weight) || math.IsInf(weight, 0) {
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

// HasBothClasses reports whether there are both positive and negative rows, without which nothing can be learned.
func (d *Data) HasBothClasses() bool {
	return slices.Contains(d.labels, true) && slices.Contains(d.labels, false)
}

// check reports why the table cannot be fitted, if it cannot.
func (d *Data) check() error {
	switch {
	case len(d.Features) == 0:
		return errors.New("there are no features")
	case !d.HasBothClasses():
		return errors.New("the rows must include both classes")
	case d.Rows() > math.MaxInt32: // The growers number rows with int32.
		return fmt.Errorf("there are more than %d rows", math.MaxInt32)
	}
	return nil
}
