package classic

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// stump predicts one label for rows whose feature is at most the threshold, and one for the rest.
type stump struct {
	feature     int
	threshold   float64
	left, right bool
	weight      float64
}

func (s stump) predict(row []float64) bool {
	if row[s.feature] <= s.threshold {
		return s.left
	}
	return s.right
}

// AdaBoost is AdaBoostClassifier: SAMME over 50 stumps. Its output ranks rows, but is no
// calibrated risk: it stays between 0.119 and 0.881.
func AdaBoost(table Table, _ uint64) Model {
	const rounds = 50
	weights := make([]float64, len(table.Rows))
	for i, count := range table.Counts {
		weights[i] = float64(count)
	}
	var stumps []stump
	for range rounds {
		floats.Scale(1/floats.Sum(weights), weights)
		s := bestStump(table, weights)
		wrong := 0.0
		for i, row := range table.Rows {
			if s.predict(row) != table.Labels[i] {
				wrong += weights[i]
			}
		}
		if wrong >= 0.5 && len(stumps) > 0 {
			break
		}
		s.weight = 1
		if wrong == 0 || wrong >= 0.5 {
			stumps = append(stumps, s)
			break
		}
		s.weight = math.Log((1 - wrong) / wrong)
		stumps = append(stumps, s)
		for i, row := range table.Rows {
			if s.predict(row) != table.Labels[i] {
				weights[i] *= math.Exp(s.weight)
			}
		}
	}
	return func(row []float64) float64 {
		var positive, all float64
		for _, s := range stumps {
			all += s.weight
			if s.predict(row) {
				positive += s.weight
			}
		}
		return sigmoid(2 * (2*positive/all - 1))
	}
}

// bestStump leaves the least Gini impurity.
func bestStump(table Table, weights []float64) stump {
	var all, allPositive float64
	order := make([]int, len(weights))
	for i, weight := range weights {
		order[i] = i
		all += weight
		allPositive += weight * table.target(i)
	}
	best := stump{left: 2*allPositive > all, right: 2*allPositive > all}
	least := math.Inf(1)
	for feature := range table.Rows[0] {
		value := func(row int) float64 { return table.Rows[row][feature] }
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(value(a), value(b)) })
		var left, leftPositive float64
		for n, row := range order[:len(order)-1] {
			left += weights[row]
			leftPositive += weights[row] * table.target(row)
			right := all - left
			rightPositive := allPositive - leftPositive
			next := value(order[n+1])
			if impurity := leftPositive*(1-leftPositive/left) + rightPositive*(1-rightPositive/right); next > value(row) && impurity < least {
				best = stump{feature: feature, threshold: (value(row) + next) / 2, left: 2*leftPositive > left, right: 2*rightPositive > right}
				least = impurity
			}
		}
	}
	return best
}
