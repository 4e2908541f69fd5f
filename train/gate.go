package train

import (
	"iter"
	"math"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// FitGate fits cisave's own gate, and calibrates it on projects that its inner models never saw.
// With only one project there is no calibration.
func (c *Corpus) FitGate() (models.Member, models.Calibration, error) {
	columns, _ := features.GateColumns()
	set := c.trainingSet(columns, c.GateSamples)
	settings, err := chooseGateSettings(set)
	if err != nil {
		return models.Member{}, nil, err
	}
	gate, err := gateLearner(settings).crossFit(set)
	if err != nil {
		return models.Member{}, nil, err
	}
	// The gate skips nothing unless the user asks for a recall or a threshold.
	gate.final.Threshold = 0
	if len(c.Projects) == 1 {
		return gate.final, nil, nil
	}
	calibration, err := calibrate(gate.inner, set.innerSplit)
	return gate.final, calibration, err
}

// gateLearner adds the settings that are not chosen from the data.
func gateLearner(settings trees.BoostSettings) learner {
	columns, trends := features.GateColumns()
	settings.Monotone = monotone(trends)
	settings.LearningRate = 0.08
	settings.L2 = 20
	return learner{columns: columns, grow: settings.Fit}
}

// These are the sizes and numbers of trees that are tried. The first count is the largest.
var (
	gateTreeSizes = []trees.BoostSettings{
		{Leaves: 6, MinLeafRows: 20},
		{Leaves: 14, MinLeafRows: 150},
		{Leaves: 28, MinLeafRows: 300},
	}
	gateTreeCounts = []int{128, 64, 32}
)

// chooseGateSettings picks the size and the number of trees by their log loss on the first inner fold.
func chooseGateSettings(set trainingSet) (trees.BoostSettings, error) {
	const validationFold = 0
	var best trees.BoostSettings
	leastLoss := math.Inf(1)
	for _, settings := range gateTreeSizes {
		settings.Seed = set.seed
		settings.Trees = gateTreeCounts[0]
		largest, err := gateLearner(settings).fit(set.outside(validationFold))
		if err != nil {
			return best, err
		}
		// Boosting adds one tree at a time, so the smaller models are the first trees of the largest.
		for _, count := range gateTreeCounts {
			model, err := largest.FirstTrees(count)
			if err != nil {
				return best, err
			}
			isFirst := best.Trees == 0
			if loss := logLoss(model, set.inside(validationFold)); loss < leastLoss || isFirst {
				best = settings
				best.Trees = count
				leastLoss = loss
			}
		}
	}
	return best, nil
}

// logLoss is the weighted sum over the samples, and not the mean.
func logLoss(model *models.Model, samples iter.Seq[Sample]) (loss float64) {
	for sample := range samples {
		likelihood := model.Predict(sample.Row)
		if !sample.Failed {
			likelihood = 1 - likelihood
		}
		loss -= sample.Weight * math.Log(likelihood)
	}
	return loss
}
