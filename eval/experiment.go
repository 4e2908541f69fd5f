package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Experiment says which projects to replay, and in which ways.
type Experiment struct {
	Projects []*datasets.Project
	// Folds is set by [CrossValidate] and [Evaluate].
	Folds Folds
	// Conditions hold for every replay. Their seed is also that of the folds, the models and the intervals.
	replay.Conditions

	// Settings are the ways to skip whole builds. Each is replayed on every project.
	Settings []infer.GateSetting
	// Baselines are simple rules that read no model. They are measured, but their decisions are not written.
	Baselines []infer.GateSetting
	// Batches are the ways of batching the default branch that are compared with the first watched setting.
	Batches []replay.Batch

	// TestPolicies are the ways to order and select tests. Each is replayed on the projects with per-test results.
	TestPolicies []TestPolicy
	// BatchSizes are the numbers of builds at which the strategies that share a queue are simulated.
	BatchSizes []int
	// Learner fits the models of a cross-validation.
	Learner train.Learner
	// RevealSkipped is as in [replay.TestOptions].
	RevealSkipped bool
}

// Result holds every decision of an experiment.
type Result struct {
	Experiment
	// ProjectResults is in the order of the experiment's projects.
	ProjectResults []ProjectResult
}

// ProjectResult holds every decision about one project. It can be stored with encoding/gob.
type ProjectResult struct {
	// Builds is in the order of the experiment's settings.
	Builds []replay.Result
	// Batches is empty unless the experiment has some. [Result.Metrics] makes sense of it.
	Batches []replay.Result
	// Tests is nil unless the experiment has policies for tests, and the project has per-test results.
	Tests *TestResult
	// Baselines is in the order of the experiment's.
	Baselines []replay.Result
	// Drift is nil unless cisave's gate was watched, and scored enough builds.
	Drift *Drift
	// Flattered names the techniques of which a model was trained on the project, so that their results look too good.
	Flattered []string
}

// Gates lists the gates of the settings, each once.
func (e Experiment) Gates() []infer.Gate {
	var gates []infer.Gate
	for _, setting := range e.Settings {
		if !slices.Contains(gates, setting.Gate) {
			gates = append(gates, setting.Gate)
		}
	}
	return gates
}

// NeededModels says which of a bundle's models for whole builds the experiment reads. The others need not be fitted.
func (e Experiment) NeededModels() train.Parts {
	gates := e.Gates()
	gateReadsStack := func(gate infer.Gate) bool { return len(stackRolesOf(gate)) > 0 }
	policyReadsStack := func(policy TestPolicy) bool { return slices.Contains(policy.roles(), models.Machalica19) }
	return train.Parts{
		Gate:  slices.Contains(gates, infer.GateCISave),
		Stack: slices.ContainsFunc(gates, gateReadsStack) || slices.ContainsFunc(e.TestPolicies, policyReadsStack),
	}
}

// AddBaselines adds the simple rules that the experiment lacks, for builds and for tests as far as it has those.
// Chance skips as many builds as the target allows misses. After a pass, repeat_last skips twice that share.
func (e *Experiment) AddBaselines(target float64) {
	const precision = 1e9
	chance := math.Round((1-target)*precision) / precision
	for _, baseline := range []infer.GateSetting{
		{Gate: infer.GateAbdalkareem19, Threshold: infer.VoteThreshold},
		{Gate: rivals.Random, Threshold: chance},
		{Gate: rivals.RepeatLast, Threshold: min(1, 2*chance)},
	} {
		if len(e.Settings) > 0 && !slices.Contains(e.Gates(), baseline.Gate) {
			e.Baselines = append(e.Baselines, baseline)
		}
	}
	for _, rule := range infer.SimpleRules {
		isOfRule := func(policy TestPolicy) bool { return policy.Strategy == rule }
		if len(e.TestPolicies) > 0 && !slices.ContainsFunc(e.TestPolicies, isOfRule) {
			e.TestPolicies = append(e.TestPolicies, TestPolicy{TestSetting: infer.TestSetting{Strategy: rule}})
		}
	}
}

// CheckBundleSuffices returns an error if the experiment has a rival that learns. No bundle holds such a rival's
// model, so it can only be cross-validated.
func (e Experiment) CheckBundleSuffices() error {
	for _, gate := range e.Gates() {
		if rival, isRival := rivals.Named(gate); isRival && rival.Learns() {
			const advice = "evaluate it on several projects without --model, or run `cisave-lab study`"
			return fmt.Errorf("no bundle holds a model of %s; %s", gate, advice)
		}
	}
	return nil
}
