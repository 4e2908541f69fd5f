package infer

import "strconv"

// Setting is a technique that gates builds, and how strict it is. The zero value runs every build.
type Setting struct {
	Technique Technique
	// Threshold is the lowest risk at which a build runs.
	Threshold float64
	// ByRecall is only for CISave. Its threshold then follows the suite's ledger, so as to keep Recall.
	ByRecall bool
	Recall   float64
}

// CautiousRecall is the recall at which reports and benchmarks show a gate, and HybridCISave's threshold is set.
const CautiousRecall = 0.99

// VoteThreshold is the one setting of a baseline, whose risk is its vote.
const VoteThreshold = 0.5

// AtRecall returns the setting of cisave's own gate that aims to run a share of the failing builds.
func AtRecall(recall float64) Setting {
	return Setting{Technique: CISave, ByRecall: true, Recall: recall}
}

// String returns TECHNIQUE@VALUE. CISave's value is a recall, so a threshold of its own reads cisave@risk0.03.
func (s Setting) String() string {
	at := "@"
	value := s.Threshold
	if s.ByRecall {
		value = s.Recall
	} else if s.Technique == CISave {
		at = "@risk"
	}
	return string(s.Technique) + at + strconv.FormatFloat(value, 'f', -1, 64)
}
