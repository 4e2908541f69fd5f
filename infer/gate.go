package infer

import (
	"slices"
	"strconv"

	"github.com/cisave/cisave/infer/hybrid"
)

// Gate names a way to decide whether a whole build runs.
// A gate gives the build a risk, which is compared with a threshold.
type Gate string

// The gates that a pipeline can use. A replay can use [Rivals] too.
const (
	// NoGate skips no build on a prediction.
	NoGate     Gate = ""
	GateCISave Gate = "cisave"
	// GateHybridCISave weighs the votes of the next six, each of which also works alone.
	GateHybridCISave       Gate = "hybridcisave"
	GateAbdalkareem19      Gate = "abdalkareem19"
	GateAbdalkareem20      Gate = "abdalkareem20"
	GateJin20Safe          Gate = "jin20_safe"
	GateSubsequentFailures Gate = "subsequent_failures"
	GateGligoric15         Gate = "gligoric15"
	GateMachalica19        Gate = "machalica19"
)

// Baselines holds the gate of each [hybrid.Voter]. The risk of such a gate is its vote.
var Baselines = [hybrid.VoterCount]Gate{
	hybrid.Abdalkareem19:      GateAbdalkareem19,
	hybrid.Abdalkareem20:      GateAbdalkareem20,
	hybrid.Jin20Safe:          GateJin20Safe,
	hybrid.SubsequentFailures: GateSubsequentFailures,
	hybrid.Gligoric15:         GateGligoric15,
	hybrid.Machalica19:        GateMachalica19,
}

// Gates lists the gates that a pipeline can use, cisave's own first.
func Gates() []Gate { return append([]Gate{GateCISave, GateHybridCISave}, Baselines[:]...) }

// IsBaseline reports whether the gate is one of the six that vote.
func (g Gate) IsBaseline() bool { return slices.Contains(Baselines[:], g) }

// HasRange reports whether a pipeline can choose how strict the gate is.
func (g Gate) HasRange() bool { return g == GateCISave || g == GateHybridCISave }

// GateSetting is a gate, and how strict it is. The zero value runs every build.
type GateSetting struct {
	Gate Gate
	// Threshold is the lowest risk at which a build runs.
	Threshold float64
	// ByRecall is only for GateCISave. Its threshold then follows the suite's misses, so as to keep Recall.
	ByRecall bool
	// Recall is the share of failing builds to run.
	Recall float64
}

// CautiousRecall is the recall at which reports and benchmarks show a gate.
// HybridCISave's threshold is set at it too.
const CautiousRecall = 0.99

// VoteThreshold is the one threshold of a baseline.
const VoteThreshold = 0.5

// AtRecall returns the setting of cisave's own gate that aims to run a share of the failing builds.
func AtRecall(recall float64) GateSetting {
	return GateSetting{Gate: GateCISave, ByRecall: true, Recall: recall}
}

// String returns GATE@VALUE. The value of cisave's own gate is a recall, so a threshold of it reads cisave@risk0.03.
func (s GateSetting) String() string {
	switch {
	case s.ByRecall:
		return string(s.Gate) + "@" + formatNumber(s.Recall)
	case s.Gate == GateCISave:
		return string(s.Gate) + "@risk" + formatNumber(s.Threshold)
	default:
		return string(s.Gate) + "@" + formatNumber(s.Threshold)
	}
}

// formatNumber uses as few digits as keep the value, and no exponent.
func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
