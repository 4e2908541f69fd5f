package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Plan is a decision, with its tests and its reasons.
type Plan struct {
	Action Action `json:"action"`
	// Risk is nil if the change could not be scored.
	Risk *float64 `json:"risk"`
	// MainReason is the one that says most, for a reader who wants no other.
	MainReason string      `json:"main_reason,omitempty"`
	Reasons    []string    `json:"reasons"`
	Guards     []GuardName `json:"guards"`
	// Doubt is set if everything runs because the change could not be judged.
	Doubt bool `json:"doubt"`
	// Unbounded is set if the change is of a kind that may affect any test.
	Unbounded bool `json:"unbounded,omitempty"`
	// Would is set if the run is an audit or an observation. It is what would have been done otherwise.
	Would Action `json:"would,omitempty"`
	// AlreadyPassed means that the build is skipped because the very same files have passed the whole suite.
	AlreadyPassed bool `json:"already_passed"`
	// AlreadyFailed is as in a [Decision].
	AlreadyFailed bool `json:"already_failed,omitempty"`
	// Scheduled is as in a [Request].
	Scheduled bool `json:"scheduled,omitempty"`
	// Compile lists the affected folders in which no test runs, and whose code must still be built.
	Compile []string `json:"compile,omitempty"`
	// Changed holds the paths that later decisions are to associate with this run's failures.
	Changed []string `json:"changed,omitempty"`
	features.Prediction
	// Tests is in the order in which to run them. Those that are left out come last.
	Tests []TestPlan `json:"tests"`
}

// TestPlan is one test's part in a plan.
type TestPlan struct {
	File string `json:"id"`
	// Case is empty if the test is the whole file.
	Case string `json:"case,omitempty"`
	Run  bool   `json:"run"`
	// Risk is the chance that it fails. It is nil if the strategy estimates none.
	Risk   *float64 `json:"risk"`
	Reason string   `json:"reason"`
	// Seconds is how long it took lately, if that is known.
	Seconds *float64 `json:"seconds,omitempty"`
	// Failing means that the test failed on this line and has not passed since.
	Failing bool `json:"failing,omitempty"`
	// Cut means that the strategy left it out, although the change may affect it.
	Cut bool `json:"cut,omitempty"`
	// Partly means that it runs without the cases that the change does not reach or, in an audit, would.
	Partly bool `json:"partly,omitempty"`
	// CutCases names the further cases that a prediction leaves out of such a file, although the change reaches them.
	CutCases []string `json:"cut_cases,omitempty"`
	// WouldSkip means that it runs only because this is an audit or an observation.
	WouldSkip bool `json:"would_skip,omitempty"`
	// Given is its place in the request's tests. A plan's file does not hold it.
	Given int `json:"-"`
}

// ID names the test.
func (t TestPlan) ID() datasets.TestID { return datasets.TestID{File: t.File, Case: t.Case} }

// RunEverything is the plan for a build that could not be decided at all.
func RunEverything(problem string) Plan {
	return Plan{
		Action:     Run,
		Doubt:      true,
		MainReason: problem,
		Reasons:    []string{explainDoubt(problem)},
		Guards:     []GuardName{},
		Tests:      []TestPlan{},
	}
}

// Plan spells the decision out. It must be called before the situation's history observes another run.
func (d Decision) Plan() Plan {
	situation := d.situation
	plan := Plan{
		Action:     d.Action,
		MainReason: d.mainReason(),
		Reasons:    d.reasons(),
		Guards:     []GuardName{},
		Doubt:      d.doubt != "",
		Changed:    situation.History.UntestedPaths(situation.Commits),
		Prediction: d.Prediction(),
		Tests:      d.testPlans(),

		AlreadyPassed: d.AlreadyPassed(),
		AlreadyFailed: d.AlreadyFailed,
		Scheduled:     situation.Scheduled,
	}
	if !situation.OutsideInputs {
		plan.Risk = unlessNaN(d.Risk)
	}
	for _, guard := range d.allGuards() {
		plan.Guards = append(plan.Guards, guard.Name)
	}
	if d.runsAnyway() {
		plan.Would = d.intended
	}
	if impact := situation.Impact; impact != nil {
		plan.Unbounded = (impact.Unbounded != "" && d.usedEvidence()) || (!impact.isObserved() && d.intended == Partial)
		if d.intended == Partial {
			plan.Compile = slices.Clone(impact.Compile)
		}
	}
	return plan
}

// runsAnyway reports whether everything runs in order to check what would have been left out.
func (d *Decision) runsAnyway() bool { return d.audited || d.policy.Observe }

// usedEvidence reports whether tests were selected by the request's impact.
func (d *Decision) usedEvidence() bool {
	return d.selected && usesEvidence(d.situation, d.policy.Tests) && !d.situation.Impact.KeepsAllTests
}

func (d *Decision) allGuards() []Guard {
	if !d.audited {
		return d.guards
	}
	return append([]Guard{d.policy.Guards.auditGuard()}, d.guards...)
}

func (d *Decision) testPlans() []TestPlan {
	plans := make([]TestPlan, 0, len(d.tests))
	for _, leftOut := range []bool{false, true} {
		for _, test := range d.tests {
			if test.isLeftOut() == leftOut {
				plans = append(plans, d.testPlan(test))
			}
		}
	}
	return plans
}

func (d *Decision) testPlan(test *candidate) TestPlan {
	needed := d.intended != Skip && !test.isLeftOut()
	return TestPlan{
		File:      test.id.File,
		Case:      test.id.Case,
		Run:       needed || d.runsAnyway(),
		Risk:      unlessNaN(test.risk),
		Reason:    d.testReason(test),
		Seconds:   unlessNaN(test.Seconds),
		Failing:   test.open,
		Cut:       test.isCut(),
		Partly:    needed && test.partly,
		CutCases:  test.cutCases,
		WouldSkip: !needed && d.runsAnyway(),
		Given:     test.given,
	}
}

func (d *Decision) testReason(test *candidate) string {
	switch {
	case d.intended == Skip && test.link != "":
		return test.link + ", but the whole build is skipped"
	case d.intended == Skip:
		return noLink
	case d.intended == Run:
		return cmp.Or(test.link, "everything runs")
	default:
		return cmp.Or(test.whyLeftOut, test.link, "the technique keeps it")
	}
}

// unlessNaN returns nil for NaN, which JSON cannot hold.
func unlessNaN(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return new(value)
}
