package eval

import (
	"context"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/internal/tasks"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Executor does the independent tasks into which an experiment falls. [InProcess] does them here, and another
// implementation can send them to other machines. The results must not depend on where they are done.
type Executor interface {
	// RunFolds returns what [Experiment.RunFold] gives for each of the experiment's folds.
	RunFolds(ctx context.Context, experiment Experiment) ([][]ProjectResult, error)
	// ReplayProjects returns what [Replayer.Replay] gives, with the bundle, for each of the experiment's projects.
	ReplayProjects(ctx context.Context, experiment Experiment, bundle *models.Bundle) ([]ProjectResult, error)
}

// Progress is told that some tasks begin. It returns a function that is called, from any goroutine, as each ends.
type Progress func(label string, total int) (taskDone func())

// The labels that an [Executor] gives its [Progress].
const (
	FoldsLabel    = "training and replaying folds"
	ProjectsLabel = "replaying"
)

// InProcess is the [Executor] that uses all the processors of this machine.
// Once its context has ended, it starts no more tasks.
type InProcess struct {
	// Corpus holds the experiment's projects, for training. If it is nil, [NewCorpus] makes one.
	Corpus *train.Corpus
	// Progress may be nil.
	Progress Progress
}

// RunFolds implements [Executor].
func (p InProcess) RunFolds(ctx context.Context, experiment Experiment) ([][]ProjectResult, error) {
	corpus := p.Corpus
	if corpus == nil {
		var err error
		corpus, err = NewCorpus(experiment.Projects, experiment.Seed)
		if err != nil {
			return nil, err
		}
	}
	runFold := func(fold int) ([]ProjectResult, error) { return experiment.RunFold(corpus, fold) }
	return tasks.Run(ctx, p.Progress, FoldsLabel, experiment.Folds.Count(), runFold)
}

// ReplayProjects implements [Executor].
func (p InProcess) ReplayProjects(
	ctx context.Context, experiment Experiment, bundle *models.Bundle,
) ([]ProjectResult, error) {
	replayer, err := NewReplayer(experiment, bundle, nil)
	if err != nil {
		return nil, err
	}
	replayProject := func(project int) (ProjectResult, error) {
		return replayer.Replay(experiment.Projects[project]), nil
	}
	return tasks.Run(ctx, p.Progress, ProjectsLabel, len(experiment.Projects), replayProject)
}

// NewCorpus returns the corpus on which folds are trained. It takes from the embedded bundle those models for which
// a dataset may have no training data.
func NewCorpus(projects []*datasets.Project, seed uint64) (*train.Corpus, error) {
	pretrained, err := train.Embedded()
	if err != nil {
		return nil, err
	}
	return train.NewCorpus(projects, pretrained, seed), nil
}
