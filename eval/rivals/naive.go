package rivals

import (
	"math"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// These rivals are among the baselines of every evaluation.
const (
	Random     infer.Gate = "random"
	RepeatLast infer.Gate = "repeat_last"
)

// The risk of these two is a random number from 0 to 1, so a threshold is their chance of skipping a build.
func init() {
	chances := []float64{
		0, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08,
		0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.25, 0.28, 0.31, 0.35, 0.4, 0.5, 0.6, 0.8, 1,
	}
	add(Technique{Name: Random, Thresholds: chances, Blind: true, Risk: (*infer.Situation).Draw})
	add(Technique{Name: RepeatLast, Thresholds: chances, Blind: true, Risk: repeatLastRisk})
}

// repeatLastRisk expects a build to end as the last one on its line did, so it may skip only after a pass.
// It leaves that to chance, because skipping every time would never run a build again.
func repeatLastRisk(situation *infer.Situation) float64 {
	if features.SubsequentFailure(situation.History, situation.Line) != 0 {
		return math.NaN()
	}
	return situation.Draw()
}
