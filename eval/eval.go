// Package eval measures what a technique would have saved, and missed, by
// replaying recorded histories with the outcomes of skipped builds and tests hidden.
package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Experiment is a replay to run.
type Experiment struct {
	Projects []*datasets.Project
	// Folds has each project's. Those of one fold are decided by the same models.
	Folds []int
	// Settings gate whole builds, and Arms treat the tests of the projects that have per-test results.
	Settings []infer.GateSetting
	Arms     []TestArm
	// The conditions' seed is also for the intervals.
	replay.Conditions
	// Batches holds the sizes at which the arms that queue are simulated.
	Batches []int
	// RevealSkipped is as in [replay.TestOptions].
	RevealSkipped bool
}

// ProjectResult holds every decision about a project. It can be stored with encoding/gob.
type ProjectResult struct {
	// Builds is by setting.
	Builds []replay.Result
	Tests  *TestResult
	// InSample means that a model which decided the project was trained on it, so that its figures flatter.
	InSample bool
}

// Result holds every decision of an experiment.
type Result struct {
	Experiment
	// Results is by project.
	Results []ProjectResult
}

// Techniques lists those of the settings, each once.
func (x Experiment) Techniques() (techniques []infer.Gate) {
	for _, setting := range x.Settings {
		if !slices.Contains(techniques, setting.Gate) {
			techniques = append(techniques, setting.Gate)
		}
	}
	return techniques
}

// Parts returns the models for whole builds that the experiment reads.
func (x Experiment) Parts() (parts train.Parts) {
	for _, technique := range x.Techniques() {
		rival, isRival := rivals.Named(technique)
		parts.Gate = parts.Gate || technique == infer.GateCISave
		parts.Stack = parts.Stack || rival.ReadsStack || (!isRival && technique != infer.GateCISave)
	}
	parts.Stack = parts.Stack || slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.reads(models.Machalica19) })
	return parts
}

// Decider holds the models of a fold.
type Decider struct {
	Bundle *models.Bundle
	Engine *infer.Engine
}

// NewDecider fits the experiment's rivals on a corpus, which may be nil if none of them learns.
func (x Experiment) NewDecider(bundle *models.Bundle, training *train.Corpus) (Decider, error) {
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return Decider{}, err
	}
	fitted, err := rivals.Fit(x.Techniques(), training, x.Seed)
	return Decider{bundle, engine.WithRivals(fitted)}, err
}

// Replay decides one project.
func (x Experiment) Replay(d Decider, project *datasets.Project) ProjectResult {
	result := ProjectResult{Tests: x.ReplayTests(d, project)}
	if len(x.Settings) > 0 {
		result.Builds = replay.Builds(d.Engine, project, x.Settings, x.Conditions)
	}
	result.InSample = slices.ContainsFunc(models.Roles(), func(role models.Role) bool {
		training := d.Bundle.Member(role).Training
		decides := (role != models.TestRisk && len(x.Settings) > 0) || (result.Tests != nil && slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.reads(role) }))
		return decides && training != nil && slices.Contains(training.Projects, project.Name)
	})
	return result
}

// Held lists the projects of a fold.
func (x Experiment) Held(fold int) (projects []int) {
	for p, own := range x.Folds {
		if own == fold {
			projects = append(projects, p)
		}
	}
	return projects
}

// Deal puts the projects into at most so many folds, and returns how many there are.
func (x *Experiment) Deal(folds int) int {
	x.Folds = train.AssignFolds(x.Projects, folds, x.Seed)
	return slices.Max(x.Folds) + 1
}

// RunFold decides a fold's projects by models that are fitted on the rest of the corpus, which holds them all.
func (x Experiment) RunFold(corpus *train.Corpus, fold int) ([]ProjectResult, error) {
	training := corpus.Without(fold, x.Folds)
	bundle, err := training.Fit(x.Parts())
	if err != nil {
		return nil, err
	}
	d, err := x.NewDecider(bundle, training)
	if err != nil {
		return nil, err
	}
	held := x.Held(fold)
	results := make([]ProjectResult, len(held))
	parallel.Each(len(held), func(h int) { results[h] = x.Replay(d, corpus.Projects[held[h]]) })
	return results, nil
}

// ByProject turns what each fold gave for its own projects into a list for all.
func ByProject[T any](x Experiment, byFold [][]T) []T {
	all := make([]T, len(x.Folds))
	for fold, results := range byFold {
		for h, p := range x.Held(fold) {
			all[p] = results[h]
		}
	}
	return all
}
