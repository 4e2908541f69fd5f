package train

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// FitTestRisk fits the model that gives each test's risk, on the projects that have per-test results with a failure.
// If there are none, it returns the pretrained model.
func (c *Corpus) FitTestRisk() (models.Member, error) {
	set := c.testRiskSet()
	if len(set.projects) == 0 {
		return c.pretrained.TestRisk, nil
	}
	learner, err := c.Learner.of(testRiskModel(), set)
	if err != nil {
		return models.Member{}, err
	}
	// For cisave's own learner, inner folds would give only an AUC, and nobody reads that in a cross-validation.
	if c.isFold && learner.command == "" {
		return learner.fitAll(set)
	}
	fitted, err := learner.crossFit(set)
	// Tests are cut by their shares of the risk, and not by a threshold.
	fitted.final.Threshold = 0
	if err == nil && fitted.final.IsForeign() {
		err = fitted.calibrator(models.TestRisk, set).calibrate(&fitted.final)
	}
	return fitted.final, err
}

func (c *Corpus) testRiskSet() trainingSet {
	drawn := make([][]Sample, len(c.Projects))
	parallel.Each(len(drawn), func(project int) {
		if c.Projects[project].HasTestResults() {
			drawn[project] = c.TestRiskSamples(project)
		}
	})
	var projects []*datasets.Project
	var samples [][]Sample
	for i, project := range c.Projects {
		if len(drawn[i]) > 0 {
			projects = append(projects, project)
			samples = append(samples, drawn[i])
		}
	}
	return newTrainingSet(projects, samples, c.seed)
}

// testRiskModel has small trees, since there are only some hundreds of independent failures to learn from.
func testRiskModel() boostedModel {
	columns, trends := features.TestRiskColumns()
	shape := trees.BoostSettings{Leaves: 8, MinLeafRows: 30, LearningRate: 0.1, L2: 10}
	return boostedModel{columns: columns, trends: trends, shapes: []trees.BoostSettings{shape}, treeCounts: []int{100}}
}
