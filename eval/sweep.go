package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
)

// Sweep returns a technique's whole range of settings, strictest first. CISave's are recalls from
// 0.998 to 0.5. HybridCISave's are the paper's 101 thresholds up to 0.1, and coarser ones from there to 1.
func Sweep(technique infer.Gate) (settings []infer.GateSetting) {
	rival, isRival := rivals.Named(technique)
	switch {
	case rival.Thresholds != nil:
		settings = Thresholds(technique, rival.Thresholds)
	case technique == infer.GateCISave:
		for _, missed := range steps(2, [][2]int{{5, 3}, {15, 1}, {80, 5}, {400, 20}, {500, 100}}) {
			settings = append(settings, infer.AtRecall(float64(1000-missed)/1000))
		}
	case technique == infer.GateHybridCISave || isRival:
		for _, threshold := range steps(0, [][2]int{{100, 1}, {200, 5}, {1000, 50}}) {
			settings = append(settings, infer.GateSetting{Gate: technique, Threshold: float64(threshold) / 1000})
		}
	default:
		settings = []infer.GateSetting{{Gate: technique, Threshold: infer.VoteThreshold}}
	}
	return settings
}

// steps counts up through stretches, each an end and a step.
func steps(from int, stretches [][2]int) []int {
	values := []int{from}
	for _, stretch := range stretches {
		for ; from < stretch[0]; values = append(values, from) {
			from += stretch[1]
		}
	}
	return values
}

// Thresholds returns a setting of the technique for each.
func Thresholds(technique infer.Gate, thresholds []float64) (settings []infer.GateSetting) {
	for _, threshold := range thresholds {
		settings = append(settings, infer.GateSetting{Gate: technique, Threshold: threshold})
	}
	return settings
}

// Featured returns the setting that a report opens with, chosen before any outcome is known: cisave's
// lowest recall that is at least the target, or else HybridCISave's nearest to its paper's, or else the first.
func Featured(settings []infer.GateSetting, target float64) infer.GateSetting {
	const papersThreshold = 0.048
	distance := func(s infer.GateSetting) float64 {
		switch {
		case s.ByRecall && s.Gate == infer.GateCISave && s.Recall >= target:
			return s.Recall - target
		case s.ByRecall && s.Gate == infer.GateCISave:
			return 1 + target - s.Recall
		case s.Gate == infer.GateCISave || s.Gate == infer.GateHybridCISave:
			return 2 + math.Abs(s.Threshold-papersThreshold)
		}
		return math.Inf(1)
	}
	return slices.MinFunc(settings, func(a, b infer.GateSetting) int { return cmp.Compare(distance(a), distance(b)) })
}

// Watch keeps the risks of the featured setting of each of the two gates, for a report.
func (x *Experiment) Watch(target float64) {
	for _, technique := range []infer.Gate{infer.GateCISave, infer.GateHybridCISave} {
		if own := slices.DeleteFunc(slices.Clone(x.Settings), func(s infer.GateSetting) bool { return s.Gate != technique }); len(own) > 0 {
			x.Watched = append(x.Watched, Featured(own, target))
		}
	}
}
