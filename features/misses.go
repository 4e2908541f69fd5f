package features

// Misses weighs the failures that a suite has seen against those that its gate has probably missed.
// It keeps two accounts. The long one remembers old misses, which must still be made up for. The recent one keeps
// a period with many failures from allowing misses long afterwards.
type Misses struct{ Recent, Long MissAccount }

// The accounts cover about this many builds.
const (
	recentAccountBuilds = 300
	longAccountBuilds   = 2000
)

func (m *Misses) observe(run Run) {
	if run.Forecast.Counts {
		m.Recent.observe(run, recentAccountBuilds)
		m.Long.observe(run, longAccountBuilds)
	}
}

// Misses returns the accounts from which a gate that aims at a recall sets its threshold.
func (h *History) Misses() *Misses { return &h.state.Misses }

// MissAccount holds sums in which each build counts a little less than the next.
type MissAccount struct {
	Builds float64
	// Seen counts the failures of builds that the gate chose to run.
	Seen float64
	// SkippedRisk adds up the risks of the builds that were skipped.
	SkippedRisk float64
	// KnownMisses counts the failures of builds that the gate would have skipped, and that ran only to be observed.
	KnownMisses float64
	// CheckedRisk adds up the low risks that were run in full, as audits are. CheckedFailures counts those that failed.
	CheckedRisk, CheckedFailures float64
}

// lowRisk bounds the risk of the runs that are like those which get skipped.
const lowRisk = 0.1

func (a *MissAccount) observe(run Run, span float64) {
	a.fade(1 - 1/span)
	a.Builds++
	risk := max(0, min(run.Forecast.Risk, 1)) // The risk comes from a file, and may be anything.
	switch {
	case run.Skipped && run.Forecast.Skips:
		a.SkippedRisk += risk
	case run.Failed && run.Forecast.Skips:
		a.KnownMisses++
	case run.Failed:
		a.Seen++
	}
	if run.isFull() && risk > 0 && risk < lowRisk {
		a.CheckedRisk += risk
		a.CheckedFailures += Bit(run.Failed)
	}
}

func (a *MissAccount) fade(factor float64) {
	a.Builds *= factor
	a.Seen *= factor
	a.SkippedRisk *= factor
	a.KnownMisses *= factor
	a.CheckedRisk *= factor
	a.CheckedFailures *= factor
}

// Correction is how many times more often this suite's low risks fail than the model says. It is never below 1.
func (a MissAccount) Correction() float64 {
	// The suite is assumed to have had this many failures that came as predicted, so that a few do not sway it.
	const assumed = 10
	return max(1, (a.CheckedFailures+assumed)/(a.CheckedRisk+assumed))
}

// Missed estimates the failures among the builds that the gate skipped, or would have.
func (a MissAccount) Missed() float64 { return a.SkippedRisk*a.Correction() + a.KnownMisses }
