package classic

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// These are the defaults of scikit-learn's MLPClassifier.
const (
	batchSize = 200
	maxEpochs = 200
	l2Penalty = 1e-4
	// Training stops after more than maxStalledEpochs in a row that do not beat the least loss by minImprovement.
	maxStalledEpochs = 10
	minImprovement   = 1e-4
)

// Perceptron fits scikit-learn's MLPClassifier: one hidden layer of 100 rectified linear units,
// trained by Adam in batches of 200 rows until the loss stalls.
func Perceptron(table Table, seed uint64) Model {
	random := rand.New(rand.NewPCG(seed, 0))
	trainer := newPerceptronTrainer(table, random)

	var order []int
	for row, count := range table.Counts {
		order = append(order, slices.Repeat([]int{row}, count)...)
	}

	leastLoss := math.Inf(1)
	stalledEpochs := 0
	for range maxEpochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		loss := trainer.runEpoch(order)
		if loss > leastLoss-minImprovement {
			stalledEpochs++
		} else {
			stalledEpochs = 0
		}
		if stalledEpochs > maxStalledEpochs {
			break
		}
		leastLoss = min(leastLoss, loss)
	}
	return trainer.network.probability
}

type perceptronTrainer struct {
	table     Table
	network   network
	optimiser *adam
	// epochLoss is the total loss of the present epoch so far.
	epochLoss float64

	// The remaining fields are buffers that every batch reuses.

	gradient network
	hidden   []float64
	// occurrences holds how often each row of the table is in the batch. It is all zero between batches.
	occurrences []float64
}

func newPerceptronTrainer(table Table, random *rand.Rand) *perceptronTrainer {
	initial := newRandomNetwork(table.features(), random)
	return &perceptronTrainer{
		table:       table,
		network:     initial,
		optimiser:   newAdam(len(initial.parameters)),
		gradient:    newNetwork(table.features()),
		hidden:      make([]float64, hiddenUnits),
		occurrences: make([]float64, len(table.Rows)),
	}
}

// runEpoch trains on the rows in the given order, and returns their mean loss.
func (t *perceptronTrainer) runEpoch(order []int) float64 {
	t.epochLoss = 0
	for batch := range slices.Chunk(order, batchSize) {
		t.runBatch(batch)
	}
	return t.epochLoss / float64(len(order))
}

// runBatch takes one step of the optimiser.
func (t *perceptronTrainer) runBatch(batch []int) {
	clear(t.gradient.parameters)
	for _, row := range batch {
		t.occurrences[row]++
	}

	// A row that is in the batch several times goes through the network once, with that much weight.
	for _, row := range batch {
		count := t.occurrences[row]
		if count == 0 {
			continue
		}
		t.occurrences[row] = 0

		values := t.table.Rows[row]
		target := t.table.target(row)
		margin := t.network.forward(values, t.hidden)
		residual := count * (sigmoid(margin) - target)
		t.network.backward(t.gradient, values, t.hidden, residual)
		t.epochLoss += count * logLoss(margin, target)
	}

	weights := t.network.weights
	t.epochLoss += l2Penalty * floats.Dot(weights, weights) / 2
	floats.AddScaled(t.gradient.weights, l2Penalty, weights)

	floats.Scale(1/float64(len(batch)), t.gradient.parameters)
	t.optimiser.step(t.network.parameters, t.gradient.parameters)
}
