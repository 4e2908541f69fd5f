package eval

import (
	"context"
	"errors"
	"fmt"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// CrossValidate runs an experiment so that no project is decided by a model that was trained on it.
//
// It divides the projects into the given number of folds, or into one each if they are fewer. For each fold, it fits
// models on the other folds' projects, and replays the fold's own. A nil executor stands for the zero [InProcess].
func CrossValidate(ctx context.Context, experiment Experiment, folds int, executor Executor) (*Result, error) {
	if projects := len(experiment.Projects); projects < 2 || folds < 2 {
		return nil, fmt.Errorf("cross-validation needs at least 2 projects and 2 folds, not %d and %d", projects, folds)
	}
	if executor == nil {
		executor = InProcess{}
	}

	experiment.Folds = train.AssignFolds(experiment.Projects, folds, experiment.Seed)
	byFold, err := executor.RunFolds(ctx, experiment)
	if err != nil {
		return nil, err
	}
	return &Result{Experiment: experiment, ProjectResults: InProjectOrder(experiment.Folds, byFold)}, nil
}

// Evaluate runs an experiment with the models of one bundle. The result notes any project that they were trained on.
// A nil executor stands for the zero [InProcess].
func Evaluate(ctx context.Context, experiment Experiment, bundle *models.Bundle, executor Executor) (*Result, error) {
	if len(experiment.Projects) == 0 {
		return nil, errors.New("there is no project to evaluate")
	}
	if err := experiment.CheckBundleSuffices(); err != nil {
		return nil, err
	}
	if executor == nil {
		executor = InProcess{}
	}

	experiment.Folds = make(Folds, len(experiment.Projects)) // They are all in fold 0.
	results, err := executor.ReplayProjects(ctx, experiment, bundle)
	if err != nil {
		return nil, err
	}
	return &Result{Experiment: experiment, ProjectResults: results}, nil
}

// RunFold is one task of [CrossValidate]. It returns a result for each of the fold's [Folds.Members].
// It takes the projects from the corpus, which must hold all of the experiment's, in the same order.
func (e Experiment) RunFold(corpus *train.Corpus, fold int) ([]ProjectResult, error) {
	training := corpus.Without(fold, e.Folds)
	training.Learner = e.Learner
	bundle, err := training.Fit(e.NeededModels())
	if err != nil {
		return nil, err
	}
	replayer, err := NewReplayer(e, bundle, training)
	if err != nil {
		return nil, err
	}

	heldOut := e.Folds.Members(fold)
	results := make([]ProjectResult, len(heldOut))
	parallel.Each(len(heldOut), func(i int) { results[i] = replayer.Replay(corpus.Projects[heldOut[i]]) })
	return results, nil
}
