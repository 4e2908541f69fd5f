package job

import (
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/plans"
)

// Actual is what a job's runner really does, which may be more or less than the plan says.
// Before the command starts, it is what the runner is expected to do.
type Actual struct {
	// Plan is as it was made.
	Plan   plans.Plan
	Action infer.Action
	// WhyWhole, unless empty, says why the command could not be narrowed.
	WhyWhole string
	// OverridesPlan means that the job runs everything, whatever its plan says. A note has said why.
	OverridesPlan bool
	// IsShard means that the job was to run only its share of the plan.
	IsShard bool
	// Summary is empty until the command has ended. It then has the headline and what the run came to or, for a
	// wrapper, those of each runner inside it.
	Summary []string
}

// AsPlanned describes a job that does exactly what its plan says.
func AsPlanned(plan plans.Plan) Actual { return Actual{Plan: plan, Action: plan.Action} }

// Reasons returns the plan's reasons, and why the command runs whole if it was not meant to.
func (a Actual) Reasons() []string {
	wasToBeNarrowed := a.Plan.Action == infer.Partial || a.IsShard
	if !wasToBeNarrowed || a.WhyWhole == "" {
		return a.Plan.Reasons
	}
	return slices.Concat(a.Plan.Reasons, []string{"the command runs whole: " + a.WhyWhole})
}

// Tests returns the plan's tests. It returns nil if the job does other than planned, since they would then mislead.
func (a Actual) Tests() []infer.TestPlan {
	if a.Action != a.Plan.Action {
		return nil
	}
	return a.Plan.Tests
}

// actual describes the latest run of the command, or the one that is about to start.
func (x *execution) actual() Actual {
	return Actual{
		Plan:          x.plan,
		Action:        x.actualAction(),
		WhyWhole:      x.session.WhyWhole,
		OverridesPlan: x.share.Everything,
		IsShard:       !x.share.Shard.IsWhole(),
	}
}

// actualAction decides whether the run counts as a full one, and so may become a base.
func (x *execution) actualAction() infer.Action {
	action := x.plan.Action
	leavesNothingOut := x.session.WhyWhole != "" || (x.share.Shard.IsWhole() && !x.leavesTestsOut())
	if x.share.Everything || (action == infer.Partial && leavesNothingOut) {
		action = infer.Run
	}
	if action == infer.Run && (x.session.Incomplete || x.innerLeftTestsOut()) {
		return infer.Partial
	}
	return action
}

// leavesTestsOut reports whether the runner leaves out any test. If no plug-in tells that, the reports are checked,
// since an old runner may ignore what it is told to leave out.
func (x *execution) leavesTestsOut() bool {
	if !x.session.LeavesOut {
		return false
	}
	hasEnded := x.outcome.Report != nil
	if !hasEnded || x.outcome.Offered != nil {
		return true
	}

	reported := map[string]bool{}
	for _, test := range x.outcome.Report.Tests {
		unit, _ := x.runner.Unit(test.File)
		reported[unit] = true
	}
	return slices.ContainsFunc(x.session.Selection().Skip, func(unit string) bool { return !reported[unit] })
}
