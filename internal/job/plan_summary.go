package job

import (
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
)

// addPlan adds to a record what the history keeps of its plan. The record must have its results.
// No other place makes the [history.PlanSummary] of a job's run.
func addPlan(record *history.Record, plan plans.Plan, cases []runner.CaseResult) {
	seconds := record.Details.FileSeconds()
	otherwise := newCounterfactual(plan, record.RanWhole, seconds)
	otherwise.addCases(plan, cases)
	record.Plan = &history.PlanSummary{
		Action:           plan.Action,
		Base:             plan.Base,
		Risk:             plan.Risk,
		Guards:           plan.Guards,
		Doubt:            plan.Doubt,
		AlreadyPassed:    plan.AlreadyPassed,
		Would:            otherwise.action,
		WouldSaveSeconds: otherwise.savedSeconds(*record, seconds),
		LeftOutSeconds:   plan.Spared.Seconds,
		WouldMiss:        otherwise.missesFailure(record.Run),
		Unbounded:        plan.Unbounded,
		Prediction:       plan.Prediction,
	}
	record.Details.Changed = plan.Changed

	proofs := history.Proofs(record.Details)
	for _, test := range plan.Tests {
		if !test.Run || otherwise.deselects(test) {
			record.Details.LeftOut = append(record.Details.LeftOut, test.File)
		}
		if test.Partly && record.Action == infer.Partial {
			record.Details.RanInPart = append(record.Details.RanInPart, test.File)
		}
		if test.Failing && proofs[test.File] == infer.AllPassed {
			record.Results.Recovered = append(record.Results.Recovered, test.File)
		}
	}
}

// counterfactual is what a run would have done if it had not been an audit or an observation.
type counterfactual struct {
	// action is empty if the run was neither.
	action infer.Action
	// cannotNarrow means that the plan would have been a partial one, but that the command runs whole anyway.
	cannotNarrow bool
	// spared holds the test files that would not have run, in the plan's order.
	spared []string
	// caseSeconds is the time of the cases that would have been left out of the other files.
	caseSeconds float64
	// hidden holds those other files in which only such cases failed.
	hidden map[string]bool
}

// newCounterfactual takes the times of the test files that the run reported.
func newCounterfactual(plan plans.Plan, ranWhole bool, seconds map[string]float64) counterfactual {
	c := counterfactual{action: plan.Would, cannotNarrow: ranWhole && plan.Would == infer.Partial}
	if c.cannotNarrow {
		c.action = infer.Run
	}

	// A unit, such as a package, runs as a whole if any of its files does.
	wouldRun := map[string]bool{}
	for _, test := range plan.Tests {
		if _, ok := seconds[test.File]; ok && !c.deselects(test) {
			wouldRun[source.TestUnit(test.File)] = true
		}
	}
	for _, test := range plan.Tests {
		if c.deselects(test) && !wouldRun[source.TestUnit(test.File)] {
			c.spared = append(c.spared, test.File)
		}
	}
	return c
}

// addCases takes the results of the files that would have run in part.
func (c *counterfactual) addCases(plan plans.Plan, cases []runner.CaseResult) {
	if c.action != infer.Partial || plan.Evidence == nil {
		return
	}
	leftOut := map[string]map[string]bool{}
	for _, test := range plan.Tests {
		if test.Partly {
			leftOut[test.File] = runner.SetOf(plan.Evidence.SkipCases[test.File])
		}
	}

	c.hidden = map[string]bool{}
	caught := map[string]bool{}
	for _, result := range cases {
		isLeftOut := leftOut[result.File][result.Name]
		if isLeftOut {
			c.caseSeconds += result.Seconds
		}
		if result.Failed {
			caught[result.File] = caught[result.File] || !isLeftOut
			c.hidden[result.File] = !caught[result.File]
		}
	}
}

// deselects reports whether a test ran only because of the audit or the observation.
func (c counterfactual) deselects(test infer.TestPlan) bool { return test.WouldSkip && !c.cannotNarrow }

// savedSeconds returns the part of the run's time that would have been saved.
func (c counterfactual) savedSeconds(record history.Record, seconds map[string]float64) float64 {
	saved := c.caseSeconds
	for _, file := range c.spared {
		saved += seconds[file]
	}
	if record.Seconds == nil {
		return saved
	}
	if c.action == infer.Skip {
		return *record.Seconds
	}
	// Tests that run side by side add up to more than the run took.
	if total := record.Details.TotalSeconds(); total > *record.Seconds {
		saved *= *record.Seconds / total
	}
	return saved
}

// missesFailure reports whether the run failed, and is not known to have done so in a test that would have run.
func (c counterfactual) missesFailure(run history.Run) bool {
	if run.Status != history.Failed {
		return false
	}
	isSpared := runner.SetOf(c.spared)
	wouldShow := func(file string) bool { return !isSpared[file] && !c.hidden[file] }
	caught := slices.ContainsFunc(run.Results.Failing, wouldShow)
	return c.action == infer.Skip || (c.action == infer.Partial && !caught)
}
