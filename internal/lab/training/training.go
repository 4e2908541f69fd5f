// Package training does the work of `cisave-lab train`. It joins package train, which fits models, to package eval,
// which finds HybridCISave's thresholds, and to the repositories that [ci skip] commits are mined from.
package training

import (
	"context"
	"errors"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Options says how to train a bundle.
type Options struct {
	// CISkipList is the path of a list of repositories, on which to train the models of [ci skip] commits.
	// If it is empty, the embedded ones are kept.
	CISkipList string
	// Folds is the number of folds for HybridCISave's held-out figures. Zero measures none.
	Folds   int
	Seed    uint64
	Learner train.Learner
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
	corpus := options.corpus(projects, pretrained)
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

func (o Options) corpus(projects []*datasets.Project, pretrained train.Pretrained) *train.Corpus {
	corpus := train.NewCorpus(projects, pretrained, o.Seed)
	corpus.Learner = o.Learner
	return corpus
}

func (o Options) noteWeaknesses(bundle *models.Bundle) {
	for _, role := range models.Roles() {
		if learntNothing(bundle, role) {
			o.Notef("%s had too few mined failures to learn from, and always says to run", role)
		}
	}
	o.noteUncalibrated(&bundle.Gate, models.Gate)
	o.noteUncalibrated(&bundle.TestRisk, models.TestRisk)
}

func (o Options) noteUncalibrated(member *models.Member, role models.Role) {
	if !member.KeepsRecall(role) {
		const text = "%s is not calibrated, which takes %d failures, so it will leave nothing out at any recall; " +
			"the embedded bundle will serve you better"
		o.Notef(text, role, train.MinCalibrationFailures)
	}
}

// learntNothing is false for the models of tests, since the embedded ones stand in for those.
func learntNothing(bundle *models.Bundle, role models.Role) bool {
	switch role {
	case models.TestRisk, models.TraceRisk:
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

// Gate fits only cisave's own gate.
func Gate(projects []*datasets.Project, options Options) (models.Member, error) {
	member, err := options.corpus(projects, train.Pretrained{}).FitGate()
	if err != nil {
		return models.Member{}, err
	}
	options.noteUncalibrated(&member, models.Gate)
	return member, nil
}

// TestRisk fits only the model that gives each test's risk.
func TestRisk(projects []*datasets.Project, options Options) (models.Member, error) {
	member, err := options.corpus(datasets.WithTestResults(projects), train.Pretrained{}).FitTestRisk()
	if err != nil {
		return models.Member{}, err
	}
	if member.Model == nil {
		return models.Member{}, ErrNoFailingTest
	}
	options.noteUncalibrated(&member, models.TestRisk)
	return member, nil
}

// TraceRisk fits only the model that reads traces, on the faults of the projects that a filter keeps.
func TraceRisk(dataset store.Dataset, filter datasets.Filter, options Options) (models.Member, error) {
	projects, err := faultdata.Load(dataset, filter)
	if err != nil {
		return models.Member{}, err
	}
	corpus := train.NewFaultCorpus(projects, options.Seed)
	corpus.Learner = options.Learner
	member, err := corpus.Fit()
	if err != nil {
		return models.Member{}, err
	}
	options.noteUncalibrated(&member, models.TraceRisk)
	return member, nil
}
