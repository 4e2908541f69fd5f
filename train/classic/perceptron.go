package classic

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const hiddenUnits = 100

// network holds the parameters of one hidden layer, or their gradients, as views of one slice.
type network struct {
	all []float64
	// weights are all but the biases. input has a row for each feature.
	weights, input, output []float64
	hiddenBias, outputBias []float64
}

func newNetwork(features int) network {
	all := make([]float64, (features+2)*hiddenUnits+1)
	weights := all[:(features+1)*hiddenUnits]
	biases := all[(features+1)*hiddenUnits:]
	return network{all, weights, weights[:features*hiddenUnits], weights[features*hiddenUnits:], biases[:hiddenUnits], biases[hiddenUnits:]}
}

// forward returns the margin, and leaves the activations in hidden.
func (n network) forward(row, hidden []float64) float64 {
	copy(hidden, n.hiddenBias)
	for f, value := range row {
		floats.AddScaled(hidden, value, n.input[f*hiddenUnits:][:hiddenUnits])
	}
	for h := range hidden {
		hidden[h] = max(0, hidden[h])
	}
	return floats.Dot(hidden, n.output) + n.outputBias[0]
}

// backward adds a row's gradient, and overwrites hidden.
func (n network) backward(gradient network, row, hidden []float64, residual float64) {
	floats.AddScaled(gradient.output, residual, hidden)
	gradient.outputBias[0] += residual
	for h := range hidden {
		if hidden[h] > 0 {
			hidden[h] = residual * n.output[h]
		}
	}
	floats.Add(gradient.hiddenBias, hidden)
	for f, value := range row {
		floats.AddScaled(gradient.input[f*hiddenUnits:][:hiddenUnits], value, hidden)
	}
}

// adam is the optimiser's state.
type adam struct {
	mean, square []float64
	steps        float64
}

func (a *adam) step(parameters, gradient []float64) {
	const rate, keepMean, keepSquare, epsilon = 0.001, 0.9, 0.999, 1e-8
	a.steps++
	size := rate * math.Sqrt(1-math.Pow(keepSquare, a.steps)) / (1 - math.Pow(keepMean, a.steps))
	for i, g := range gradient {
		a.mean[i], a.square[i] = keepMean*a.mean[i]+(1-keepMean)*g, keepSquare*a.square[i]+(1-keepSquare)*g*g
		parameters[i] -= size * a.mean[i] / (math.Sqrt(a.square[i]) + epsilon)
	}
}

// Perceptron is MLPClassifier: 100 rectified units, trained by Adam in batches of 200 until the loss stalls.
func Perceptron(table Table, seed uint64) Model {
	const batchSize, maxEpochs, patience, tolerance, penalty = 200, 200, 10, 1e-4, 1e-4
	features := len(table.Rows[0])
	random := rand.New(rand.NewPCG(seed, 0))
	net := newNetwork(features)
	gradient := newNetwork(features)
	hidden := make([]float64, hiddenUnits)
	draw := func(fanInAndOut int, parameters ...[]float64) {
		for _, list := range parameters {
			for i := range list {
				list[i] = (2*random.Float64() - 1) * math.Sqrt(6/float64(fanInAndOut))
			}
		}
	}
	draw(features+hiddenUnits, net.input, net.hiddenBias)
	draw(hiddenUnits+1, net.output, net.outputBias)
	var order []int
	for row, count := range table.Counts {
		order = append(order, slices.Repeat([]int{row}, count)...)
	}

	optimiser := adam{mean: make([]float64, len(net.all)), square: make([]float64, len(net.all))}
	inBatch := make([]float64, len(table.Rows))
	for epoch, stalled, least := 0, 0, math.Inf(1); epoch < maxEpochs && stalled <= patience; epoch++ {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		var loss float64
		for batch := range slices.Chunk(order, batchSize) {
			clear(gradient.all)
			for _, row := range batch {
				inBatch[row]++
			}
			for _, row := range batch {
				if count := inBatch[row]; count > 0 { // Equal rows go through once.
					margin := net.forward(table.Rows[row], hidden)
					net.backward(gradient, table.Rows[row], hidden, count*(sigmoid(margin)-table.target(row)))
					loss += count * logLoss(margin, table.target(row))
					inBatch[row] = 0
				}
			}
			loss += penalty * floats.Dot(net.weights, net.weights) / 2
			floats.AddScaled(gradient.weights, penalty, net.weights)
			floats.Scale(1/float64(len(batch)), gradient.all)
			optimiser.step(net.all, gradient.all)
		}
		loss /= float64(len(order))
		if loss > least-tolerance {
			stalled++
		} else {
			stalled = 0
		}
		least = min(least, loss)
	}
	return func(row []float64) float64 { return sigmoid(net.forward(row, make([]float64, hiddenUnits))) }
}
