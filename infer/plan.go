package infer

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/cisave/cisave/features"
)

// Plan is a decision and its reasons.
type Plan struct {
	Action Action `json:"action"`
	// Risk is nil if the change could not be scored.
	Risk    *float64    `json:"risk"`
	Reasons []string    `json:"reasons"`
	Guards  []GuardName `json:"guards"`
	// Doubt is set if everything runs because the change could not be judged.
	Doubt bool `json:"doubt"`
	// Unbounded is set if the change is of a kind that may affect any test.
	Unbounded bool `json:"unbounded,omitempty"`
	// Would is set if the run is an audit or an observation. It is what would have been done otherwise.
	Would Action `json:"would,omitempty"`
	// Compile lists the affected folders of Go code in which no test runs.
	Compile []string `json:"compile,omitempty"`
	// Changed holds the paths that the next decisions are to associate with this run's failures.
	Changed []string `json:"changed,omitempty"`
	Memo
	// Tests is in the order in which to run them.
	Tests []TestPlan `json:"tests"`
}

// Memo is what a decision leaves for later ones.
type Memo struct {
	Footprint features.Footprint `json:"footprint,omitzero"`
	// Forecast is zero unless cisave's own gate scored the build.
	Forecast Forecast `json:"forecast,omitzero"`
}

// Policy is all that a user chooses.
type Policy struct {
	Setting  Setting
	Tests    TestSetting
	Guarding Guarding
	// Observe runs everything, and notes what would have been left out.
	Observe bool
}

// UsesStack reports whether the policy has a technique of HybridCISave's. Only those read their models, or a change's History.
func (p Policy) UsesStack() bool {
	return (p.Setting.Technique != "" && p.Setting.Technique != CISave) || p.Tests.Technique == HybridTestSkip || p.Tests.Technique == Herzig15
}

// UsesStack is [Policy.UsesStack], and is also true for an imported gate that reads those techniques' features.
func (e *Engine) UsesStack(policy Policy) bool { return policy.UsesStack() || e.gateReadsStack }

// RunEverything is the plan when something has kept a change from being scored.
func RunEverything(problem string) Plan {
	return Plan{Action: Run, Doubt: true, Reasons: []string{"in doubt, everything runs: " + problem}, Tests: []TestPlan{}, Guards: []GuardName{}}
}

// Decide makes the plan for one build.
func (e *Engine) Decide(request Request, history *History, policy Policy) Plan {
	// A recall is kept only if what is left out is sometimes run.
	policy.Guarding.AlwaysAudits = policy.Setting.ByRecall || policy.Tests.Cut.Kind == ByRecall
	evidence := sync.OnceValue(func() *Evidence { return e.Examine(request.Change) })
	a := e.Assess(policy.Setting.Technique, request, evidence, history, policy.Guarding)
	plan := Plan{Reasons: []string{}, Guards: []GuardName{}}
	if a.Doubt != "" {
		plan = RunEverything(a.Doubt)
	}
	plan.Memo = Memo{features.NewFootprint(request.Tip, request.Change), a.forecast(policy.Setting)}
	for _, guard := range a.Guards {
		plan.Guards = append(plan.Guards, guard.Name)
		plan.Reasons = append(plan.Reasons, fmt.Sprintf("guard %s: %s", guard.Name, guard.Reason))
	}

	// Decide as if there were no audit, so that one can tell what would have been missed.
	a.Guards = slices.DeleteFunc(a.Guards, func(guard Guard) bool { return guard.Name == GuardAudit })
	tests := e.newSuite(request, evidence, history, policy)
	tests.rank()
	plan.Action = Run
	if a.Doubt == "" {
		plan.Action = a.Action(policy.Setting)
	}
	if plan.Action == Run && (a.Doubt == "" || request.Unmined) && !slices.ContainsFunc(a.Guards, Guard.runsEverything) {
		plan.narrow(tests)
	}
	plan.settleTests(tests)
	plan.Changed = history.tests.Untested(request.Commits)
	if policy.Observe || slices.Contains(plan.Guards, GuardAudit) {
		plan.runAnyway(policy.Observe)
	}

	if a.Doubt == "" {
		plan.explain(request, a, policy.Setting)
	}
	return plan
}

func (p *Plan) runAnyway(observing bool) {
	p.Would = p.Action
	p.Action = Run
	for i := range p.Tests {
		p.Tests[i].WouldSkip, p.Tests[i].Run = !p.Tests[i].Run, true
	}
	if observing {
		p.Reasons = append(p.Reasons, "only observing, so everything runs")
	}
	if p.Would != Run {
		p.Reasons = append(p.Reasons, fmt.Sprintf("otherwise the decision would have been %q", p.Would))
	}
}

func (p *Plan) explain(request Request, a Assessment, setting Setting) {
	if request.OutsideInputs {
		p.Reasons = append(p.Reasons, "none of the suite's inputs changed")
		return
	}
	if setting.Technique == "" {
		return
	}
	if risk := a.risk(setting.Technique); !math.IsNaN(risk) {
		p.Risk = &risk
		p.Reasons = append(p.Reasons, explainRisk(risk, a.threshold(setting)))
	}
	if setting.ByRecall {
		_, binding := a.ledger.threshold(a.calibration.Aim(setting.Recall))
		p.Reasons = append(p.Reasons, explainLedger(setting.Recall, binding))
	}
	if setting.Technique == CISave {
		p.Reasons = append(p.Reasons, explainOutlook(a.outlook)...)
		return
	}
	for _, technique := range Baselines {
		p.Reasons = append(p.Reasons, explainVote(technique, a.Votes.Of(technique), request.Change))
	}
}
