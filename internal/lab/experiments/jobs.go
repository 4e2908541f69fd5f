package experiments

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/study"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/models"
)

// This file sends the tasks of an evaluation or a study to workers. No project is sent. Each worker reads the dataset
// itself, and checks that it is the one that the command read.

func init() {
	workers.Register(&job[foldsSpec, []eval.ProjectResult]{})
	workers.Register(&job[projectsSpec, eval.ProjectResult]{})
	workers.Register(&job[studySpec, []study.Measurements]{})
}

// task does one of a job's numbered tasks.
type task[Result any] func(number int) (Result, error)

// spec is all that a worker is told of a job. Its fields are exported, for encoding/gob.
type spec[Result any] interface {
	// Prepare reads and works out what all the job's tasks share.
	Prepare() (task[Result], error)
}

// job is a [workers.Job] that each worker prepares once, for the first task that it is given.
type job[Spec spec[Result], Result any] struct {
	Spec Spec

	// A worker gets its job from encoding/gob, which could not set a field to a function from sync.OnceValues.
	prepared sync.Once
	task     task[Result]
	err      error
}

// Task implements [workers.Job].
func (j *job[Spec, Result]) Task(_ context.Context, number int) (Result, error) {
	j.prepared.Do(func() { j.task, j.err = j.Spec.Prepare() })
	if j.err != nil {
		var none Result
		return none, j.err
	}
	return j.task(number)
}

// runOnWorkers has the workspace's workers do the tasks from 0 to count-1, and returns their results.
func runOnWorkers[Spec spec[Result], Result any](
	ctx context.Context, w Workspace, label string, jobSpec Spec, count int,
) ([]Result, error) {
	// An interrupt must end the context and not the process, or the workers would go on without it.
	ctx, stop := w.Interruptible(ctx)
	defer stop()
	place := workers.Place{Cluster: w.Cluster, Shared: w.OutDir, Notef: w.Notef, TaskDone: w.Progress(label, count)}
	return workers.Run(ctx, place, &job[Spec, Result]{Spec: jobSpec}, count)
}

// workerExecutor is the [eval.Executor] that uses a workspace's workers.
type workerExecutor struct {
	workspace Workspace
}

// RunFolds implements [eval.Executor].
func (e workerExecutor) RunFolds(ctx context.Context, experiment eval.Experiment) ([][]eval.ProjectResult, error) {
	data, err := e.workspace.datasetRef()
	if err != nil {
		return nil, err
	}
	jobSpec := foldsSpec{Data: data, Experiment: withoutProjects(experiment)}
	return runOnWorkers(ctx, e.workspace, eval.FoldsLabel, jobSpec, experiment.Folds.Count())
}

// ReplayProjects implements [eval.Executor].
func (e workerExecutor) ReplayProjects(
	ctx context.Context, experiment eval.Experiment, bundle *models.Bundle,
) ([]eval.ProjectResult, error) {
	data, err := e.workspace.datasetRef()
	if err != nil {
		return nil, err
	}
	jobSpec := projectsSpec{Data: data, Experiment: withoutProjects(experiment), Bundle: bundle}
	for _, project := range experiment.Projects {
		jobSpec.Fingerprints = append(jobSpec.Fingerprints, fingerprintOf(project))
	}
	return runOnWorkers(ctx, e.workspace, eval.ProjectsLabel, jobSpec, len(experiment.Projects))
}

func (w Workspace) runStudyOnWorkers(
	ctx context.Context, options study.Options, cacheDir cache.Dir, folds int,
) ([][]study.Measurements, error) {
	data, err := w.datasetRef()
	if err != nil {
		return nil, err
	}
	return runOnWorkers(ctx, w, study.ProgressLabel, studySpec{Data: data, Options: options, Cache: cacheDir}, folds)
}

func withoutProjects(experiment eval.Experiment) eval.Experiment {
	experiment.Projects = nil
	return experiment
}

func fingerprintOf(project *datasets.Project) string {
	return datasets.Fingerprint([]*datasets.Project{project})
}

// ErrCommandOnWorkers keeps whoever can reach the task queue from running a program of their choice on the workers.
var ErrCommandOnWorkers = errors.New("a worker runs no command that comes through its queue; " +
	"use --learner without --temporal")

// foldsSpec has a task for each fold of a cross-validation.
type foldsSpec struct {
	Data       datasetRef
	Experiment eval.Experiment
}

func (s foldsSpec) Prepare() (task[[]eval.ProjectResult], error) {
	if s.Experiment.Learner.Command != "" {
		return nil, ErrCommandOnWorkers
	}
	projects, err := s.Data.load()
	if err != nil {
		return nil, err
	}
	corpus, err := eval.NewCorpus(projects, s.Experiment.Seed)
	if err != nil {
		return nil, err
	}
	return func(fold int) ([]eval.ProjectResult, error) { return s.Experiment.RunFold(corpus, fold) }, nil
}

// projectsSpec has a task for each project, which is replayed with one bundle.
// A task reads only its own project's commits and tests, so a worker needs little memory.
type projectsSpec struct {
	Data       datasetRef
	Experiment eval.Experiment
	Bundle     *models.Bundle
	// Fingerprints has that of each project.
	Fingerprints []string
}

func (s projectsSpec) Prepare() (task[eval.ProjectResult], error) {
	replayer, err := eval.NewReplayer(s.Experiment, s.Bundle, nil)
	if err != nil {
		return nil, err
	}
	onlyBuilds, err := s.Data.Dataset.SomeProjects(s.Data.Filter)
	if err != nil {
		return nil, err
	}
	if len(onlyBuilds) != len(s.Fingerprints) {
		return nil, s.Data.changedError()
	}

	replayProject := func(p int) (eval.ProjectResult, error) {
		project, err := s.readInFull(onlyBuilds[p], s.Fingerprints[p])
		if err != nil {
			return eval.ProjectResult{}, err
		}
		return replayer.Replay(project), nil
	}
	return replayProject, nil
}

// readInFull returns a copy of a project with its commits and tests, so that they are freed once the task has ended.
func (s projectsSpec) readInFull(onlyBuilds *datasets.Project, fingerprint string) (*datasets.Project, error) {
	project := &datasets.Project{Name: onlyBuilds.Name, Builds: slices.Clone(onlyBuilds.Builds)}
	if err := s.Data.Dataset.LoadDetails(project); err != nil {
		return nil, err
	}
	if fingerprintOf(project) != fingerprint {
		return nil, s.Data.changedError()
	}
	return project, nil
}

// studySpec has a task for each fold of a study.
type studySpec struct {
	Data    datasetRef
	Options study.Options
	Cache   cache.Dir
}

func (s studySpec) Prepare() (task[[]study.Measurements], error) {
	projects, err := s.Data.load()
	if err != nil {
		return nil, err
	}
	work, err := study.New(s.Options, projects, s.Cache)
	if err != nil {
		return nil, err
	}
	return work.RunFold, nil
}
