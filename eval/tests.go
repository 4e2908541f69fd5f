package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// TestArm is one way to treat tests in an experiment.
type TestArm struct {
	infer.TestSetting
	// Gated puts HybridCISave's gate first, at its bundle's threshold, which makes HybridTestSkip HybridCISave.
	Gated bool
	// Strategy is its name in orders.csv. If that is empty, its orders are not kept.
	Strategy string
}

// Name is the arm's setting, as metrics.json gives it.
func (a TestArm) Name() string {
	if a.Gated {
		return string(infer.HybridCISave)
	}
	return a.String()
}

// reads reports whether a model has a say in the arm's decisions.
func (a TestArm) reads(role models.Role) bool {
	if role == models.TestRisk {
		return a.Technique.TakesCut()
	}
	return (a.Gated && role != models.Gate) || (a.Technique == infer.HybridTestSkip && role == models.Machalica19)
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

// testedProject is a project with per-test results, and what each arm did to it.
type testedProject struct {
	*datasets.Project
	engine    *infer.Engine
	threshold float64
	tallies   []*testTally
	orders    [][]infer.TestOrder
	// gained is by batch size.
	gained []gains
}

// queueBatches is empty unless an arm queues.
func (x Experiment) queueBatches() []int {
	if slices.ContainsFunc(x.Arms, func(arm TestArm) bool { return arm.Technique.Queues() }) {
		return x.Batches
	}
	return nil
}

func (x Experiment) testSteps() int {
	return len(datasets.WithTestResults(x.Projects)) * (len(x.Arms) + len(x.queueBatches()))
}

func (x Experiment) runTests(engines []*infer.Engine, stepDone func()) (tested []*testedProject) {
	if len(x.Arms) == 0 {
		return nil
	}
	batches := x.queueBatches()
	for p, project := range x.Projects {
		if !project.HasTestResults() {
			continue
		}
		t := &testedProject{
			Project: project, engine: engines[x.Folds[p]], threshold: x.Bundles[x.Folds[p]].HybridCISave.Threshold,
			orders: make([][]infer.TestOrder, len(x.Arms)), gained: make([]gains, len(batches)),
		}
		truth := newProjectTruth(project)
		for range x.Arms {
			t.tallies = append(t.tallies, &testTally{truth: truth, slipCost: x.Team.SlipCost()})
		}
		tested = append(tested, t)
	}
	parallel.Each(x.testSteps(), func(job int) {
		defer stepDone()
		t, step := tested[job%len(tested)], job/len(tested)
		if b := step - len(x.Arms); b >= 0 {
			t.gained[b] = gainedRunOrders(t.engine, t.Project, batches[b])
		} else {
			x.replayArm(t, step)
		}
	})
	return tested
}

func (x Experiment) replayArm(t *testedProject, a int) {
	arm := x.Arms[a]
	replay := infer.TestReplay{Policy: infer.Policy{Tests: arm.TestSetting, Guarding: x.Guarding}, RevealSkipped: x.RevealSkipped}
	if replay.Policy.Tests.Team = x.Team; arm.Gated {
		replay.Policy.Setting = infer.Setting{Technique: infer.HybridCISave, Threshold: t.threshold}
	}
	t.engine.ReplayTests(t.Project, replay, func(order infer.TestOrder, plan infer.Plan) {
		if t.tallies[a].add(order, plan); arm.Strategy != "" {
			t.orders[a] = append(t.orders[a], order)
		}
	})
}

func (r *Result) testMetrics() *TestMetrics {
	if len(r.tested) == 0 {
		return nil
	}
	metrics := &TestMetrics{SkippedResultsRevealed: r.RevealSkipped, Settings: make([]TestSettingFigures, len(r.Arms)), Queues: []QueueFigures{}}
	parallel.Each(len(r.Arms), func(a int) {
		figures := TestSettingFigures{Setting: r.Arms[a].Name()}
		var tallies []*testTally
		var caught []float64
		for _, t := range r.tested {
			project := t.tallies[a].figures(t.Name, r.Seed)
			tallies, figures.Projects, caught = append(tallies, t.tallies[a]), append(figures.Projects, project), append(caught, float64(project.Caught.Value))
		}
		figures.TestFigures, figures.LowestCaught = meanTestFigures(tallies, figures.Projects, r.Seed), Figure(append(defined(caught), float64(undefined()))[0])
		metrics.Settings[a] = figures
	})
	projects := datasets.WithTestResults(r.Projects)
	for b, batch := range r.queueBatches() {
		var gained []gains
		for _, t := range r.tested {
			gained = append(gained, t.gained[b])
		}
		for _, arm := range r.Arms {
			if arm.Technique.Queues() {
				metrics.Queues = append(metrics.Queues, summariseQueue(arm.Technique, batch, projects, gained))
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
	alone := TestArm{TestSetting: infer.TestSetting{Technique: technique}, Strategy: string(technique)}
	switch {
	case technique == infer.HybridCISave:
		alone.Technique, alone.Gated = technique.ForTests(), true
	case technique.TakesCut() && len(cuts) > 0:
		for _, cut := range cuts {
			arm := alone
			if arm.Cut = cut; len(cuts) > 1 {
				arm.Strategy = arm.Name()
			}
			arms = append(arms, arm)
		}
		return arms
	case technique == infer.CISave:
		for _, recall := range []float64{0.99, 0.95, 0.9, 0.8} {
			arms = append(arms, TestArm{TestSetting: infer.TestSetting{Technique: technique, Cut: infer.Cut{Kind: infer.ByRecall, Value: recall}}})
		}
	}
	return append([]TestArm{alone}, arms...)
}
