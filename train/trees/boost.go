package trees

import (
	"cmp"
	"fmt"
	"math"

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
	ensemble := &models.Ensemble{Features: data.Features, Sigmoid: 1}
	for range s.Trees {
		setGradients(grower.stats, data, margins, prior)
		tree, leaves := grower.growTree()
		for i, leaf := range leaves {
			for _, row := range leaf.rows {
				margins[row] += tree.Leaves[i]
			}
		}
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

func setGradients(stats []rowStat, data *Data, margins []float64, prior float64) {
	const chunk = 1 << 14
	parallel.Each((len(stats)+chunk-1)/chunk, func(job int) {
		for row := job * chunk; row < min(len(stats), (job+1)*chunk); row++ {
			p := 1 / (1 + math.Exp(-prior-margins[row]))
			residual := -p
			if data.labels[row] {
				residual = 1 - p
			}
			stats[row] = rowStat{target: data.weights[row] * residual, weight: data.weights[row] * p * (1 - p)}
		}
	})
}
