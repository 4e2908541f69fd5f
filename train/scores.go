package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

// AUC returns the area under the ROC curve, or NaN unless there are both true and false labels.
// Ties count half. weights may be nil. The arguments are not changed.
func AUC(scores []float64, labels []bool, weights []float64) float64 {
	if !slices.Contains(labels, true) || !slices.Contains(labels, false) {
		return math.NaN()
	}
	scores = slices.Clone(scores)
	labels = slices.Clone(labels)
	weights = slices.Clone(weights)
	stat.SortWeightedLabeled(scores, labels, weights)
	truePositives, falsePositives, _ := stat.ROC(nil, scores, labels, weights)
	return integrate.Trapezoidal(falsePositives, truePositives)
}

// aucOf takes a risk for each sample.
func aucOf(risks []float64, samples []Sample) float64 {
	labels := make([]bool, len(samples))
	weights := make([]float64, len(samples))
	for i, sample := range samples {
		labels[i] = sample.Failed
		weights[i] = sample.Weight
	}
	return AUC(risks, labels, weights)
}

// LogLoss returns the loss of one prediction. It is finite even if a certain prediction was wrong.
func LogLoss(risk float64, failed bool) float64 {
	const leastLikelihood = 1e-15
	if !failed {
		risk = 1 - risk
	}
	return -math.Log(max(risk, leastLikelihood))
}
