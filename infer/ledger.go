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

// ledger weighs the failures that a suite has seen against those that it has
// probably missed, and sets the threshold that keeps them in proportion. It does so over
// two spans: old misses are still owed, but a troubled past does not pay for today's.
// The zero value is that of a new suite.
type ledger struct{ recent, long account }

func (l *ledger) observe(o Observation) {
	const recentBuilds, longBuilds = 300, 2000
	if o.Forecast.Counts {
		l.recent.observe(o, recentBuilds)
		l.long.observe(o, longBuilds)
	}
}

// threshold returns the lowest risk at which a build runs, and the account that sets it.
func (l ledger) threshold(missShare float64) (float64, account) {
	const leeway = 1.5 // A short span is noisy, and would otherwise bind by chance.
	recent := l.recent.threshold(leeway * missShare)
	long := l.long.threshold(missShare)
	if recent < long {
		return recent, l.recent
	}
	return long, l.long
}

// account holds sums in which each build counts a little less than the next.
type account struct {
	builds, seen float64
	// skippedRisk adds up the skipped builds' risks. knownMisses failed, and ran only to be observed.
	skippedRisk, knownMisses float64
	// Of the low risks that were run in full, audits among them, these are the sum and the number that failed.
	checkedRisk, checkedFailures float64
}

// lowRisk bounds the runs that are like those which get skipped.
const lowRisk = 0.1

func (a *account) observe(o Observation, span float64) {
	for _, sum := range []*float64{&a.builds, &a.seen, &a.skippedRisk, &a.knownMisses, &a.checkedRisk, &a.checkedFailures} {
		*sum *= 1 - 1/span
	}
	a.builds++
	risk := max(0, min(o.Forecast.Risk, 1)) // It comes from a file.
	switch {
	case o.Action == Skip && o.Forecast.Skips:
		a.skippedRisk += risk
	case o.Failed && o.Forecast.Skips:
		a.knownMisses++
	case o.Failed:
		a.seen++
	}
	if o.Action == Run && risk > 0 && risk < lowRisk {
		a.checkedRisk += risk
		if o.Failed {
			a.checkedFailures++
		}
	}
}

// correction is how much more often this suite's low risks fail than the model says. It is never below 1.
func (a account) correction() float64 {
	const assumed = 10 // failures that came as predicted
	return max(1, (a.checkedFailures+assumed)/(a.checkedRisk+assumed))
}

// missed estimates the failures among the skipped builds.
func (a account) missed() float64 { return a.skippedRisk*a.correction() + a.knownMisses }

// threshold returns the lowest risk at which a build runs, if a share of failures may be missed.
//
// It starts from the geometric mean of that share and the suite's failure rate,
// since a suite that seldom fails has few misses to spend. It then falls without
// limit while misses run ahead of the share, and at most doubles while they lag.
func (a account) threshold(missShare float64) float64 {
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
	rate := (a.seen + assumedFailures) / (a.builds + assumedBuilds)
	slack := a.seen*missShare/(1-missShare) - a.missed()
	return scale * math.Sqrt(missShare*rate) / a.correction() * min(2, math.Exp(slack/(slackFailures*missShare)))
}
