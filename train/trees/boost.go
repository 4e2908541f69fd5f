package trees

import (
	"fmt"
	"math"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

const (
	// minLeafHessian is LightGBM's min_sum_hessian_in_leaf.
	minLeafHessian = 1e-3
	// minRowsForTeam is the size from which a fit keeps its threads spinning between steps.
	// Smaller tables are fitted many at once, in folds, where spinning threads would only slow the others.
	minRowsForTeam = 1 << 18
)

// BoostSettings configure gradient boosting. They mean what they do for LightGBM's binary objective.
type BoostSettings struct {
	Trees int
	// Leaves is the most leaves that a tree may have.
	Leaves int
	// MaxDepth is the most splits on the way to a leaf, or zero for no limit.
	MaxDepth     int
	MinLeafRows  int
	LearningRate float64
	// L2 is the penalty on the square of a leaf's value.
	L2 float64
	// Monotone is empty, or has an entry for each feature: 1 if a higher value may only raise the prediction,
	// -1 if it may only lower it, and 0 otherwise. Missing values are exempt.
	Monotone []int
	// Seed only picks the rows from which a large table's bins are chosen.
	Seed uint64
}

// DefaultBoost returns LightGBM's defaults.
func DefaultBoost() BoostSettings {
	return BoostSettings{Trees: 100, Leaves: 31, MinLeafRows: 20, LearningRate: 0.1}
}

// Check reports a setting that is out of range.
func (s BoostSettings) Check() error {
	switch {
	case s.Leaves < 2:
		return fmt.Errorf("the number of leaves is %d; it must be at least 2", s.Leaves)
	case s.LearningRate <= 0 || s.LearningRate > 1 || math.IsNaN(s.LearningRate):
		return fmt.Errorf("the learning rate is %v; it must be above 0 and at most 1", s.LearningRate)
	case s.L2 < 0 || math.IsNaN(s.L2):
		return fmt.Errorf("the L2 penalty is %v; it must be at least 0", s.L2)
	}
	return checkShape(s.Trees, s.MaxDepth, s.MinLeafRows)
}

// Fit boosts trees on the log loss. It stops early, after a tree that finds no split.
// It panics if Monotone is neither empty nor as long as the features.
func (s BoostSettings) Fit(data *Data) (*models.Ensemble, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := data.check(); err != nil {
		return nil, err
	}
	if len(s.Monotone) > 0 && len(s.Monotone) != len(data.Features) {
		panic("trees: Monotone does not match the features")
	}

	loss := newLogLoss(data)
	grower := newBoostGrower(s, binFeatures(data, s.Seed), data.Rows())
	if data.Rows() >= minRowsForTeam {
		grower.team = parallel.NewTeam()
		defer grower.team.Close()
	}

	ensemble := &models.Ensemble{Features: data.Features, Sigmoid: 1}
	loss.setGradients(grower.stats, 0, data.Rows())
	for range s.Trees {
		tree, leaves := grower.growTree()
		ensemble.Trees = append(ensemble.Trees, tree)
		if len(leaves) == 1 {
			break
		}
		grower.inChunks(data.Rows(), func(from, to int) {
			for i, leaf := range leaves {
				loss.addLeaf(leaf.rows, tree.Leaves[i], from, to)
			}
			loss.setGradients(grower.stats, from, to)
		})
	}
	ensemble.AddToMargin(loss.prior)
	return ensemble, nil
}
