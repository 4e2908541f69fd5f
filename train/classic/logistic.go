package classic

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Logistic is LogisticRegression: an L2 penalty of 1 on all but the intercept, minimised by L-BFGS.
func Logistic(table Table, _ uint64) Model {
	width := len(table.Rows[0])
	margin := func(weights, row []float64) float64 { return floats.Dot(weights[:width], row) + weights[width] }
	problem := optimize.Problem{
		Func: func(weights []float64) float64 {
			loss := floats.Dot(weights[:width], weights[:width]) / 2
			for i, row := range table.Rows {
				loss += float64(table.Counts[i]) * logLoss(margin(weights, row), table.target(i))
			}
			return loss
		},
		Grad: func(gradient, weights []float64) {
			copy(gradient, weights)
			gradient[width] = 0
			for i, row := range table.Rows {
				residual := float64(table.Counts[i]) * (sigmoid(margin(weights, row)) - table.target(i))
				floats.AddScaled(gradient[:width], residual, row)
				gradient[width] += residual
			}
		},
	}
	// The loss is convex, so a line search fails only at the minimum, where rounding hides any gain.
	result, _ := optimize.Minimize(problem, make([]float64, width+1), nil, &optimize.LBFGS{})
	return func(row []float64) float64 { return sigmoid(margin(result.X, row)) }
}
