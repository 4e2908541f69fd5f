package classic

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const hiddenUnits = 100

// network holds the parameters of a network with one hidden layer and one output, or the gradient of each parameter.
type network struct {
	// parameters holds all weights and then all biases. The other fields are parts of it.
	parameters []float64
	// weights holds hiddenWeights and then outputWeights.
	weights []float64

	// hiddenWeights has hiddenUnits entries for each feature.
	hiddenWeights []float64
	outputWeights []float64
	hiddenBiases  []float64
	// outputBias has one entry.
	outputBias []float64
}

// newNetwork returns a network whose parameters are all zero.
func newNetwork(features int) network {
	hiddenWeightCount := features * hiddenUnits
	weightCount := hiddenWeightCount + hiddenUnits
	parameters := make([]float64, weightCount+hiddenUnits+1)
	weights := parameters[:weightCount]
	biases := parameters[weightCount:]
	return network{
		parameters:    parameters,
		weights:       weights,
		hiddenWeights: weights[:hiddenWeightCount],
		outputWeights: weights[hiddenWeightCount:],
		hiddenBiases:  biases[:hiddenUnits],
		outputBias:    biases[hiddenUnits:],
	}
}

// newRandomNetwork returns a network with Glorot's uniform initialisation, which scikit-learn also gives the biases.
func newRandomNetwork(features int, random *rand.Rand) network {
	fill := func(parameters []float64, inputs, outputs int) {
		bound := math.Sqrt(6 / float64(inputs+outputs))
		for i := range parameters {
			parameters[i] = (2*random.Float64() - 1) * bound
		}
	}
	n := newNetwork(features)
	fill(n.hiddenWeights, features, hiddenUnits)
	fill(n.hiddenBiases, features, hiddenUnits)
	fill(n.outputWeights, hiddenUnits, 1)
	fill(n.outputBias, hiddenUnits, 1)
	return n
}

// weightsFrom returns the weights from one feature to the hidden units.
func (n network) weightsFrom(feature int) []float64 {
	return n.hiddenWeights[feature*hiddenUnits : (feature+1)*hiddenUnits]
}

// probability is safe for concurrent use.
func (n network) probability(row []float64) float64 {
	hidden := make([]float64, hiddenUnits)
	return sigmoid(n.forward(row, hidden))
}

// forward returns a row's margin, and writes the activations of the hidden units to hidden.
func (n network) forward(row, hidden []float64) float64 {
	copy(hidden, n.hiddenBiases)
	for feature, value := range row {
		floats.AddScaled(hidden, value, n.weightsFrom(feature))
	}
	for unit := range hidden {
		hidden[unit] = max(0, hidden[unit])
	}
	return floats.Dot(hidden, n.outputWeights) + n.outputBias[0]
}

// backward adds a row's part to the gradient. The residual is the derivative of the loss by the row's margin.
// The slice hidden must be as forward left it, and is overwritten.
func (n network) backward(gradient network, row, hidden []float64, residual float64) {
	floats.AddScaled(gradient.outputWeights, residual, hidden)
	gradient.outputBias[0] += residual

	// Each activation is replaced by the derivative of the loss by its unit's input. That is zero for an idle unit.
	for unit := range hidden {
		if hidden[unit] > 0 {
			hidden[unit] = residual * n.outputWeights[unit]
		}
	}
	floats.Add(gradient.hiddenBiases, hidden)
	for feature, value := range row {
		floats.AddScaled(gradient.weightsFrom(feature), value, hidden)
	}
}
