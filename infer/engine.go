package infer

import (
	"fmt"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/models"
)

// Engine holds the models of one bundle, bound to their features. It is safe for concurrent use.
type Engine struct {
	gate, testRisk, traceRisk models.Bound
	// Each of these is empty if its model cannot aim at a recall.
	gateCalibration, testCalibration, traceCalibration models.Calibration
	// gateReadsStack is set for an imported gate that reads HybridCISave's features, which are slow to work out.
	gateReadsStack bool
	// ownColumns names those of a team's own features that the gate reads.
	ownColumns []string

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
	engine := &Engine{
		voters:           voters,
		gateCalibration:  bundle.Gate.Calibration,
		testCalibration:  bundle.TestRisk.Calibration,
		traceCalibration: bundle.TraceRisk.Calibration,
	}
	if len(engine.testCalibration) == 0 && bundle.TestRisk.KeepsRecall(models.TestRisk) {
		engine.testCalibration = models.AtItsWord
	}
	if err := engine.bindGate(&bundle.Gate); err != nil {
		return nil, fmt.Errorf("%s: %w", models.Gate, err)
	}
	engine.combiner, err = hybrid.NewCombiner(bundle, voters)
	if err != nil {
		return nil, err
	}
	testColumns, _ := features.TestRiskColumns()
	engine.testRisk, err = bundle.TestRisk.Bind(testColumns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", models.TestRisk, err)
	}
	traceColumns, _ := features.TraceRiskColumns()
	engine.traceRisk, err = bundle.TraceRisk.Bind(traceColumns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", models.TraceRisk, err)
	}
	return engine, nil
}

// bindGate tries the gate's own features first, and then all that there are.
func (e *Engine) bindGate(gate *models.Member) (err error) {
	for _, name := range gate.Model.Features() {
		if strings.HasPrefix(name, datasets.OwnPrefix) {
			e.ownColumns = append(e.ownColumns, name)
		}
	}
	e.gate, err = gate.Bind(e.GateColumns())
	if err == nil {
		return nil
	}
	e.gateReadsStack = true
	e.gate, err = gate.Bind(e.GateColumns())
	return err
}

// GateColumns names the values of [Situation.GateRow].
func (e *Engine) GateColumns() []string {
	if e.gateReadsStack {
		return append(e.voters.Columns(), e.ownColumns...)
	}
	columns, _ := features.GateColumns()
	return append(columns, e.ownColumns...)
}

// OwnColumns names those of a team's own features that the gate reads.
func (e *Engine) OwnColumns() []string { return e.ownColumns }

// KeepsRecall reports whether the gate has been calibrated. If not, it skips nothing at any recall.
func (e *Engine) KeepsRecall() bool { return len(e.gateCalibration) > 0 }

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
