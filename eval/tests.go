package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/ericsson"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/models"
)

// TestArm is one way to treat tests in an experiment.
type TestArm struct {
	infer.TestSetting
	// Gated puts HybridCISave's gate first, at its bundle's threshold, which makes HybridTestSkip HybridCISave.
	Gated bool
	// OrdersName is its name in orders.csv. If that is empty, its orders are not kept.
	OrdersName string
}

// Name is the arm's setting, as metrics.json gives it.
func (a TestArm) Name() string {
	if a.Gated {
		return string(infer.GateHybridCISave)
	}
	return a.String()
}

// reads reports whether a model has a say in the arm's decisions.
func (a TestArm) reads(role models.Role) bool {
	if role == models.TestRisk {
		return a.Strategy.TakesCut()
	}
	return (a.Gated && role != models.Gate) || (a.Strategy == infer.StrategyHybridTestSkip && role == models.Machalica19)
}

// TestMetrics is the part of metrics.json about projects with per-test results.
type TestMetrics struct {
	SkippedResultsRevealed bool                  `json:"skipped_results_revealed"`
	Settings               []TestSettingFigures  `json:"settings"`
	Queues                 []QueueFigures        `json:"queues"`
	FailuresPerBuild       []FailureDistribution `json:"failures_per_build"`
}

// TestSettingFigures holds the means over projects, and each project's own figures.
type TestSettingFigures struct {
	Setting string `json:"setting"`
	TestFigures
	// LowestCaught is that of the project whose failing builds were caught least.
	LowestCaught Figure               `json:"lowest_caught_failing_builds"`
	Projects     []ProjectTestFigures `json:"projects"`
}

// TestResult is what each arm did to a project with per-test results.
type TestResult struct {
	Tallies []*testTally
	Orders  [][]replay.TestOrder
	// Gained is by batch size.
	Gained []gains
}

type testedProject struct {
	*datasets.Project
	*TestResult
}

func (r *Result) tested() (tested []testedProject) {
	for p, result := range r.Results {
		if result.Tests != nil {
			tested = append(tested, testedProject{r.Projects[p], result.Tests})
		}
	}
	return tested
}

// queueBatches is empty unless an arm queues.
func (x Experiment) queueBatches() []int {
	if slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.Strategy.Queues() }) {
		return x.Batches
	}
	return nil
}

// ReplayTests returns nil unless there are arms, and the project has per-test results.
func (x Experiment) ReplayTests(d Decider, project *datasets.Project) *TestResult {
	if len(x.Arms) == 0 || !project.HasTestResults() {
		return nil
	}
	batches := x.queueBatches()
	truth := newProjectTruth(project)
	t := &TestResult{make([]*testTally, len(x.Arms)), make([][]replay.TestOrder, len(x.Arms)), make([]gains, len(batches))}
	parallel.Each(len(x.Arms)+len(batches), func(a int) {
		if b := a - len(x.Arms); b >= 0 {
			t.Gained[b] = gainedRunOrders(d.Engine, project, batches[b])
			return
		}
		arm := x.Arms[a]
		options := replay.TestOptions{Policy: infer.Policy{Tests: arm.TestSetting, Guards: x.Guards}, RevealSkipped: x.RevealSkipped, UnitOf: source.TestUnit}
		options.Policy.Tests.Team = x.Team
		if arm.Gated {
			options.Policy.Gate = infer.GateSetting{Gate: infer.GateHybridCISave, Threshold: d.Bundle.HybridCISave.Threshold}
		}
		t.Tallies[a] = &testTally{truth: truth, Timed: truth.timed, slipCost: ericsson.SlipCost(x.Team)}
		replay.Tests(d.Engine, project, options, func(order replay.TestOrder, plan infer.Plan) {
			t.Tallies[a].add(order, plan)
			if arm.OrdersName != "" {
				t.Orders[a] = append(t.Orders[a], order)
			}
		})
		t.Tallies[a].truth = projectTruth{}
	})
	return t
}

func (r *Result) testMetrics() *TestMetrics {
	tested := r.tested()
	if len(tested) == 0 {
		return nil
	}
	metrics := &TestMetrics{SkippedResultsRevealed: r.RevealSkipped, Settings: make([]TestSettingFigures, len(r.Arms)), Queues: []QueueFigures{}}
	parallel.Each(len(r.Arms), func(a int) {
		figures := TestSettingFigures{Setting: r.Arms[a].Name()}
		var tallies []*testTally
		var caught []float64
		for _, t := range tested {
			project := t.Tallies[a].figures(t.Project, r.Seed)
			tallies = append(tallies, t.Tallies[a])
			figures.Projects = append(figures.Projects, project)
			caught = append(caught, float64(project.Caught.Value))
		}
		figures.TestFigures = meanTestFigures(tallies, figures.Projects, r.Seed)
		figures.LowestCaught = Figure(append(defined(caught), float64(Undefined()))[0])
		metrics.Settings[a] = figures
	})
	projects := datasets.WithTestResults(r.Projects)
	for b, batch := range r.queueBatches() {
		var gained []gains
		for _, t := range tested {
			gained = append(gained, t.Gained[b])
		}
		for _, arm := range r.Arms {
			if arm.Strategy.Queues() {
				metrics.Queues = append(metrics.Queues, summariseQueue(arm.Strategy, batch, projects, gained))
			}
		}
	}
	for _, project := range projects {
		metrics.FailuresPerBuild = append(metrics.FailuresPerBuild, failureDistribution(project))
	}
	return metrics
}

// TestArms returns the arms of one technique. A technique that takes a cut is
// replayed with each of those given or, without any, uncut and then over a sweep of recalls.
func TestArms(technique infer.Technique, cuts []infer.Cut) (arms []TestArm) {
	strategy := technique.Strategy()
	alone := TestArm{TestSetting: infer.TestSetting{Strategy: strategy}, OrdersName: string(technique)}
	switch {
	case technique.Gate() == infer.GateHybridCISave:
		alone.Gated = true
	case strategy.TakesCut() && len(cuts) > 0:
		for _, cut := range cuts {
			arm := alone
			arm.Cut = cut
			if len(cuts) > 1 {
				arm.OrdersName = arm.Name()
			}
			arms = append(arms, arm)
		}
		return arms
	case strategy == infer.StrategyCISave:
		for _, recall := range []float64{0.99, 0.95, 0.9, 0.8} {
			arms = append(arms, TestArm{TestSetting: infer.TestSetting{Strategy: strategy, Cut: infer.Cut{Kind: infer.ByRecall, Value: recall}}})
		}
	}
	return append([]TestArm{alone}, arms...)
}
