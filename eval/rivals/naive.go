package rivals

import (
	"math"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// The threshold of these two is their chance of skipping a build that they may skip.
func init() {
	chances := []float64{0, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.25, 0.28, 0.31, 0.35, 0.4, 0.5, 0.6, 0.8, 1}
	add(Technique{Name: "random", Thresholds: chances, Blind: true, Risk: (*infer.Situation).Draw})
	// Repeating the last outcome every time never runs again after a pass, and so has no safety to match.
	add(Technique{Name: "repeat_last", Thresholds: chances, Blind: true, Risk: func(s *infer.Situation) float64 {
		if features.SubsequentFailure(s.History, s.Line) != 0 {
			return math.NaN()
		}
		return s.Draw()
	}})
}
