package train

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/models"
)

// Parts says which of the models for whole builds to fit. Those that are not fitted always say to run.
type Parts struct{ Gate, Stack bool }

// Whole is every part.
var Whole = Parts{Gate: true, Stack: true}

// Fit trains a bundle on every project of the corpus. The model of tests is always a part of it.
func (c *Corpus) Fit(parts Parts) (*models.Bundle, error) {
	if len(c.Projects) == 0 {
		return nil, errNoProject
	}
	bundle := CautiousBundle()
	var err error
	if parts.Stack {
		bundle, _, err = c.FitStack()
		if err != nil {
			return nil, err
		}
	}
	if parts.Gate {
		bundle.Gate, err = c.FitGate()
		if err != nil {
			return nil, err
		}
	}
	bundle.TraceRisk = c.pretrained.TraceRisk
	bundle.TestRisk, err = c.FitTestRisk()
	return bundle, err
}

// CautiousBundle returns a bundle whose models take every build and every test for certain to fail.
func CautiousBundle() *models.Bundle {
	gateColumns, _ := features.GateColumns()
	testColumns, _ := features.TestRiskColumns()
	bundle := &models.Bundle{}
	bundle.Gate.Model = models.Certain(gateColumns)
	bundle.TestRisk.Model = models.Certain(testColumns)
	traceColumns, _ := features.TraceRiskColumns()
	bundle.TraceRisk.Model = models.Certain(traceColumns)
	bundle.HybridCISave.Model = models.Certain(hybrid.VoteColumns())
	bundle.Abdalkareem20.Model = models.Certain(features.Abdalkareem20Columns(nil))
	bundle.Jin20.Model = models.Certain(features.Jin20Columns())
	bundle.Machalica19.Model = models.Certain(features.Machalica19Columns())
	return bundle
}
