package rivals

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Saidani21 skips where the bundle's evolved rule holds.
func init() {
	add(Technique{Name: "saidani21", Thresholds: []float64{infer.VoteThreshold}, ReadsStack: true, Risk: func(s *infer.Situation) float64 {
		return features.Bit(!s.Evidence().Saidani21Skips(s.Lineage()))
	}})
}
