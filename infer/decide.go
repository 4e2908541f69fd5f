package infer

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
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
	// AlreadyFailed means that a scheduled run would only repeat a failure of the same files. The action is still Run,
	// so that nothing takes the build for a pass.
	AlreadyFailed bool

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
	// wantsToSkip means that evidence or the gate would skip the build if no guard fired.
	wantsToSkip bool
	// testsAreCheap means that the guard cheap-tests has fired, so that no prediction leaves a test out.
	testsAreCheap bool
	// cutIsUncalibrated means that a recall was asked of a model of tests which cannot keep one.
	cutIsUncalibrated bool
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
	if d.doubt != "" && policy.BlindGatesIgnoreDoubt && situation.engine.IsBlind(policy.Gate.Gate) {
		d.doubt = ""
	}
	d.guards, d.audited = situation.checkGuards(&policy)
	d.applyObservation()
	d.applyEarlierRun()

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
// Those guards still hold a gate, unless that aims at a recall.
func (d *Decision) applyObservation() {
	situation := d.situation
	impact := situation.Impact
	// A model would take a document that a test may read for harmless.
	d.gateIsHeld = (impact != nil && len(impact.Required) > 0) || (d.policy.Gate.ByRecall && situation.MayBeRead != "")
	d.observed = usesEvidence(situation, d.policy.Tests) && impact.isObserved()
	if !d.observed {
		return
	}
	if situation.Change == nil || situation.Change.Incomplete {
		d.doubt = ""
	}
	if slices.ContainsFunc(d.guards, Guard.isAboutKindOfFile) {
		d.gateIsHeld = d.gateIsHeld || !d.policy.Gate.ByRecall
		d.guards = slices.DeleteFunc(slices.Clone(d.guards), Guard.isAboutKindOfFile)
	}
}

// applyEarlierRun lets a run of the very same files answer any doubt about the change.
// A scheduled run has no other purpose than to test files that have had no such run.
func (d *Decision) applyEarlierRun() {
	situation := d.situation
	if situation.treeOutcome == features.Passed {
		d.doubt = ""
		return
	}
	if !situation.Scheduled {
		return
	}
	hasFailedHere := situation.treeOutcome == features.Failed && situation.treeRun.Line == situation.Line
	mustRun := d.policy.Observe || slices.ContainsFunc(d.guards, Guard.isAboutKindOfRun)
	d.AlreadyFailed = hasFailedHere && !mustRun
	reason := "this run is scheduled, and these files have not passed in full"
	d.guards = slices.DeleteFunc(slices.Clone(d.guards), func(guard Guard) bool { return guard.Name == GuardCatchUp })
	d.guards = append(d.guards, Guard{Name: GuardCatchUp, Reason: reason})
}

// canScore reports whether the gate can estimate a risk.
func (d *Decision) canScore() bool {
	// What has answered a doubt does not give the gate the change that it reads.
	isAnswered := d.observed || d.situation.treeOutcome == features.Passed
	return d.doubt == "" && (!isAnswered || d.situation.doubt() == "")
}

// applyGate skips a build only if its risk is known to be below the threshold, or if nothing that it uses changed.
func (d *Decision) applyGate() {
	d.intended = Run
	if d.canScore() {
		d.Risk = d.situation.risk(d.policy.Gate.Gate)
	}
	if d.doubt != "" {
		return
	}
	d.wantsToSkip = d.Excused()
	if !d.wantsToSkip && !d.gateIsHeld && d.Risk < d.situation.threshold(d.policy.Gate) {
		d.wantsToSkip = true
		d.guardPrediction()
	}
	if d.wantsToSkip && len(d.guards) == 0 {
		d.intended = Skip
	}
}

// guardPrediction settles the guards of a build that the gate would skip.
func (d *Decision) guardPrediction() {
	if d.policy.Gate.Gate.HasRange() && d.policy.Guards.applies(GuardCheapTests) && len(d.situation.Tests) > 0 {
		seconds := newSuite(d.situation, d.policy).affectedSeconds()
		if seconds < float64(d.policy.Guards.CheapSeconds) {
			const text = "the affected tests take about %.1f s, which is not worth the risk of a skip"
			d.guards = append(slices.Clip(d.guards), Guard{Name: GuardCheapTests, Reason: fmt.Sprintf(text, seconds)})
			d.testsAreCheap = true
		}
	}

	// A gate that aims at a recall has weighed the kinds of the changed files. If another guard runs the build anyway,
	// the guards about those stay, since they also say which tests may be left out.
	isAboutMore := func(guard Guard) bool { return !guard.isAboutKindOfFile() }
	if d.policy.Gate.ByRecall && !slices.ContainsFunc(d.guards, isAboutMore) {
		d.guards = nil
	}
}

// Excused reports whether evidence shows that the build is not needed, whatever its risk. A guard may still run it.
func (d *Decision) Excused() bool {
	impact := d.situation.Impact
	switch {
	case d.situation.treeOutcome == features.Passed:
		return true
	case d.observed:
		return impact.Untouched
	default:
		return d.situation.OutsideInputs && (impact == nil || len(impact.Required) == 0)
	}
}

// AlreadyPassed reports whether the build is skipped because the very same files have passed in full.
func (d *Decision) AlreadyPassed() bool {
	return d.Action == Skip && d.situation.treeOutcome == features.Passed
}

// OnlyGuard returns the guard without which the build would have been skipped, or "" if there is no such single one.
func (d *Decision) OnlyGuard() GuardName {
	if guards := d.allGuards(); d.wantsToSkip && len(guards) == 1 {
		return guards[0].Name
	}
	return ""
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
	}
	if d.selected && usesEvidence(d.situation, d.policy.Tests) {
		suite.orderByTrace()
	}
	// A budget is the user's own limit, and holds however little it saves.
	if d.selected && (!d.testsAreCheap || d.policy.Tests.Cut.Kind != ByRecall) {
		suite.leaveOutByStrategy()
	}
	d.tests = suite.tests
	d.cutIsUncalibrated = suite.isUncalibrated
	if slices.ContainsFunc(d.tests, (*candidate).losesCases) {
		d.intended = Partial
	}
}

// ExplainRisk returns each feature's part in the risk. It returns nil unless cisave's own gate has given one.
// It must be called before the situation's history observes another run.
func (d Decision) ExplainRisk() *models.Explanation {
	if d.policy.Gate.Gate != GateCISave || math.IsNaN(d.Risk) {
		return nil
	}
	return d.situation.engine.gate.Explain(d.situation.GateRow())
}

// Guarded reports whether any guard fired.
func (d Decision) Guarded() bool { return d.audited || len(d.guards) > 0 }

// Prediction returns what is to be kept with the build's run, for later decisions.
func (d Decision) Prediction() features.Prediction {
	return features.Prediction{
		Footprint: d.situation.Footprint(),
		Forecast:  d.forecast(),
	}
}

func (d *Decision) forecast() features.Forecast {
	riskCannotMatter := d.Excused() || slices.ContainsFunc(d.guards, Guard.isAboutKindOfRun)
	if d.policy.Gate.Gate != GateCISave || riskCannotMatter {
		return features.Forecast{}
	}
	if !d.canScore() {
		return features.Forecast{Counts: true}
	}
	return features.Forecast{Counts: true, Risk: d.Risk, Skips: d.intended == Skip && !d.audited}
}
