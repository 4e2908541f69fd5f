package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/ericsson"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Replayer replays projects in all the ways that an experiment lists, with one set of models.
// It is safe for concurrent use.
type Replayer struct {
	experiment Experiment
	bundle     *models.Bundle
	engine     *infer.Engine
}

// NewReplayer fits the experiment's rivals on the training corpus, which may be nil if none of them learns.
// It does not read the experiment's projects.
func NewReplayer(experiment Experiment, bundle *models.Bundle, training *train.Corpus) (*Replayer, error) {
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return nil, err
	}
	all := Experiment{Settings: slices.Concat(experiment.Settings, experiment.Baselines)}
	fitted, err := rivals.Fit(all.Gates(), training, experiment.Seed)
	if err != nil {
		return nil, err
	}
	return &Replayer{experiment: experiment, bundle: bundle, engine: engine.WithRivals(fitted)}, nil
}

// WithRivals returns a replayer that also knows the given gates, which package rivals does not.
func (r *Replayer) WithRivals(more infer.Rivals) *Replayer {
	return &Replayer{experiment: r.experiment, bundle: r.bundle, engine: r.engine.WithRivals(more)}
}

// Replay decides every build of a project under each of the experiment's settings and policies for tests.
func (r *Replayer) Replay(project *datasets.Project) ProjectResult {
	project = project.Unpacked()
	var result ProjectResult
	if r.replaysTestsOf(project) {
		result.Tests = r.replayTests(project)
	}
	if len(r.experiment.Settings) > 0 {
		r.replayBuilds(project, &result)
	}
	result.Batches = r.replayBatches(project)
	result.Flattered = r.flatteredTechniques(project)
	return result
}

func (r *Replayer) replaysTestsOf(project *datasets.Project) bool {
	return len(r.experiment.TestPolicies) > 0 && project.HasTestResults()
}

func (r *Replayer) replayBuilds(project *datasets.Project, result *ProjectResult) {
	e := r.experiment
	all := replay.Builds(r.engine, project, slices.Concat(e.Settings, e.Baselines), e.Conditions)
	result.Builds = all[:len(e.Settings)]
	result.Baselines = all[len(e.Settings):]
	for i, replayed := range result.Builds {
		if replayed.Rows != nil {
			result.Drift = measureDrift(project, replayed, r.engine.GateColumns())
			result.Builds[i].Rows = nil // They would be most of a result's size.
		}
	}
}

// TestResult is what the policies for tests did to one project.
// Its fields are exported for encoding/gob; [Result.Metrics] and [Result.WriteOrders] make sense of them.
type TestResult struct {
	// Policies is in the order of the experiment's policies.
	Policies []TestPolicyResult
	// Queues is in the order of the experiment's batch sizes. It is empty unless a policy's strategy shares a queue.
	Queues []PlacesGained
}

// TestPolicyResult is what one policy did to one project.
type TestPolicyResult struct {
	Tally TestTally
	// Orders has each build's order of tests. It is nil unless the policy has an OrdersName.
	Orders []replay.TestOrder
}

func (r *Replayer) replayTests(project *datasets.Project) *TestResult {
	policies := r.experiment.TestPolicies
	batchSizes := r.experiment.simulatedBatchSizes()
	truth := newProjectTruth(project)
	result := &TestResult{
		Policies: make([]TestPolicyResult, len(policies)),
		Queues:   make([]PlacesGained, len(batchSizes)),
	}
	// One pool of threads takes both kinds of job: first the policies, and then the queues.
	parallel.Each(len(policies)+len(batchSizes), func(job int) {
		if job < len(policies) {
			result.Policies[job] = r.replayTestPolicy(project, truth, policies[job])
			return
		}
		queue := job - len(policies)
		result.Queues[queue] = simulateQueues(r.engine, project, batchSizes[queue])
	})
	return result
}

func (r *Replayer) replayTestPolicy(project *datasets.Project, truth projectTruth, policy TestPolicy) TestPolicyResult {
	options := replay.TestOptions{
		Policy:        infer.Policy{Tests: policy.TestSetting, Guards: r.experiment.Guards},
		RevealSkipped: r.experiment.RevealSkipped,
		UnitOf:        source.TestUnit,
	}
	options.Policy.Tests.Team = r.experiment.Team
	if policy.Gated {
		threshold := r.bundle.HybridCISave.Threshold
		options.Policy.Gate = infer.GateSetting{Gate: infer.GateHybridCISave, Threshold: threshold}
	}

	result := TestPolicyResult{Tally: TestTally{Timed: truth.timed, SlipCost: ericsson.SlipCost(r.experiment.Team)}}
	const needsChange = false
	counts := r.experiment.Counts(project, needsChange)
	replay.Tests(r.engine, project, options, func(order replay.TestOrder, plan infer.Plan) {
		if counts(&project.Builds[order.Build]) {
			result.Tally.addBuild(truth.builds[order.Build], order, plan)
		}
		if policy.OrdersName != "" {
			result.Orders = append(result.Orders, order)
		}
	})
	return result
}
