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

// Sweep returns a technique's whole range of settings, strictest first. CISave's are recalls from
// 0.998 to 0.5. HybridCISave's are the paper's 101 thresholds up to 0.1, and coarser ones from there to 1.
func Sweep(technique infer.Technique) (settings []infer.Setting) {
	switch technique {
	case infer.CISave:
		for _, missed := range steps(2, [][2]int{{5, 3}, {15, 1}, {80, 5}, {400, 20}, {500, 100}}) {
			settings = append(settings, infer.AtRecall(float64(1000-missed)/1000))
		}
	case infer.HybridCISave:
		for _, threshold := range steps(0, [][2]int{{100, 1}, {200, 5}, {1000, 50}}) {
			settings = append(settings, infer.Setting{Technique: technique, Threshold: float64(threshold) / 1000})
		}
	default:
		settings = []infer.Setting{{Technique: technique, Threshold: infer.VoteThreshold}}
	}
	return settings
}

// steps counts up through stretches, each an end and a step.
func steps(from int, stretches [][2]int) []int {
	values := []int{from}
	for _, stretch := range stretches {
		for ; from < stretch[0]; values = append(values, from) {
			from += stretch[1]
		}
	}
	return values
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
