// Package training does the work of `cisave-lab train`. It joins package train, which fits models, to package eval,
// which finds HybridCISave's thresholds, and to the repositories that [ci skip] commits are mined from.
package training

import (
	"context"
	"errors"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Options says how to train a bundle.
type Options struct {
	// CISkipList is the path of a list of repositories, on which to train the models of [ci skip] commits.
	// If it is empty, the embedded ones are kept.
	CISkipList string
	// Folds is the number of folds for HybridCISave's held-out figures. Zero measures none.
	Folds int
	Seed  uint64
	// Notef is told what the user should know about the result.
	Notef func(format string, args ...any)
	// Progress may be nil.
	Progress eval.Progress
}

// Bundle fits every model on the projects.
func Bundle(ctx context.Context, projects []*datasets.Project, options Options) (*models.Bundle, error) {
	pretrained, err := train.Embedded()
	if err != nil {
		return nil, err
	}
	if options.CISkipList != "" {
		pretrained.CISkip, err = fitCISkip(ctx, options.CISkipList, options.Seed)
		if err != nil {
			return nil, err
		}
	}
	corpus := train.NewCorpus(projects, pretrained, options.Seed)
	bundle, err := corpus.Fit(train.Whole)
	if err != nil {
		return nil, err
	}
	options.noteWeaknesses(bundle)

	if options.Folds == 0 || len(projects) < 2 {
		options.Notef("nothing was held out, so hybridcisave's threshold rests on builds that all ran, " +
			"and skipping may miss more than it aims to")
		return bundle, nil
	}
	return bundle, options.addHeldOutFigures(ctx, bundle, corpus)
}

func (o Options) noteWeaknesses(bundle *models.Bundle) {
	for _, role := range models.Roles() {
		if learntNothing(bundle, role) {
			o.Notef("%s had too few mined failures to learn from, and always says to run", role)
		}
	}
	if len(bundle.Calibration) == 0 {
		o.Notef("no project could be held out, so the gate's recall is not calibrated; " +
			"the embedded bundle probably serves one project better than its own")
	}
}

// learntNothing is false for the model of tests, since the embedded one stands in for that.
func learntNothing(bundle *models.Bundle, role models.Role) bool {
	switch role {
	case models.TestRisk:
		return false
	case models.Gate:
		return bundle.Gate.Training.AUC == nil
	default:
		return bundle.Member(role).Threshold == 0
	}
}

// addHeldOutFigures cross-validates HybridCISave at each threshold, and sets the one that keeps a cautious recall.
func (o Options) addHeldOutFigures(ctx context.Context, bundle *models.Bundle, corpus *train.Corpus) error {
	experiment := eval.Experiment{
		Projects:   corpus.Projects,
		Settings:   eval.Sweep(infer.GateHybridCISave),
		Conditions: replay.Conditions{Seed: o.Seed},
	}
	result, err := eval.CrossValidate(ctx, experiment, o.Folds, eval.InProcess{Corpus: corpus, Progress: o.Progress})
	if err != nil {
		return err
	}
	bundle.HeldOut = result.Metrics().HeldOut()
	if point, measured := bundle.AtRecall(infer.CautiousRecall); measured {
		bundle.HybridCISave.Threshold = point.Threshold
	}
	return nil
}

// ErrNoFailingTest means that there is nothing from which to learn the risk of a test.
var ErrNoFailingTest = errors.New("no per-test results with a failure to learn from")

// TestRisk fits only the model that gives each test's risk.
func TestRisk(projects []*datasets.Project, seed uint64) (models.Member, error) {
	member, err := train.NewCorpus(datasets.WithTestResults(projects), train.Pretrained{}, seed).FitTestRisk()
	if err != nil {
		return models.Member{}, err
	}
	if member.Model == nil {
		return models.Member{}, ErrNoFailingTest
	}
	return member, nil
}
