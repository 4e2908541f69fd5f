package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
)

// stretch is a part of a sweep, which ends at last. Sweeps are in thousandths, so that no error adds up.
type stretch struct{ last, step int }

var (
	// missedShares is one less each of the recalls that are swept.
	missedShares = thousandths(0, []stretch{
		{last: 2, step: 2},
		{last: 5, step: 3},
		{last: 15, step: 1},
		{last: 80, step: 5},
		{last: 400, step: 20},
		{last: 500, step: 100},
	})
	sweptThresholds = thousandths(0, []stretch{{last: 100, step: 1}, {last: 200, step: 5}, {last: 1000, step: 50}})
)

// thousandths counts up from first through the stretches.
func thousandths(first int, stretches []stretch) []int {
	values := []int{first}
	value := first
	for _, stretch := range stretches {
		for value < stretch.last {
			value += stretch.step
			values = append(values, value)
		}
	}
	return values
}

// Sweep returns a gate's whole range of settings, the safest first.
//
// Those of cisave's own gate are recalls from 1, which skips only on evidence, to 0.5.
// HybridCISave's are its paper's 101 thresholds up to 0.1,
// and coarser ones from there to 1. A rival has the same, unless it lists its own. A baseline has only one setting.
func Sweep(gate infer.Gate) []infer.GateSetting {
	rival, isRival := rivals.Named(gate)
	var settings []infer.GateSetting
	switch {
	case rival.Thresholds != nil:
		settings = Thresholds(gate, rival.Thresholds)
	case gate == infer.GateCISave:
		for _, missed := range missedShares {
			settings = append(settings, infer.AtRecall(float64(1000-missed)/1000))
		}
	case gate == infer.GateHybridCISave || isRival:
		for _, threshold := range sweptThresholds {
			settings = append(settings, infer.GateSetting{Gate: gate, Threshold: float64(threshold) / 1000})
		}
	default:
		settings = Thresholds(gate, []float64{infer.VoteThreshold})
	}
	return settings
}

func hasSweep(gate infer.Gate) bool { return len(Sweep(gate)) > 1 }

// Thresholds returns a setting of the gate for each threshold.
func Thresholds(gate infer.Gate, thresholds []float64) []infer.GateSetting {
	var settings []infer.GateSetting
	for _, threshold := range thresholds {
		settings = append(settings, infer.GateSetting{Gate: gate, Threshold: threshold})
	}
	return settings
}

// Featured returns the setting that a report opens with. It is chosen before any outcome is known, so it owes nothing
// to luck. In order of preference, it is:
//
//  1. the lowest of cisave's recalls that is at least the target;
//  2. the highest of those below the target;
//  3. the threshold, of cisave or HybridCISave, that is nearest to the one in HybridCISave's paper;
//  4. the first setting.
//
// It panics if there are no settings.
func Featured(settings []infer.GateSetting, target float64) infer.GateSetting {
	return slices.MinFunc(settings, func(a, b infer.GateSetting) int {
		return cmp.Compare(featuredRank(a, target), featuredRank(b, target))
	})
}

// featuredRank is lower for a better setting to feature. Its whole part is the kind, and its fraction a distance.
func featuredRank(setting infer.GateSetting, target float64) float64 {
	const papersThreshold = 0.048
	isRecall := setting.ByRecall && setting.Gate == infer.GateCISave
	switch {
	case isRecall && setting.Recall >= target:
		return setting.Recall - target
	case isRecall:
		return 1 + target - setting.Recall
	case setting.Gate == infer.GateCISave || setting.Gate == infer.GateHybridCISave:
		return 2 + math.Abs(setting.Threshold-papersThreshold)
	default:
		return math.Inf(1)
	}
}

// WatchFeatured makes the replay keep each build's risk under the [Featured] setting of cisave's gate, and under that
// of HybridCISave's. A report needs those risks for its charts of calibration.
func (e *Experiment) WatchFeatured(target float64) {
	for _, gate := range []infer.Gate{infer.GateCISave, infer.GateHybridCISave} {
		isOfOtherGate := func(setting infer.GateSetting) bool { return setting.Gate != gate }
		settings := slices.DeleteFunc(slices.Clone(e.Settings), isOfOtherGate)
		if len(settings) > 0 {
			e.Watched = append(e.Watched, Featured(settings, target))
		}
	}
}
