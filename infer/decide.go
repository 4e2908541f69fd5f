package infer

import (
	"math"
	"slices"

	"github.com/cisave/cisave/features"
)

// Action is what to do with a build.
type Action string

// The actions.
const (
	Run     Action = "run"
	Partial Action = "partial"
	Skip    Action = "skip"
)

// Decision is what a policy makes of a situation. It is cheap to make, since a replay makes millions.
// [Decision.Plan] spells out its tests and its reasons.
type Decision struct {
	Action Action
	// Risk is the gate's estimate of the chance that the build fails. It is NaN without a gate, and in doubt.
	Risk float64

	situation *Situation
	policy    Policy
	// doubt, unless empty, says why the change cannot be judged.
	doubt string
	// guards holds those that fired, except for the audit.
	guards  []Guard
	audited bool
	// observed means that tests are chosen by an observed impact.
	observed bool
	// gateIsHeld means that the gate may not skip the build, although no guard is named for that.
	gateIsHeld bool
	// intended is what the action would be if this were no audit or observation.
	intended Action
	// selected means that tests were allowed to be left out.
	selected bool
	// tests is in the strategy's order.
	tests []*candidate
}

// Decide decides one build. CI and every replay call it.
func Decide(situation *Situation, policy Policy) Decision {
	d := Decision{Risk: math.NaN(), situation: situation, policy: policy, doubt: situation.doubt()}
	if d.doubt != "" && policy.BlindGatesIgnoreDoubt && situation.engine.isBlind(policy.Gate.Gate) {
		d.doubt = ""
	}
	d.guards, d.audited = situation.checkGuards(&policy)
	d.applyObservation()

	// The build is first decided as if there were no audit, so that one can tell what would have been missed.
	d.applyGate()
	d.applyStrategy()

	d.Action = d.intended
	if d.audited || policy.Observe {
		d.Action = Run
	}
	return d
}

// applyObservation lets an observed impact answer what is otherwise a doubt, or a matter for a guard.
// Those still hold the gate, which goes by a model and not by what was observed.
func (d *Decision) applyObservation() {
	situation := d.situation
	impact := situation.Impact
	d.gateIsHeld = impact != nil && len(impact.Required) > 0
	d.observed = usesEvidence(situation, d.policy.Tests) && impact.isObserved()
	if !d.observed {
		return
	}
	if situation.Change == nil || situation.Change.Incomplete {
		d.doubt = ""
	}
	if slices.ContainsFunc(d.guards, Guard.isAboutKindOfFile) {
		d.gateIsHeld = true
		d.guards = slices.DeleteFunc(slices.Clone(d.guards), Guard.isAboutKindOfFile)
	}
}

// canScore reports whether the gate can estimate a risk.
func (d *Decision) canScore() bool {
	return d.doubt == "" && (!d.observed || d.situation.doubt() == "")
}

// applyGate skips a build only if its risk is known to be below the threshold, or if nothing that it uses changed.
func (d *Decision) applyGate() {
	d.intended = Run
	if d.canScore() {
		d.Risk = d.situation.risk(d.policy.Gate.Gate)
	}
	if d.doubt != "" || len(d.guards) > 0 {
		return
	}
	isLowRisk := !d.gateIsHeld && d.Risk < d.situation.threshold(d.policy.Gate)
	if d.isExcused() || isLowRisk {
		d.intended = Skip
	}
}

// isExcused reports whether the build is not needed, whatever its risk.
func (d *Decision) isExcused() bool {
	if d.observed {
		return d.situation.Impact.Untouched
	}
	impact := d.situation.Impact
	return d.situation.OutsideInputs && (impact == nil || len(impact.Required) == 0)
}

// applyStrategy orders the tests. If the build runs and nothing calls for all of it, it also leaves out what it can.
func (d *Decision) applyStrategy() {
	canJudge := d.doubt == "" || d.situation.Unmined
	d.selected = d.intended == Run && canJudge && !slices.ContainsFunc(d.guards, Guard.runsEverything)
	if len(d.situation.Tests) == 0 {
		return
	}

	suite := newSuite(d.situation, d.policy)
	suite.rank()
	if d.selected {
		suite.leaveOutUnaffected()
		suite.leaveOutByStrategy()
	}
	d.tests = suite.tests
	if slices.ContainsFunc(d.tests, (*candidate).losesCases) {
		d.intended = Partial
	}
}

// Guarded reports whether any guard fired.
func (d Decision) Guarded() bool { return d.audited || len(d.guards) > 0 }

// Prediction returns what is to be kept with the build's run, for later decisions.
func (d Decision) Prediction() features.Prediction {
	return features.Prediction{
		Footprint: features.NewFootprint(d.situation.Tip, d.situation.Change),
		Forecast:  d.forecast(),
	}
}

func (d *Decision) forecast() features.Forecast {
	riskCannotMatter := d.isExcused() || slices.ContainsFunc(d.guards, Guard.isAboutKindOfRun)
	if d.policy.Gate.Gate != GateCISave || riskCannotMatter {
		return features.Forecast{}
	}
	if !d.canScore() {
		return features.Forecast{Counts: true}
	}
	return features.Forecast{Counts: true, Risk: d.Risk, Skips: d.intended == Skip && !d.audited}
}
