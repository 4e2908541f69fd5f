package infer

import (
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// Engine decides with one bundle. It is safe for concurrent use.
type Engine struct {
	*Voters
	gate, hybrid, testRisk voter
	calibration            models.Calibration
	// The techniques' columns are slow to find, and a test's highest risk slowest. Only an imported model reads them.
	gateReadsStack, hybridReadsTestRisk bool
	rivals                              Rivals
}

// NewEngine binds a bundle's models to the features, by name.
func NewEngine(bundle *models.Bundle) (*Engine, error) {
	voters, err := NewVoters(bundle)
	if err != nil {
		return nil, err
	}
	e := &Engine{Voters: voters, calibration: bundle.Calibration}
	own, _ := features.GateColumns()
	e.gate, err = bind(bundle, models.Gate, own)
	if err != nil {
		e.gateReadsStack = true
		e.gate, err = bind(bundle, models.Gate, voters.Columns())
		if err != nil {
			return nil, err
		}
	}
	e.hybrid, err = bind(bundle, models.HybridCISave, voters.stackColumns())
	if err != nil {
		return nil, err
	}
	e.hybridReadsTestRisk = e.hybrid.Uses(slices.Index(voters.stackColumns(), testRiskColumn))
	testColumns, _ := features.TestRiskColumns()
	e.testRisk, err = bind(bundle, models.TestRisk, testColumns)
	return e, err
}

// Assessment is a scored build. Any setting of CISave can be applied to one
// made for it, and any other technique's to one made for another.
type Assessment struct {
	// Risk is the model's estimate of the chance that the build fails. It is NaN if the change is unknown.
	Risk  float64
	Votes Votes
	// Doubt, unless empty, says why the change cannot be judged.
	Doubt string
	// Guards lists those that fired.
	Guards []Guard

	outsideInputs bool
	outlook       *features.Outlook
	ledger        ledger
	calibration   models.Calibration
}

// Assess scores a request for a technique, or for none. It calls examine, for
// the evidence about the request's change, only if it needs that.
func (e *Engine) Assess(technique Technique, request Request, examine func() *Evidence, history *History, guarding Guarding) Assessment {
	a := Assessment{Risk: math.NaN(), Doubt: doubt(request), Guards: guarding.fired(request, history), outsideInputs: request.OutsideInputs}
	switch technique {
	case "":
	case CISave:
		a.outlook = request.Outlook(history)
		a.ledger = history.ledger
		a.calibration = e.calibration
		if request.Change.Known() && e.gateReadsStack {
			a.Risk = e.gate.Predict(examine().FeatureRow(request, history))
		} else if request.Change.Known() {
			a.Risk = e.gate.Predict(a.outlook.Row())
		}
	default:
		evidence := examine()
		a.Votes = evidence.Votes(request, history)
		if request.Change.Known() {
			testRisk := math.NaN()
			if e.hybridReadsTestRisk {
				testRisk = evidence.highestTestRisk(request, history, math.Inf(1))
			}
			a.Risk = e.hybrid.Predict(evidence.stackRow(a.Votes, testRisk))
		}
	}
	return a
}

// Action applies a setting to the whole build. That is skipped only on a known
// risk below the threshold, or if none of its inputs changed.
func (a Assessment) Action(setting Setting) Action {
	// Subsequent Failures alone does not look at the change, so cannot doubt it.
	doubted := a.Doubt != "" && setting.Technique != SubsequentFailures
	if !doubted && len(a.Guards) == 0 && (a.outsideInputs || a.risk(setting.Technique) < a.threshold(setting)) {
		return Skip
	}
	return Run
}

func (a Assessment) threshold(setting Setting) float64 {
	if setting.ByRecall {
		threshold, _ := a.ledger.threshold(a.calibration.Aim(setting.Recall))
		return threshold
	}
	return setting.Threshold
}

func (a Assessment) risk(technique Technique) float64 {
	if slices.Contains(Baselines[:], technique) {
		return a.Votes.Of(technique)
	}
	return a.Risk
}

func (a Assessment) forecast(setting Setting) Forecast {
	if setting.Technique != CISave || a.outsideInputs || slices.ContainsFunc(a.Guards, Guard.exempts) {
		return Forecast{}
	}
	if a.Doubt != "" {
		return Forecast{Counts: true}
	}
	return Forecast{Counts: true, Risk: a.Risk, Skips: a.Action(setting) == Skip}
}
