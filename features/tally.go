package features

import "math"

// rate is a share of failures, in which each run counts a little less than the next.
type rate struct{ Failures, Runs float64 }

// with adds a run. The rate covers about span runs.
func (r rate) with(failed bool, span float64) rate {
	keep := 1 - 1/span
	return rate{Failures: r.Failures*keep + Bit(failed), Runs: r.Runs*keep + 1}
}

// value is NaN before the first run.
func (r rate) value() float64 { return r.Failures / r.Runs }

// smoothed pulls a rate of few runs towards a prior, which counts as priorRuns more runs.
func (r rate) smoothed(prior, priorRuns float64) float64 {
	return (r.Failures + prior*priorRuns) / (r.Runs + priorRuns)
}

// tally follows the runs that had something in common, such as a line, an author or a file.
type tally struct {
	// All has every run. First has those whose line was not failing, in which a failure is a new one.
	All, First rate
	// LastRun and LastFailure number the suite's builds from 1. They are zero if there has been none.
	LastRun, LastFailure int32
	// Streak counts the latest failures in a row.
	Streak int32
}

// countedRun is what a tally learns of a run.
type countedRun struct {
	build          int32
	failed         bool
	lineWasFailing bool
}

// with adds a run. The rates cover about span runs.
func (t tally) with(run countedRun, span float64) tally {
	t.All = t.All.with(run.failed, span)
	if !run.lineWasFailing {
		t.First = t.First.with(run.failed, span)
	}
	t.LastRun = run.build
	if run.failed {
		t.LastFailure = run.build
		t.Streak++
	} else {
		t.Streak = 0
	}
	return t
}

// streak is NaN before the first run.
func (t tally) streak() float64 {
	if t.LastRun == 0 {
		return math.NaN()
	}
	return float64(t.Streak)
}
