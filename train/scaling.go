package train

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
)

// fitScaling is Platt's scaling: the logistic regression of outcomes on the log-odds of their risks.
// The slope stays above zero, so that the order of the risks is kept.
func fitScaling(forecasts []replay.Forecast) models.Scaling {
	scalingAt := func(x []float64) models.Scaling { return models.Scaling{Slope: math.Exp(x[0]), Intercept: x[1]} }
	loss := func(x []float64) float64 {
		// This keeps the result finite if the risks part the failures from the passes exactly, or there are none.
		sum := x[0]*x[0] + x[1]*x[1]/10
		scaling := scalingAt(x)
		for _, f := range forecasts {
			sum += LogLoss(scaling.Apply(f.Risk), f.Failed)
		}
		return sum
	}
	const precision = 1e-3
	settings := &optimize.Settings{Converger: &optimize.FunctionConverge{Absolute: precision, Iterations: 20}}
	// The simplex method has no way to fail on a loss that is always finite.
	result, _ := optimize.Minimize(optimize.Problem{Func: loss}, []float64{0, 0}, settings, &optimize.NelderMead{})
	return scalingAt(result.X)
}
