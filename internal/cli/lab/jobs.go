package lab

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/study"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func init() {
	workers.Register(&mineJob{})
	workers.Register(&foldsJob{})
	workers.Register(&projectsJob{})
	workers.Register(&studyJob{})
}

// once holds what a job works out for its first task, and shares with the rest.
type once[T any] struct {
	sync.Once
	value T
	err   error
}

func (o *once[T]) get(compute func() (T, error)) (T, error) {
	o.Do(func() { o.value, o.err = compute() })
	return o.value, o.err
}

// jobData is a dataset as a job's tasks read it.
type jobData struct {
	Dataset store.Dataset
	// Fingerprint is that of the projects which the command read.
	Fingerprint string
	// projects is set if the command has them in full, and does the tasks itself.
	projects []*datasets.Project
}

func newJobData(data string, projects []*datasets.Project, cluster workers.Cluster) (jobData, error) {
	path, err := filepath.Abs(data)
	s := jobData{Dataset: store.Dataset(path), Fingerprint: datasets.Fingerprint(projects)}
	if cluster.Address == "" {
		s.projects = projects
	}
	return s, err
}

func (s jobData) check(projects []*datasets.Project, fingerprint string) error {
	if datasets.Fingerprint(projects) != fingerprint {
		return fmt.Errorf("%s has changed since the command read it; run that again", s.Dataset)
	}
	return nil
}

func (s jobData) load() ([]*datasets.Project, error) {
	if s.projects != nil {
		return s.projects, nil
	}
	projects, err := s.Dataset.Load()
	if err != nil {
		return nil, err
	}
	return projects, s.check(projects, s.Fingerprint)
}

// foldsJob cross-validates. Each task fits a fold's models on all the other projects, and replays its own.
type foldsJob struct {
	Data jobData
	// Experiment has no projects.
	Experiment eval.Experiment

	corpus once[*train.Corpus]
}

func (j *foldsJob) run(ctx context.Context, env cli.Env, x eval.Experiment, folds int, cluster workers.Cluster, shared string) (*eval.Result, error) {
	folds = x.Deal(folds)
	j.Experiment, j.Experiment.Projects = x, nil
	byFold, err := spreadOver(ctx, env, cluster, shared, "training and replaying folds", j, folds)
	if err != nil {
		return nil, err
	}
	return &eval.Result{Experiment: x, Results: eval.ByProject(x, byFold)}, nil
}

func (j *foldsJob) Task(_ context.Context, fold int) ([]eval.ProjectResult, error) {
	corpus, err := j.corpus.get(func() (*train.Corpus, error) {
		projects, err := j.Data.load()
		pretrained, problem := embeddedModels()
		return train.NewCorpus(projects, pretrained, j.Experiment.Seed), cmp.Or(err, problem)
	})
	if err != nil {
		return nil, err
	}
	return j.Experiment.RunFold(corpus, fold)
}

// projectsJob replays with one bundle. Each task needs only its own project.
type projectsJob struct {
	Data       jobData
	Experiment eval.Experiment
	Bundle     *models.Bundle
	// Fingerprints is by project.
	Fingerprints []string

	decider once[eval.Decider]
	builds  once[[]*datasets.Project]
}

func (j *projectsJob) run(ctx context.Context, env cli.Env, x eval.Experiment, cluster workers.Cluster, shared string) (*eval.Result, error) {
	x.Deal(1)
	j.Experiment, j.Experiment.Projects = x, nil
	for p := range x.Projects {
		j.Fingerprints = append(j.Fingerprints, datasets.Fingerprint(x.Projects[p:p+1]))
	}
	results, err := spreadOver(ctx, env, cluster, shared, "replaying", j, len(x.Projects))
	return &eval.Result{Experiment: x, Results: results}, err
}

func (j *projectsJob) Task(_ context.Context, p int) (result eval.ProjectResult, err error) {
	decider, err := j.decider.get(func() (eval.Decider, error) { return j.Experiment.NewDecider(j.Bundle, nil) })
	if err != nil {
		return result, err
	}
	if j.Data.projects != nil {
		return j.Experiment.Replay(decider, j.Data.projects[p]), nil
	}
	projects, err := j.builds.get(j.Data.Dataset.Projects)
	if err != nil || len(projects) != len(j.Fingerprints) {
		return result, cmp.Or(err, j.Data.check(projects, ""))
	}
	project := &datasets.Project{Name: projects[p].Name, Builds: slices.Clone(projects[p].Builds)}
	if err := cmp.Or(j.Data.Dataset.Complete(project), j.Data.check([]*datasets.Project{project}, j.Fingerprints[p])); err != nil {
		return result, err
	}
	return j.Experiment.Replay(decider, project), nil
}

// studyJob has a task for each fold.
type studyJob struct {
	Data     jobData
	Settings study.Settings
	Kept     cache.Dir

	study once[*study.Study]
}

func (j *studyJob) open(projects []*datasets.Project) (*study.Study, error) {
	pretrained, err := embeddedModels()
	if err != nil {
		return nil, err
	}
	return study.New(j.Settings, projects, pretrained, j.Kept)
}

func (j *studyJob) Task(_ context.Context, fold int) ([]study.Measurements, error) {
	s, err := j.study.get(func() (*study.Study, error) {
		projects, err := j.Data.load()
		if err != nil {
			return nil, err
		}
		return j.open(projects)
	})
	if err != nil {
		return nil, err
	}
	return s.RunFold(fold)
}
