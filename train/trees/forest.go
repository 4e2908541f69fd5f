package trees

import (
	"math/rand/v2"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// ForestSettings configure a random forest. As in scikit-learn's RandomForestClassifier, each tree sees a bootstrap
// sample of the rows, and each split chooses among the square root of the number of features.
type ForestSettings struct {
	Trees int
	// MaxDepth is the most splits on the way to a leaf, or zero for no limit.
	MaxDepth int
	// MinLeafRows counts distinct rows, however often the bootstrap drew each.
	MinLeafRows int
	Seed        uint64
}

// DefaultForest returns scikit-learn's defaults.
func DefaultForest() ForestSettings {
	return ForestSettings{Trees: 100, MinLeafRows: 1}
}

// Seeded returns the settings with another seed.
func (s ForestSettings) Seeded(seed uint64) ForestSettings {
	s.Seed = seed
	return s
}

// Check reports a setting that is out of range.
func (s ForestSettings) Check() error {
	return checkShape(s.Trees, s.MaxDepth, s.MinLeafRows)
}

// Fit grows a forest whose leaves hold the weighted share of positive rows.
func (s ForestSettings) Fit(data *Data) (*models.Ensemble, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := data.check(); err != nil {
		return nil, err
	}

	features := binFeatures(data, s.Seed)
	trees := make([]models.Tree, s.Trees)
	parallel.Workers(s.Trees, func() func(int) {
		grower := newForestGrower(s, data, features)
		return func(number int) {
			// Each tree has its own random stream, so it does not matter which thread grows it.
			random := rand.New(rand.NewPCG(s.Seed, uint64(number)))
			trees[number] = grower.growTree(random)
		}
	})
	return &models.Ensemble{Features: data.Features, Average: true, Trees: trees}, nil
}
