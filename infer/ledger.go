package infer

import "math"

// Forecast is what cisave's own gate made of a build.
type Forecast struct {
	// Counts is false for a build that no risk could have skipped. Failures on the
	// default branch, or of re-runs, must not buy misses on pull requests.
	Counts bool `json:"counts,omitempty"`
	// Risk is zero if the change could not be judged.
	Risk float64 `json:"risk,omitempty"`
	// Skips means that the gate skipped the build or, when only observing, would have.
	Skips bool `json:"skips,omitempty"`
}

// Ledger weighs the failures that a suite has seen against those that it has
// probably missed, and sets the threshold that keeps them in proportion.
// The zero value is that of a new suite.
type Ledger struct {
	builds, seen float64
	// skippedRisk adds up the skipped builds' risks. knownMisses failed, and ran only to be observed.
	skippedRisk, knownMisses float64
	// Of the low risks that were run in full, audits among them, these are the sum and the number that failed.
	checkedRisk, checkedFailures float64
}

const (
	// ledgerSpan is about how many builds are remembered.
	ledgerSpan = 2000
	// lowRisk bounds the runs that are like those which get skipped.
	lowRisk = 0.1
)

func (l *Ledger) observe(o Observation) {
	if !o.Forecast.Counts {
		return
	}
	for _, sum := range []*float64{&l.builds, &l.seen, &l.skippedRisk, &l.knownMisses, &l.checkedRisk, &l.checkedFailures} {
		*sum *= 1 - 1.0/ledgerSpan
	}
	l.builds++
	risk := max(0, min(o.Forecast.Risk, 1)) // It comes from a file.
	switch {
	case o.Action == Skip && o.Forecast.Skips:
		l.skippedRisk += risk
	case o.Failed && o.Forecast.Skips:
		l.knownMisses++
	case o.Failed:
		l.seen++
	}
	if o.Action == Run && risk > 0 && risk < lowRisk {
		if l.checkedRisk += risk; o.Failed {
			l.checkedFailures++
		}
	}
}

// correction is how much more often this suite's low risks fail than the model says. It is never below 1.
func (l Ledger) correction() float64 {
	const assumed = 10 // failures that came as predicted
	return max(1, (l.checkedFailures+assumed)/(l.checkedRisk+assumed))
}

// Seen is the number of failures, older ones counting less.
func (l Ledger) Seen() float64 { return l.seen }

// Missed estimates the failures among the skipped builds, likewise.
func (l Ledger) Missed() float64 { return l.skippedRisk*l.correction() + l.knownMisses }

// Threshold returns the lowest risk at which a build runs, if a share of failures may be missed.
//
// It starts from the geometric mean of that share and the suite's failure rate,
// since a suite that seldom fails has few misses to spend. It then falls without
// limit while misses run ahead of the share, and at most doubles while they lag.
func (l Ledger) Threshold(missShare float64) float64 {
	const (
		scale = 0.35
		// A new suite is taken to have had a few failures in some builds.
		assumedFailures, assumedBuilds = 4.6, 40
		// The threshold moves by a factor of e for the misses that this many failures would allow.
		slackFailures = 200
	)
	if missShare <= 0 {
		return 0
	}
	missShare = min(missShare, 0.99)
	rate := (l.seen + assumedFailures) / (l.builds + assumedBuilds)
	slack := l.seen*missShare/(1-missShare) - l.Missed()
	return scale * math.Sqrt(missShare*rate) / l.correction() * min(2, math.Exp(slack/(slackFailures*missShare)))
}
