package infer

import (
	"fmt"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/models"
)

// Engine holds the models of one bundle, bound to their features. It is safe for concurrent use.
type Engine struct {
	gate, testRisk models.Bound
	calibration    models.Calibration
	// gateReadsStack is set for an imported gate that reads HybridCISave's features, which are slow to work out.
	gateReadsStack bool

	voters   *hybrid.Voters
	combiner hybrid.Combiner
	rivals   Rivals
}

// NewEngine binds a bundle's models to the features, by name. It fails if a model reads a feature that does not exist.
func NewEngine(bundle *models.Bundle) (*Engine, error) {
	voters, err := hybrid.NewVoters(bundle)
	if err != nil {
		return nil, err
	}
	engine := &Engine{voters: voters, calibration: bundle.Calibration}
	if err := engine.bindGate(bundle); err != nil {
		return nil, fmt.Errorf("%s: %w", models.Gate, err)
	}
	engine.combiner, err = hybrid.NewCombiner(bundle, voters)
	if err != nil {
		return nil, err
	}
	testColumns, _ := features.TestRiskColumns()
	engine.testRisk, err = bundle.TestRisk.Model.Bind(testColumns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", models.TestRisk, err)
	}
	return engine, nil
}

// bindGate tries the gate's own features first, and then all that there are.
func (e *Engine) bindGate(bundle *models.Bundle) (err error) {
	ownColumns, _ := features.GateColumns()
	e.gate, err = bundle.Gate.Model.Bind(ownColumns)
	if err == nil {
		return nil
	}
	e.gateReadsStack = true
	e.gate, err = bundle.Gate.Model.Bind(e.voters.Columns())
	return err
}

// Voters returns the engine's models of HybridCISave's six techniques.
func (e *Engine) Voters() *hybrid.Voters { return e.voters }

// UsesStack is like [Policy.UsesStack], but is also true if the engine's gate reads HybridCISave's features.
func (e *Engine) UsesStack(policy Policy) bool { return policy.UsesStack() || e.gateReadsStack }

// Stepwise decides a request as HybridCISave does and as cisave does, and hands each step to measure.
// cisave's decision is one step, which has the name of its gate. The change must be known.
func (e *Engine) Stepwise(request Request, history *features.History, lastSeconds float64, measure hybrid.Measure) {
	e.voters.Stepwise(e.combiner, request.Build(), history, lastSeconds, measure)
	measure(hybrid.Step(GateCISave), func() {
		Decide(e.Situation(request, history), Policy{Gate: AtRecall(CautiousRecall)})
	})
}
