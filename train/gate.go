package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// Bounding each project's rows keeps the largest from deciding the splits, and training quick.
const passesPerProject, failuresPerProject = 900, 350

// drawGate goes through a history three times: with every build run, with about
// a quarter skipped, and with half skipped and outcomes known only on finishing.
// The gate will see histories with gaps, so it learns from such, with the true outcomes as labels.
func drawGate(project *datasets.Project, random *rand.Rand) []Sample {
	passes := reservoir{size: passesPerProject}
	failures := reservoir{size: failuresPerProject}
	for _, walk := range []struct {
		skipBelow   float64
		awaitFinish bool
	}{{0, false}, {0.04, false}, {0.12, true}} {
		replay.WalkSkipping(project, walk.awaitFinish, func(build int, request infer.Request, history *features.History) bool {
			if !infer.Judgeable(request.Change) {
				return false
			}
			outlook := history.GateFeatures(request.Build())
			failed := project.Builds[build].Failed
			kept := &passes
			if failed {
				kept = &failures
			}
			if slot := kept.offer(random); slot != nil {
				*slot = Sample{Build: build, Row: outlook.Row(), Failed: failed}
			}
			return roughRisk(outlook, random) < walk.skipBelow
		})
	}
	return slices.Concat(passes.weighted(), failures.weighted())
}

// roughRisk imitates a gate and its audits, with noise. It uses no model, so
// that a project's samples owe nothing to any other project's labels.
func roughRisk(outlook *features.GateFeatures, random *rand.Rand) float64 {
	const auditOneIn = 20
	if outlook.LineStreak() > 0 || outlook.FailuresSinceBase > 0 || random.IntN(auditOneIn) == 0 {
		return 1
	}
	return (outlook.RecentRate() + 0.02) * (0.3 + math.Log1p(float64(outlook.UnprovenLines()))/4) * math.Exp(random.NormFloat64()/2)
}

func gateLearner(settings trees.BoostSettings) learner {
	columns, trends := features.GateColumns()
	settings.Monotone = monotone(trends)
	settings.LearningRate = 0.08
	settings.L2 = 20
	return learner{columns: columns, grow: settings.Fit}
}

// chooseGate picks the size and number of trees by their log loss on an inner fold.
func chooseGate(samples [][]Sample, folds split, seed uint64) (learner, error) {
	const fold, mostTrees = 0, 128
	var best trees.BoostSettings
	leastLoss := math.Inf(1)
	for _, settings := range []trees.BoostSettings{{Leaves: 6, MinLeafRows: 20}, {Leaves: 14, MinLeafRows: 150}, {Leaves: 28, MinLeafRows: 300}} {
		settings.Trees = mostTrees
		settings.Seed = seed
		whole, err := gateLearner(settings).fitWithout(fold, samples, folds)
		if err != nil {
			return learner{}, err
		}
		for ; settings.Trees >= mostTrees/4; settings.Trees /= 2 {
			model, err := whole.FirstTrees(settings.Trees)
			if err != nil {
				return learner{}, err
			}
			if loss := logLoss(model, samples, folds, fold); loss < leastLoss || best.Trees == 0 {
				best, leastLoss = settings, loss
			}
		}
	}
	return gateLearner(best), nil
}

func logLoss(model *models.Model, samples [][]Sample, folds split, fold int) (loss float64) {
	for p := range samples {
		for _, sample := range samples[p] {
			if folds.fold(p, sample.Build) == fold {
				loss -= sample.Weight * math.Log(math.Abs(features.Bit(!sample.Failed)-model.Predict(sample.Row)))
			}
		}
	}
	return loss
}

// FitGate fits cisave's own gate, and calibrates it on projects that its inner models never saw.
func (c *Corpus) FitGate() (models.Member, models.Calibration, error) {
	columns, _ := features.GateColumns()
	samples := c.gather(columns, c.GateSamples)
	folds := newSplit(c.Projects, c.seed)
	chosen, err := chooseGate(samples, folds, c.seed)
	if err != nil {
		return models.Member{}, nil, err
	}
	gate, err := chosen.crossFit(samples, folds, c.seed)
	gate.final.Threshold = 0
	if err != nil || len(c.Projects) == 1 {
		return gate.final, nil, err
	}
	calibration, err := calibrate(gate.inner, folds)
	return gate.final, calibration, err
}

// monotone turns the trends of features into a learner's constraints.
func monotone(trends []features.Trend) []int {
	constraints := make([]int, len(trends))
	for i, trend := range trends {
		constraints[i] = int(trend)
	}
	return constraints
}
