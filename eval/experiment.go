package eval

import (
	"fmt"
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
	// Batches are the ways of batching the default branch that are compared with the first watched setting.
	Batches []replay.Batch

	// TestPolicies are the ways to order and select tests. Each is replayed on the projects with per-test results.
	TestPolicies []TestPolicy
	// BatchSizes are the numbers of builds at which the strategies that share a queue are simulated.
	BatchSizes []int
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
	// InSample means that a model which decided the project was trained on it, so the results look too good.
	InSample bool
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
	return train.Parts{
		Gate:  slices.Contains(gates, infer.GateCISave),
		Stack: slices.ContainsFunc(gates, readsStack) || e.testPoliciesRead(models.Machalica19),
	}
}

// readsStack reports whether a gate reads HybridCISave's models.
func readsStack(gate infer.Gate) bool {
	if rival, isRival := rivals.Named(gate); isRival {
		return rival.ReadsStack
	}
	return gate != infer.GateCISave
}

func (e Experiment) testPoliciesRead(role models.Role) bool {
	return slices.ContainsFunc(e.TestPolicies, func(policy TestPolicy) bool { return policy.reads(role) })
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
