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

	// The build is first decided as if there were no audit, so that one can tell what would have been missed.
	d.applyGate()
	d.applyStrategy()

	d.Action = d.intended
	if d.audited || policy.Observe {
		d.Action = Run
	}
	return d
}

// applyGate skips a build only if its risk is known to be below the threshold, or if none of its inputs changed.
func (d *Decision) applyGate() {
	d.intended = Run
	if d.doubt != "" {
		return
	}
	d.Risk = d.situation.risk(d.policy.Gate.Gate)
	if len(d.guards) > 0 {
		return
	}
	if d.situation.OutsideInputs || d.Risk < d.situation.threshold(d.policy.Gate) {
		d.intended = Skip
	}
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
	if slices.ContainsFunc(d.tests, (*candidate).isLeftOut) {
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
	riskCannotMatter := d.situation.OutsideInputs || slices.ContainsFunc(d.guards, Guard.isAboutKindOfRun)
	if d.policy.Gate.Gate != GateCISave || riskCannotMatter {
		return features.Forecast{}
	}
	if d.doubt != "" {
		return features.Forecast{Counts: true}
	}
	return features.Forecast{Counts: true, Risk: d.Risk, Skips: d.intended == Skip && !d.audited}
}
