package train

import (
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// FitGate fits cisave's own gate, and calibrates it on builds that its inner models never saw.
func (c *Corpus) FitGate() (models.Member, error) {
	model := c.gateModel()
	set := c.trainingSet(model.columns, c.GateSamples)
	learner, err := c.Learner.of(model, set)
	if err != nil {
		return models.Member{}, err
	}
	gate, err := learner.crossFit(set)
	if err != nil {
		return models.Member{}, err
	}
	// The gate skips nothing unless the user asks for a recall or a threshold.
	gate.final.Threshold = 0
	err = gate.calibrator(models.Gate, set).calibrate(&gate.final)
	return gate.final, err
}

// gateModel reads a team's own features after cisave's.
func (c *Corpus) gateModel() boostedModel {
	columns, trends := features.GateColumns()
	shape := func(leaves, minLeafRows int) trees.BoostSettings {
		return trees.BoostSettings{Leaves: leaves, MinLeafRows: minLeafRows, LearningRate: 0.08, L2: 20}
	}
	return boostedModel{
		columns:    append(columns, c.ownColumns...),
		trends:     append(trends, slices.Repeat([]features.Trend{features.Either}, len(c.ownColumns))...),
		shapes:     []trees.BoostSettings{shape(6, 20), shape(14, 150), shape(28, 300)},
		treeCounts: []int{128, 64, 32},
	}
}
