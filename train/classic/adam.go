package classic

import "math"

// adam is the Adam optimiser, with scikit-learn's default settings.
type adam struct {
	// mean and meanSquare are moving averages of each parameter's gradient, and of its square.
	mean, meanSquare []float64
	steps            float64
}

func newAdam(parameters int) *adam {
	return &adam{mean: make([]float64, parameters), meanSquare: make([]float64, parameters)}
}

// step moves the parameters against the gradient.
func (a *adam) step(parameters, gradient []float64) {
	const (
		learningRate = 0.001
		beta1        = 0.9
		beta2        = 0.999
		epsilon      = 1e-8
	)

	// The averages start at zero, and the step size corrects that bias.
	a.steps++
	stepSize := learningRate * math.Sqrt(1-math.Pow(beta2, a.steps)) / (1 - math.Pow(beta1, a.steps))
	for i, slope := range gradient {
		a.mean[i] = beta1*a.mean[i] + (1-beta1)*slope
		a.meanSquare[i] = beta2*a.meanSquare[i] + (1-beta2)*slope*slope
		parameters[i] -= stepSize * a.mean[i] / (math.Sqrt(a.meanSquare[i]) + epsilon)
	}
}
