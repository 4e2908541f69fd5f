package eval

// This file replays recorded faults, to measure the model that reads traces.

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/cisave/cisave/eval/internal/tasks"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// FaultExperiment says which faults to replay, and in which ways.
type FaultExperiment struct {
	Projects []replay.FaultProject
	// Cuts must not be empty.
	Cuts []infer.Cut
	Seed uint64
	// Progress may be nil.
	Progress Progress
}

// FaultResult holds what became of each fault.
type FaultResult struct {
	FaultExperiment
	Folds Folds
	// projects is in the order of the experiment's.
	projects []faultProjectResult
}

type faultProjectResult struct {
	// trials has one for each cut, and then for each fault.
	trials [][]Trial
	// These add up the seconds until a test has failed, in cisave's order, the simple rules' and the best.
	firstFailure, shortestFirst, recentlyFailed, hindsight float64
	isFlattered                                            bool
}

// DefaultFaultCuts returns the recalls that are replayed unless others are asked for.
func DefaultFaultCuts() []infer.Cut {
	var cuts []infer.Cut
	for _, recall := range []float64{0.99, 0.975, 0.95, 0.9} {
		cuts = append(cuts, infer.Cut{Kind: infer.ByRecall, Value: recall})
	}
	return cuts
}

// CrossValidate decides each project's faults with a model of traces that was fitted, and calibrated, without it.
func (e FaultExperiment) CrossValidate(ctx context.Context, folds int, learner train.Learner) (*FaultResult, error) {
	if len(e.Projects) < 2 || folds < 2 {
		const text = "cross-validation needs at least 2 projects and 2 folds, not %d and %d"
		return nil, fmt.Errorf(text, len(e.Projects), folds)
	}
	result := &FaultResult{FaultExperiment: e, Folds: train.AssignFolds(train.AsProjects(e.Projects), folds, e.Seed)}
	corpus := train.NewFaultCorpus(e.Projects, e.Seed)
	corpus.Learner = learner
	runFold := func(fold int) ([]faultProjectResult, error) {
		bundle, err := models.Open(models.DefaultBundle)
		if err != nil {
			return nil, err
		}
		bundle.TraceRisk, err = corpus.Without(fold, result.Folds).Fit()
		if err != nil {
			return nil, err
		}
		return e.replay(bundle, result.Folds.Members(fold))
	}
	byFold, err := tasks.Run(ctx, e.Progress, FoldsLabel, result.Folds.Count(), runFold)
	if err != nil {
		return nil, err
	}
	result.projects = InProjectOrder(result.Folds, byFold)
	return result, nil
}

// Evaluate decides all faults with one bundle.
func (e FaultExperiment) Evaluate(bundle *models.Bundle) (result *FaultResult, err error) {
	result = &FaultResult{FaultExperiment: e, Folds: make(Folds, len(e.Projects))}
	result.projects, err = e.replay(bundle, result.Folds.Members(0))
	return result, err
}

// replay takes the indices of some projects.
func (e FaultExperiment) replay(bundle *models.Bundle, projects []int) ([]faultProjectResult, error) {
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return nil, err
	}
	results := make([]faultProjectResult, len(projects))
	parallel.Each(len(projects), func(i int) {
		project := e.Projects[projects[i]]
		results[i] = e.replayProject(engine, project)
		results[i].isFlattered = bundle.TraceRisk.Training.HasSeen(project.Name, time.Time{})
	})
	return results, nil
}

func (e FaultExperiment) replayProject(engine *infer.Engine, project replay.FaultProject) faultProjectResult {
	settings := []infer.TestSetting{{}}
	for _, cut := range e.Cuts {
		settings = append(settings, infer.TestSetting{Cut: cut})
	}
	result := faultProjectResult{trials: make([][]Trial, len(e.Cuts))}
	rules := simpleOrders{lastFailure: map[string]int{}}
	for i := range project.Faults {
		fault := &project.Faults[i]
		plans := fault.Decide(engine, settings)
		for cut, plan := range plans[1:] {
			result.trials[cut] = append(result.trials[cut], faultTrial(fault, plan))
		}
		if fault.Kind == replay.AmongEdits {
			continue
		}
		units := unitsOf(fault)
		if fault.Breaks() {
			result.firstFailure += secondsToFailure(units, placeInPlan(fault, plans[0]))
			result.shortestFirst += secondsToFailure(units, func(unit faultUnit) float64 { return unit.expected })
			result.recentlyFailed += secondsToFailure(units, rules.recentlyFailedPerSecond)
			result.hindsight += secondsToFailure(units, quickestFailureFirst)
		}
		rules.observe(units)
	}
	return result
}

func faultTrial(fault *replay.Fault, plan infer.Plan) Trial {
	runs := fault.Runs(plan)
	trial := Trial{Failed: fault.Breaks(), Seen: fault.IsCaught(runs), Risk: math.NaN(), Area: math.NaN()}
	for i, test := range fault.Tests {
		seconds := features.CaseCost(test.Seconds)
		trial.Seconds += seconds
		if !runs[i] {
			trial.Saved += seconds
		}
	}
	return trial
}
