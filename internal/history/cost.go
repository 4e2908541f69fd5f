package history

// This file estimates what a run has saved. The command is never timed without cisave, so that time is inferred.

// TracingFactor is how much longer a traced run is taken to be than a plain one.
// It is about what docs/evaluating-evidence.md gives, without cisave's own time.
const TracingFactor = 1.3

// BaselinePasses is the number of a suite's latest full passes with which a reduced run is compared.
const BaselinePasses = 5

// PlainShare returns the share of the run's time that the same tests would have taken without tracing.
func (r Run) PlainShare() float64 {
	if r.TracesTests {
		return 1 / TracingFactor
	}
	return 1
}

// PlainSeconds is zero if the run was not timed.
func (r Run) PlainSeconds() float64 {
	if r.Seconds == nil {
		return 0
	}
	return *r.Seconds * r.PlainShare()
}

// AddedSeconds is what deciding and tracing have added to the run.
func (r Run) AddedSeconds() float64 {
	return r.DecidingSeconds + r.PlainSeconds()*(1/r.PlainShare()-1)
}

// PlainSeconds adds up those of the build's runs.
func (b *Build) PlainSeconds() float64 {
	total := 0.0
	for _, run := range b.Runs {
		total += run.PlainSeconds()
	}
	return total
}

// SparedSeconds returns what a reduced run has spared, from the plain seconds of a full pass, of the run, and of the
// tests that it left out. The last is infinite if it is unknown.
//
// A full pass may have been slower only because it compiled more, so the difference between the two runs is
// only an upper limit.
func SparedSeconds(full, reduced, leftOut float64) float64 { return max(0, min(full-reduced, leftOut)) }
