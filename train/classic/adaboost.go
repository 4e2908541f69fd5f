package classic

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// AdaBoost fits scikit-learn's AdaBoostClassifier, which is the SAMME algorithm over up to 50 stumps.
// The model's output ranks rows, but is not a calibrated probability: it stays between 0.119 and 0.881.
// The seed is not used.
func AdaBoost(table Table, _ uint64) Model {
	const rounds = 50
	const errorOfGuessing = 0.5

	weights := make([]float64, len(table.Rows))
	for i, count := range table.Counts {
		weights[i] = float64(count)
	}

	var stumps committee
	for range rounds {
		floats.Scale(1/floats.Sum(weights), weights)
		next := bestStump(table, weights)
		mistakes := next.mistakes(table)
		errorRate := 0.0
		for _, row := range mistakes {
			errorRate += weights[row]
		}

		// Boosting ends with a perfect stump or a useless one. A useless one is kept only if there is no other.
		if errorRate >= errorOfGuessing && len(stumps) > 0 {
			break
		}
		if errorRate == 0 || errorRate >= errorOfGuessing {
			next.vote = 1
			stumps = append(stumps, next)
			break
		}

		next.vote = math.Log((1 - errorRate) / errorRate)
		stumps = append(stumps, next)
		for _, row := range mistakes {
			weights[row] *= math.Exp(next.vote)
		}
	}
	return stumps.probability
}

// committee is a set of stumps that vote.
type committee []stump

// probability turns the votes into a probability as scikit-learn's predict_proba does.
func (c committee) probability(row []float64) float64 {
	var positiveVotes, allVotes float64
	for _, member := range c {
		allVotes += member.vote
		if member.predict(row) {
			positiveVotes += member.vote
		}
	}
	lead := 2*positiveVotes/allVotes - 1 // This runs from -1 to 1.
	return sigmoid(2 * lead)
}

// stump is a tree with one split. A row goes left if its feature is at most the threshold.
type stump struct {
	feature               int
	threshold             float64
	leftLabel, rightLabel bool
	// vote is the stump's weight in the committee.
	vote float64
}

func (s stump) predict(row []float64) bool {
	if row[s.feature] <= s.threshold {
		return s.leftLabel
	}
	return s.rightLabel
}

// mistakes returns the rows whose label the stump gets wrong.
func (s stump) mistakes(table Table) []int {
	var rows []int
	for i, row := range table.Rows {
		if s.predict(row) != table.Labels[i] {
			rows = append(rows, i)
		}
	}
	return rows
}

// classWeights holds the weight of a set of rows, and of the positive ones among them.
type classWeights struct {
	all, positive float64
}

func (w *classWeights) add(weight, target float64) {
	w.all += weight
	w.positive += weight * target
}

// majority returns the heavier class. A tie goes to the negative one.
func (w classWeights) majority() bool { return 2*w.positive > w.all }

// impurity is proportional to the Gini impurity times the weight.
func (w classWeights) impurity() float64 { return w.positive * (1 - w.positive/w.all) }

// bestStump returns the stump that leaves the least impurity. Its threshold is halfway between two neighbouring values.
// A tie goes to the first feature, and then to the lowest threshold.
// If every feature is constant, the stump predicts the majority on both sides.
func bestStump(table Table, weights []float64) stump {
	var total classWeights
	order := make([]int, len(weights))
	for row, weight := range weights {
		order[row] = row
		total.add(weight, table.target(row))
	}

	best := stump{leftLabel: total.majority(), rightLabel: total.majority()}
	leastImpurity := math.Inf(1)
	for feature := range table.features() {
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Compare(table.Rows[a][feature], table.Rows[b][feature])
		})

		var left classWeights
		for position, row := range order[:len(order)-1] {
			left.add(weights[row], table.target(row))
			right := classWeights{all: total.all - left.all, positive: total.positive - left.positive}
			impurity := left.impurity() + right.impurity()
			value := table.Rows[row][feature]
			nextValue := table.Rows[order[position+1]][feature]
			if nextValue > value && impurity < leastImpurity {
				leastImpurity = impurity
				best = stump{
					feature:    feature,
					threshold:  (value + nextValue) / 2,
					leftLabel:  left.majority(),
					rightLabel: right.majority(),
				}
			}
		}
	}
	return best
}
