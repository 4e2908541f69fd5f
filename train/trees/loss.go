package trees

import (
	"math"
	"slices"
)

// logLoss is the objective of boosting. A row's probability is the sigmoid of prior plus its margin.
type logLoss struct {
	data *Data
	// prior is the log odds of the positive class, by weight.
	prior float64
	// margins holds, for each row, the sum of its leaves in the trees so far.
	margins []float64
}

func newLogLoss(data *Data) *logLoss {
	var positive, negative float64
	for row, weight := range data.weights {
		if data.labels[row] {
			positive += weight
		} else {
			negative += weight
		}
	}
	return &logLoss{data: data, prior: math.Log(positive / negative), margins: make([]float64, data.Rows())}
}

// addLeaf adds a leaf's value to the margins of those of its rows that lie in [from, to). The rows must be ascending.
func (l *logLoss) addLeaf(rows []int32, value float64, from, to int) {
	margins := l.margins
	first, _ := slices.BinarySearch(rows, int32(from))
	for _, row := range rows[first:] {
		if int(row) >= to {
			break
		}
		margins[row] += value
	}
}

// setGradients writes the negative gradient and the hessian of each row in [from, to) to stats.
func (l *logLoss) setGradients(stats []rowStat, from, to int) {
	stats = stats[from:to]
	labels := l.data.labels[from:to]
	weights := l.data.weights[from:to]
	prior := l.prior

	// The odds against each row are parked in its weight. That keeps the call of Exp out of the second loop.
	for row, margin := range l.margins[from:to] {
		stats[row].weight = math.Exp(-prior - margin)
	}
	for row, stat := range stats {
		probability := 1 / (1 + stat.weight)
		label := float64(indicator(labels[row]))
		stats[row] = rowStat{
			target: weights[row] * (label - probability),
			weight: weights[row] * probability * (1 - probability),
		}
	}
}
