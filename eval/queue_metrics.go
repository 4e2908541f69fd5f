package eval

import (
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// QueueMetrics is what one of the strategies that share a queue gained at one batch size.
type QueueMetrics struct {
	Strategy  infer.Strategy `json:"technique"`
	BatchSize int            `json:"batch"`
	// QueueGain is over the failing tests of all projects together.
	QueueGain
	Projects []ProjectQueueGain `json:"projects"`
}

// QueueGain compares a strategy with BatchedFIFO and with GoogleTCP.
type QueueGain struct {
	// GainedRunOrder is the median number of places by which a failing test runs sooner than under BatchedFIFO.
	GainedRunOrder Number `json:"gained_run_order"`
	// PercentageGain is the share by which that exceeds GoogleTCP's. It is undefined unless GoogleTCP gained.
	PercentageGain Number `json:"percentage_gain"`
}

// ProjectQueueGain is the gain in one project.
type ProjectQueueGain struct {
	Project string `json:"project"`
	QueueGain
}

// newQueueGain follows the table in DynaQFocus's slides, in which a larger gain is positive.
// The formula in those slides has the other sign.
func newQueueGain(gained, gainedByGoogleTCP Number) QueueGain {
	gain := QueueGain{GainedRunOrder: gained, PercentageGain: Undefined()}
	if gainedByGoogleTCP > 0 {
		gain.PercentageGain = gained/gainedByGoogleTCP - 1
	}
	return gain
}

func (p PlacesGained) gainOf(strategy infer.Strategy) QueueGain {
	return newQueueGain(Median(p[strategy]), Median(p[infer.StrategyGoogleTCP]))
}

// measureQueues never returns nil, so that metrics.json always has a list.
func (r *Result) measureQueues(tested []testedProject) []QueueMetrics {
	queues := []QueueMetrics{}
	for batch := range r.simulatedBatchSizes() {
		for _, policy := range r.TestPolicies {
			if policy.Strategy.Queues() {
				queues = append(queues, r.measureQueue(policy.Strategy, batch, tested))
			}
		}
	}
	return queues
}

// measureQueue takes an index in the experiment's batch sizes.
func (r *Result) measureQueue(strategy infer.Strategy, batch int, tested []testedProject) QueueMetrics {
	metrics := QueueMetrics{Strategy: strategy, BatchSize: r.BatchSizes[batch]}
	pooled := PlacesGained{}
	for _, t := range tested {
		gained := t.result.Queues[batch]
		gain := ProjectQueueGain{Project: t.project.Name, QueueGain: gained.gainOf(strategy)}
		metrics.Projects = append(metrics.Projects, gain)
		for simulated, places := range gained {
			pooled[simulated] = append(pooled[simulated], places...)
		}
	}
	metrics.QueueGain = pooled.gainOf(strategy)
	return metrics
}

// FailureDistribution says how a project's failing tests cluster in builds. Focusing gains only if they do.
type FailureDistribution struct {
	Project string `json:"project"`
	// Counts is in rising order of failures.
	Counts []FailureCount `json:"counts"`
}

// FailureCount is the number of builds that had some number of failing tests.
type FailureCount struct {
	Failures int `json:"failures"`
	Builds   int `json:"builds"`
}

// failureDistribution leaves out the builds that have no per-test results.
func failureDistribution(project *datasets.Project) FailureDistribution {
	buildsByFailures := map[int]int{}
	for _, build := range project.Builds {
		if len(build.Tests) == 0 {
			continue
		}
		failures := 0
		for _, result := range build.Tests {
			if result.Failed {
				failures++
			}
		}
		buildsByFailures[failures]++
	}

	distribution := FailureDistribution{Project: project.Name}
	for _, failures := range slices.Sorted(maps.Keys(buildsByFailures)) {
		count := FailureCount{Failures: failures, Builds: buildsByFailures[failures]}
		distribution.Counts = append(distribution.Counts, count)
	}
	return distribution
}
