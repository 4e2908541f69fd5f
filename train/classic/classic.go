// Package classic has the learners that HybridCISave's paper compares with its random forest: [Logistic], [AdaBoost]
// and [Perceptron]. Each follows scikit-learn's class of the same kind, with its default settings.
//
// They serve only for such comparisons. No bundle can store their models, and they take no missing values.
package classic

import "math"

// Table is training data in which equal rows are counted instead of repeated. Its slices have the same length.
type Table struct {
	Rows   [][]float64
	Labels []bool
	Counts []int
}

// Add appends a row that occurs count times, unless count is zero. The table keeps the slice.
func (t *Table) Add(row []float64, label bool, count int) {
	if count <= 0 {
		return
	}
	t.Rows = append(t.Rows, row)
	t.Labels = append(t.Labels, label)
	t.Counts = append(t.Counts, count)
}

// features returns the number of values in a row.
func (t Table) features() int { return len(t.Rows[0]) }

// target returns a row's label as the probability that a perfect model would give.
func (t Table) target(row int) float64 {
	if t.Labels[row] {
		return 1
	}
	return 0
}

// Model returns the probability that a row is positive. It is safe for concurrent use.
type Model func(row []float64) float64

// Learner fits a model to a table, which must have both classes. The same table and seed give the same model.
type Learner func(table Table, seed uint64) Model

// sigmoid turns a margin, which is in log odds, into a probability.
func sigmoid(margin float64) float64 {
	return 1 / (1 + math.Exp(-margin))
}

// logLoss returns the cross-entropy of sigmoid(margin) against the target, in a form that cannot overflow.
func logLoss(margin, target float64) float64 {
	return max(margin, 0) - margin*target + math.Log1p(math.Exp(-math.Abs(margin)))
}
