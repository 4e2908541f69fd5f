// Package eval measures what a technique would have saved, and missed, by
// replaying recorded histories with the outcomes of skipped builds and tests hidden.
package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Sweep returns a technique's whole range of settings. For CISave these are recalls. For HybridCISave
// they are the paper's 101 thresholds up to 0.1, and coarser ones from there to 1.
func Sweep(technique infer.Technique) (settings []infer.Setting) {
	if technique == infer.CISave {
		for _, thousandths := range []float64{
			998, 996, 995, 994, 993, 992, 991, 990, 985, 980, 975, 970, 965, 960, 955, 950, 945, 940, 930, 920, 900, 870, 840, 820, 810, 800, 790, 780, 750, 700, 600, 500,
		} {
			settings = append(settings, infer.AtRecall(thousandths/1000))
		}
		return settings
	}
	if technique != infer.HybridCISave {
		return []infer.Setting{{Technique: technique, Threshold: infer.VoteThreshold}}
	}
	for thousandths := 0; thousandths <= 1000; {
		settings = append(settings, infer.Setting{Technique: technique, Threshold: float64(thousandths) / 1000})
		switch {
		case thousandths < 100:
			thousandths++
		case thousandths < 200:
			thousandths += 5
		default:
			thousandths += 50
		}
	}
	return settings
}

// Experiment is a replay to run.
type Experiment struct {
	Projects []*datasets.Project
	// Project p is decided by Bundles[Folds[p]].
	Bundles []*models.Bundle
	Folds   []int
	// Settings gate whole builds, and Arms treat the tests of the projects that have per-test results.
	Settings []infer.Setting
	Arms     []TestArm
	infer.Conditions
	// Batches holds the sizes at which the arms that queue are simulated.
	Batches []int
	// RevealSkipped is as in [infer.TestReplay].
	RevealSkipped bool
	// Seed is for the intervals.
	Seed uint64
}

// Result holds every decision of an experiment.
type Result struct {
	Experiment
	// Replayed is indexed by project and setting.
	Replayed [][]infer.Replayed
	tested   []*testedProject
}

// Parts returns the models for whole builds that the experiment reads.
func (x Experiment) Parts() (parts train.Parts) {
	for _, setting := range x.Settings {
		parts.Gate, parts.Stack = parts.Gate || setting.Technique == infer.CISave, parts.Stack || setting.Technique != infer.CISave
	}
	parts.Stack = parts.Stack || slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.reads(models.Machalica19) })
	return parts
}

// Steps returns how often Run will report progress.
func (x Experiment) Steps() int { return len(x.Projects) + x.testSteps() }

// Run replays every project, and calls stepDone, from any thread, after each step.
func (x Experiment) Run(stepDone func()) (*Result, error) {
	engines := make([]*infer.Engine, len(x.Bundles))
	for i, bundle := range x.Bundles {
		var err error
		if engines[i], err = infer.NewEngine(bundle); err != nil {
			return nil, err
		}
	}
	result := &Result{Experiment: x, Replayed: make([][]infer.Replayed, len(x.Projects))}
	parallel.Each(len(x.Projects), func(p int) {
		if len(x.Settings) > 0 {
			result.Replayed[p] = engines[x.Folds[p]].Replay(x.Projects[p], x.Settings, x.Conditions)
		}
		stepDone()
	})
	result.tested = x.runTests(engines, stepDone)
	return result, nil
}

// InSample returns the projects that a model which decides them was trained
// on. Their figures flatter. Cross-validation has none.
func (x Experiment) InSample() []string {
	names := []string{}
	for p, project := range x.Projects {
		trainedOnIt := func(role models.Role) bool {
			training := x.Bundles[x.Folds[p]].Member(role).Training
			decides := (role != models.TestRisk && len(x.Settings) > 0) ||
				(project.HasTestResults() && slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.reads(role) }))
			return decides && training != nil && slices.Contains(training.Projects, project.Name)
		}
		if slices.ContainsFunc(models.Roles(), trainedOnIt) {
			names = append(names, project.Name)
		}
	}
	return names
}
