package classic

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Logistic fits scikit-learn's LogisticRegression. It minimises, by L-BFGS, the log loss plus an L2 penalty of 1 on
// the coefficients. The intercept has no penalty. The seed is not used.
func Logistic(table Table, _ uint64) Model {
	objective := logisticObjective{table: table}
	problem := optimize.Problem{Func: objective.loss, Grad: objective.gradient}
	start := make([]float64, table.features()+1)

	// The loss is convex, so a line search fails only at the minimum, where rounding hides any gain.
	result, _ := optimize.Minimize(problem, start, nil, &optimize.LBFGS{})
	fitted := linearModel(result.X)
	return func(row []float64) float64 { return sigmoid(fitted.margin(row)) }
}

// linearModel holds a coefficient for each feature, followed by the intercept.
type linearModel []float64

func (m linearModel) coefficients() []float64 { return m[:len(m)-1] }

func (m linearModel) margin(row []float64) float64 {
	intercept := m[len(m)-1]
	return floats.Dot(m.coefficients(), row) + intercept
}

// logisticObjective is the function to minimise. Its parameters are laid out as a linearModel.
type logisticObjective struct {
	table Table
}

func (o logisticObjective) loss(parameters []float64) float64 {
	model := linearModel(parameters)
	loss := floats.Dot(model.coefficients(), model.coefficients()) / 2
	for i, row := range o.table.Rows {
		loss += float64(o.table.Counts[i]) * logLoss(model.margin(row), o.table.target(i))
	}
	return loss
}

// gradient writes the gradient of loss to its first argument.
func (o logisticObjective) gradient(gradient, parameters []float64) {
	model := linearModel(parameters)
	intercept := o.table.features()

	// The penalty's gradient is the coefficients themselves.
	copy(gradient, model.coefficients())
	gradient[intercept] = 0

	for i, row := range o.table.Rows {
		probability := sigmoid(model.margin(row))
		residual := float64(o.table.Counts[i]) * (probability - o.table.target(i))
		floats.AddScaled(gradient[:intercept], residual, row)
		gradient[intercept] += residual
	}
}
