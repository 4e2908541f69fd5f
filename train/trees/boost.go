package trees

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// BoostSettings mirror LightGBM's binary objective.
type BoostSettings struct {
	Trees        int
	Leaves       int
	MaxDepth     int // zero for no limit
	MinLeafRows  int
	LearningRate float64
	L2           float64
	// Monotone, unless empty, has for each feature 1 if it may only raise the
	// prediction, -1 if it may only lower it, and 0 otherwise. Missing values are exempt.
	Monotone []int
	// Seed only picks the rows from which a large table's bins are chosen.
	Seed uint64
}

// DefaultBoost returns LightGBM's defaults.
func DefaultBoost() BoostSettings {
	return BoostSettings{Trees: 100, Leaves: 31, MinLeafRows: 20, LearningRate: 0.1}
}

// minLeafHessian is LightGBM's min_sum_hessian_in_leaf.
const minLeafHessian = 1e-3

// Check reports a setting that is out of range.
func (s BoostSettings) Check() error {
	switch {
	case s.Leaves < 2:
		return fmt.Errorf("the number of leaves is %d; it must be at least 2", s.Leaves)
	case !(s.LearningRate > 0 && s.LearningRate <= 1):
		return fmt.Errorf("the learning rate is %v; it must be above 0 and at most 1", s.LearningRate)
	case !(s.L2 >= 0):
		return fmt.Errorf("the L2 penalty is %v; it must be at least 0", s.L2)
	}
	return checkShape(s.Trees, s.MaxDepth, s.MinLeafRows)
}

// Fit boosts trees on the log loss. It stops early if a tree finds no split.
func (s BoostSettings) Fit(data *Data) (*models.Ensemble, error) {
	if err := cmp.Or(s.Check(), data.check()); err != nil {
		return nil, err
	}
	if len(s.Monotone) > 0 && len(s.Monotone) != len(data.Features) {
		panic("trees: Monotone does not match the features")
	}
	prior := logOdds(data)
	margins := make([]float64, data.Rows())
	grower := newBoostGrower(s, binAll(data, s.Seed), data.Rows())
	// Smaller tables are fitted many at once, in folds, and would only lose by threads that wait.
	if data.Rows() >= 1<<18 {
		grower.team = parallel.NewTeam()
		defer grower.team.Close()
	}
	ensemble := &models.Ensemble{Features: data.Features, Sigmoid: 1}
	setGradients(grower.stats, data, margins, prior, 0, len(margins))
	for range s.Trees {
		tree, leaves := grower.growTree()
		grower.inChunks(len(margins), func(from, to int) {
			for i, leaf := range leaves {
				first, _ := slices.BinarySearch(leaf.rows, int32(from))
				for ; first < len(leaf.rows) && int(leaf.rows[first]) < to; first++ {
					margins[leaf.rows[first]] += tree.Leaves[i]
				}
			}
			setGradients(grower.stats, data, margins, prior, from, to)
		})
		ensemble.Trees = append(ensemble.Trees, tree)
		if len(leaves) == 1 {
			break
		}
	}
	ensemble.AddToMargin(prior)
	return ensemble, nil
}

func logOdds(data *Data) float64 {
	var positive, negative float64
	for row, weight := range data.weights {
		if data.labels[row] {
			positive += weight
		} else {
			negative += weight
		}
	}
	return math.Log(positive / negative)
}

// setGradients has no branch on the label, which could not be predicted.
func setGradients(stats []rowStat, data *Data, margins []float64, prior float64, from, to int) {
	stats = stats[from:to]
	labels := data.labels[from:to]
	weights := data.weights[from:to]
	for row, margin := range margins[from:to] {
		stats[row].weight = math.Exp(-prior - margin)
	}
	for row, stat := range stats {
		p := 1 / (1 + stat.weight)
		stats[row] = rowStat{target: weights[row] * (float64(one(labels[row])) - p), weight: weights[row] * p * (1 - p)}
	}
}

func one(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
