package rivals

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Saidani21 skips a build if the bundle's rule, which was evolved from [ci skip] commits, holds for it.
func init() {
	add(Technique{Name: "saidani21", Thresholds: []float64{infer.VoteThreshold}, ReadsStack: true, Risk: saidani21Risk})
}

func saidani21Risk(situation *infer.Situation) float64 {
	skips := situation.Evidence().Saidani21Skips(situation.Lineage())
	return features.Bit(!skips)
}
