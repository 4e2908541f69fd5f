package replay

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// FaultProject holds the faults that were tried in one project, those in the oldest commit first.
type FaultProject struct {
	Name   string
	Faults []Fault
}

// FaultKind says how a fault was made.
type FaultKind string

// The kinds of fault.
const (
	// UndoneFix takes back a real commit's changes to source, and keeps its tests.
	UndoneFix FaultKind = "undone fix"
	// Seeded changes one token.
	Seeded FaultKind = "seeded"
	// AmongEdits is a fault of either kind in a larger change, whose other edits are taken to be harmless.
	// That change was never run. It shows whether a cut tests each edit, and not only the most prominent one.
	AmongEdits FaultKind = "among other edits"
)

// Fault is a change to a commit that had passed, and what became of the tests that evidence selects for it.
type Fault struct {
	Kind    FaultKind
	Request infer.Request
	// Passed holds each test file's time in the commit's pass.
	Passed []datasets.TestResult
	// Tests is in the order in which they ran in that pass. It is never empty.
	Tests []FaultTest
}

// FaultTest is one test's part in a fault. Its case is empty if the runner can only run its file whole.
type FaultTest struct {
	datasets.TestID
	// Expected is its time in the pass, and Seconds its time with the fault.
	Expected, Seconds float64
	// Ran is false if the runner stopped before it, or did not report it. It then has its expected time.
	Ran, Failed bool
}

// Breaks reports whether any test failed.
func (f *Fault) Breaks() bool {
	return slices.ContainsFunc(f.Tests, func(test FaultTest) bool { return test.Failed })
}

// Decide returns the plan for the fault under each of some settings, without guards or a gate.
// The history has only the commit's pass, so that no other fault can give this one away.
func (f *Fault) Decide(engine *infer.Engine, settings []infer.TestSetting) []infer.Plan {
	history := &features.History{}
	history.Observe(features.Run{Subject: "the pass", Line: f.Request.Line, Results: f.Passed})
	situation := engine.Situation(f.Request, history)
	noAudits := infer.GuardSetting{Off: []infer.GuardName{infer.GuardAudit}}
	plans := make([]infer.Plan, len(settings))
	for i, setting := range settings {
		plans[i] = infer.Decide(situation, infer.Policy{Tests: setting, Guards: noAudits}).Plan()
	}
	return plans
}

// IsCaught reports whether a failing test is among those that run.
func (f *Fault) IsCaught(runs []bool) bool {
	for i, test := range f.Tests {
		if test.Failed && runs[i] {
			return true
		}
	}
	return false
}

// Runs says, for each of the fault's tests, whether a plan runs it.
func (f *Fault) Runs(plan infer.Plan) []bool {
	isCut := map[datasets.TestID]bool{}
	// A unit runs whole if any of its files does, apart from the cases that are named.
	unitRuns := map[string]bool{}
	for _, test := range plan.Tests {
		unit := f.Request.UnitOf(test.File)
		unitRuns[unit] = unitRuns[unit] || test.Run
		for _, name := range test.CutCases {
			isCut[datasets.TestID{File: test.File, Case: name}] = true
		}
	}
	runs := make([]bool, len(f.Tests))
	for i, test := range f.Tests {
		isRun, isKnown := unitRuns[f.Request.UnitOf(test.File)]
		runs[i] = (isRun || !isKnown) && !isCut[test.TestID]
	}
	return runs
}
