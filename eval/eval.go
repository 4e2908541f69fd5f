// Package eval measures what a technique would have saved, and missed, by
// replaying recorded histories with the outcomes of skipped builds hidden.
package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// Sweep returns a technique's whole range of settings. For HybridCISave these
// are the paper's 101 thresholds up to 0.1, and coarser ones from there to 1.
func Sweep(technique infer.Technique) (settings []infer.Setting) {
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
	Bundles  []*models.Bundle
	Folds    []int
	Settings []infer.Setting
	Guarding infer.Guarding
}

// Result holds every decision of an experiment.
type Result struct {
	Experiment
	// Skipped is indexed by project, setting and build.
	Skipped [][][]bool
}

// Run replays every project, and calls projectDone, from any thread, after each.
func (x Experiment) Run(projectDone func()) (*Result, error) {
	engines := make([]*infer.Engine, len(x.Bundles))
	for i, bundle := range x.Bundles {
		var err error
		if engines[i], err = infer.NewEngine(bundle); err != nil {
			return nil, err
		}
	}
	result := &Result{Experiment: x, Skipped: make([][][]bool, len(x.Projects))}
	parallel.Each(len(x.Projects), func(p int) {
		result.Skipped[p] = engines[x.Folds[p]].Replay(x.Projects[p], x.Settings, x.Guarding)
		projectDone()
	})
	return result, nil
}

// InSample returns the projects that a model which decides them was trained
// on. Their figures flatter. Cross-validation has none.
func (x Experiment) InSample() []string {
	names := []string{}
	for p, project := range x.Projects {
		trainedOnIt := func(role models.Role) bool {
			training := x.Bundles[x.Folds[p]].Member(role).Training
			return training != nil && slices.Contains(training.Projects, project.Name)
		}
		if slices.ContainsFunc(models.Roles(), trainedOnIt) {
			names = append(names, project.Name)
		}
	}
	return names
}
