// Package classic has the learners that HybridCISave's paper sets beside its forest, each with
// scikit-learn's defaults. They serve comparisons only: no bundle can store them, and they take no missing values.
package classic

import "math"

// Table is training data in which equal rows are counted, not repeated.
type Table struct {
	Rows   [][]float64
	Labels []bool
	Counts []int
}

// Add appends a row that occurs count times.
func (t *Table) Add(row []float64, label bool, count int) {
	if count > 0 {
		t.Rows = append(t.Rows, row)
		t.Labels = append(t.Labels, label)
		t.Counts = append(t.Counts, count)
	}
}

// target is 1 for a positive row, and 0 for another.
func (t Table) target(row int) float64 {
	if t.Labels[row] {
		return 1
	}
	return 0
}

// Model returns the probability that a row is positive. It is safe for concurrent use.
type Model func(row []float64) float64

// Learner fits a model to a table that has both classes.
type Learner func(table Table, seed uint64) Model

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// logLoss is that of a margin, without overflow.
func logLoss(margin, target float64) float64 {
	return max(margin, 0) - margin*target + math.Log1p(math.Exp(-math.Abs(margin)))
}
