package train

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/train/trees"
)

// Learner says how cisave's own models are fitted. The zero value boosts trees with each model's usual settings.
// The models of the papers always keep their own learners.
type Learner struct {
	// Command, unless empty, does the fitting.
	Command Command
	// Each of these lists, unless empty, replaces a setting of [trees.BoostSettings]. If that leaves several
	// combinations, the one with the least log loss on an inner fold is chosen.
	Trees, Leaves, MaxDepth, MinLeafRows []int
	LearningRate, L2                     []float64
}

// maxCombinations bounds a search, each of whose fits may take a minute.
const maxCombinations = 500

// IsUsual reports whether the learner is the zero value.
func (l Learner) IsUsual() bool { return reflect.ValueOf(l).IsZero() }

// Check reports settings that are out of range, or do not go together.
func (l Learner) Check() error {
	combinations := 1
	for _, count := range []int{len(l.Leaves), len(l.MaxDepth), len(l.MinLeafRows), len(l.LearningRate), len(l.L2)} {
		combinations = min(combinations*max(count, 1), maxCombinations+1)
	}
	if combinations > maxCombinations {
		return fmt.Errorf("the settings have more than %d combinations; search fewer at once", maxCombinations)
	}
	if l.Command != "" {
		return l.Command.Check()
	}
	usual := boostedModel{shapes: []trees.BoostSettings{trees.DefaultBoost()}}
	for _, settings := range l.shapesOf(usual) {
		if len(l.Trees) > 0 {
			settings.Trees = slices.Min(l.Trees)
		}
		if err := settings.Check(); err != nil {
			return err
		}
	}
	return nil
}

// boostedModel is one of cisave's own models, with its usual settings.
type boostedModel struct {
	columns []string
	trends  []features.Trend
	// shapes holds the settings to choose from, apart from the numbers of trees.
	shapes     []trees.BoostSettings
	treeCounts []int
}

// shapesOf returns each combination of a model's usual settings with the lists, once.
func (l Learner) shapesOf(model boostedModel) []trees.BoostSettings {
	shapes := vary(model.shapes, l.Leaves, func(s *trees.BoostSettings) *int { return &s.Leaves })
	shapes = vary(shapes, l.MaxDepth, func(s *trees.BoostSettings) *int { return &s.MaxDepth })
	shapes = vary(shapes, l.MinLeafRows, func(s *trees.BoostSettings) *int { return &s.MinLeafRows })
	shapes = vary(shapes, l.LearningRate, func(s *trees.BoostSettings) *float64 { return &s.LearningRate })
	shapes = vary(shapes, l.L2, func(s *trees.BoostSettings) *float64 { return &s.L2 })

	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(shapes), func(shape trees.BoostSettings) bool {
		isRepeat := seen[describeSettings(shape)]
		seen[describeSettings(shape)] = true
		return isRepeat
	})
}

// vary returns each of some settings with each of some values in one field, or as they are if there are no values.
func vary[T any](shapes []trees.BoostSettings, values []T, field func(*trees.BoostSettings) *T) []trees.BoostSettings {
	if len(values) == 0 {
		return shapes
	}
	var varied []trees.BoostSettings
	for _, shape := range shapes {
		for _, value := range values {
			*field(&shape) = value
			varied = append(varied, shape)
		}
	}
	return varied
}

// describeSettings returns the flags that would choose them.
func describeSettings(s trees.BoostSettings) string {
	const flags = "--trees %d --leaves %d --max-depth %d --min-leaf %d --learning-rate %v --l2 %v"
	return fmt.Sprintf(flags, s.Trees, s.Leaves, s.MaxDepth, s.MinLeafRows, s.LearningRate, s.L2)
}

// of returns the learner of a model. Any search sees only the given samples, so it stays inside a cross-validation.
func (l Learner) of(model boostedModel, set trainingSet) (learner, error) {
	if l.Command != "" {
		return learner{columns: model.columns, trends: model.trends, command: l.Command}, nil
	}
	counts := model.treeCounts
	if len(l.Trees) > 0 {
		counts = l.Trees
	}
	shapes := l.shapesOf(model)
	best := shapes[0]
	best.Trees = counts[0]
	if len(shapes)*len(counts) == 1 {
		return model.with(best, set.seed), nil
	}

	leastLoss := math.Inf(1)
	for _, shape := range shapes {
		losses, err := model.validate(shape, counts, set)
		if err != nil {
			return learner{}, err
		}
		for i, loss := range losses {
			if loss < leastLoss {
				best = shape
				best.Trees = counts[i]
				leastLoss = loss
			}
		}
	}
	return model.with(best, set.seed), nil
}

func (m boostedModel) with(settings trees.BoostSettings, seed uint64) learner {
	settings.Seed = seed
	settings.Monotone = monotone(m.trends)
	return learner{columns: m.columns, trends: m.trends, grow: settings.Fit, settings: describeSettings(settings)}
}

// validate returns the log loss on the first inner fold for each number of trees.
func (m boostedModel) validate(shape trees.BoostSettings, counts []int, set trainingSet) ([]float64, error) {
	const validationFold = 0
	shape.Trees = slices.Max(counts)
	largest, err := m.with(shape, set.seed).fitOutside(set, validationFold)
	if err != nil {
		return nil, err
	}
	// Boosting adds one tree at a time, so the smaller models are the first trees of the largest.
	losses := make([]float64, len(counts))
	for i, count := range counts {
		model, err := largest.FirstTrees(count)
		if err != nil {
			return nil, err
		}
		for sample := range set.inside(validationFold) {
			losses[i] += sample.Weight * LogLoss(model.Predict(sample.Row), sample.Failed)
		}
	}
	return losses, nil
}
