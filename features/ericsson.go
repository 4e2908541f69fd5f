package features

import (
	"math"
	"time"

	"github.com/cisave/cisave/datasets"
)

// day counts days in UTC.
type day int64

const never = day(math.MaxInt64)

func dayOf(when time.Time) day { return day(when.Truncate(24*time.Hour).Unix() / (24 * 60 * 60)) }

// ledger is one test's record by day, for techniques that learn only up to the previous one.
type ledger struct {
	// earlier covers the days before lastDay, and all includes it.
	earlier, all executions
	lastDay      day
	failures     []failure
}

type executions struct {
	runs    int
	seconds float64
}

type failure struct {
	run  int
	tree string
	// It happened on a day, and has been known as a false positive since another.
	on, falseSince day
}

func (l *ledger) add(result datasets.TestResult, falseAlarm bool, run int, tree string, today day) {
	if l.all.runs == 0 || today > l.lastDay {
		l.earlier = l.all
		l.lastDay = today
	}
	seconds := result.Seconds
	if math.IsNaN(seconds) { // Without any times, every run costs a second.
		seconds = 1
		if l.all.runs > 0 {
			seconds = l.all.seconds / float64(l.all.runs)
		}
	}
	l.all = executions{l.all.runs + 1, l.all.seconds + seconds}
	if falseAlarm {
		l.failures = append(l.failures, failure{run, tree, today, today})
	} else if result.Failed {
		l.failures = append(l.failures, failure{run, tree, today, never})
	}
}

// acquit makes false positives of the failures on a tree on which the test has now passed, and counts them.
func (l *ledger) acquit(tree string, today day) (count int) {
	for i, f := range l.failures {
		if f.falseSince == never && f.tree == tree {
			l.failures[i].falseSince = today
			count++
		}
	}
	return count
}

// Tally is a test's record as Najafi, Shang and Rigby keep it at Ericsson.
type Tally struct {
	Runs    int
	Seconds float64
	// TruePositives numbers the runs in which it found a fault, in rising order.
	TruePositives  []int
	FalsePositives int
}

// Tally returns what was known of a test when the day of now began.
func (h *TestHistory) Tally(test string, now time.Time) Tally {
	l := &h.record(test).ledger
	today := dayOf(now)
	known := l.earlier
	if l.lastDay < today {
		known = l.all
	}
	tally := Tally{Runs: known.runs, Seconds: known.seconds}
	for _, f := range l.failures {
		switch {
		case f.on >= today:
		case f.falseSince < today:
			tally.FalsePositives++
		default:
			tally.TruePositives = append(tally.TruePositives, f.run)
		}
	}
	return tally
}

// FaultRate is the share of runs with a true positive. Like MeanSeconds, it is NaN without runs.
func (t Tally) FaultRate() float64 { return float64(len(t.TruePositives)) / float64(t.Runs) }

// MeanSeconds is the time of an average run.
func (t Tally) MeanSeconds() float64 { return t.Seconds / float64(t.Runs) }

// Priority is Prio's: true positives for each second spent. A run takes at least a millisecond.
func (t Tally) Priority() float64 {
	return float64(len(t.TruePositives)) / max(t.Seconds, float64(max(t.Runs, 1))/1000)
}

// MinSupport is the fewest failures together from which Apriori makes a rule.
// The paper gives none, and any single one would have a confidence of 1.
const MinSupport = 2

// Associated reports whether there is a rule, in either direction and with a
// confidence above 0.8, that one test's true positives come with the other's.
func Associated(a, b Tally) bool {
	rarer := min(len(a.TruePositives), len(b.TruePositives))
	if rarer < MinSupport { // Apriori: no pair is more frequent than its members.
		return false
	}
	together := 0
	for x, y := a.TruePositives, b.TruePositives; len(x) > 0 && len(y) > 0; {
		switch {
		case x[0] < y[0]:
			x = x[1:]
		case x[0] > y[0]:
			y = y[1:]
		default:
			together++
			x = x[1:]
			y = y[1:]
		}
	}
	return together >= MinSupport && 5*together > 4*rarer
}

// The paper's costs, in units of a minute of machine time. It keeps its own
// unit confidential, and the minute is Herzig15's.
const (
	// InspectionCost is that of looking into a false positive.
	InspectionCost = 30
	escapeCost     = 13.1
)

// MachineCost is that of running tests.
func MachineCost(seconds float64) float64 { return seconds / 60 }

// SlipCost is that of a true positive that did not run. What the team leaves open counts as 1.
func (t Team) SlipCost() float64 {
	team := t.Or(Team{Engineers: 1, DelayHours: 1})
	return escapeCost * team.DelayHours * team.Engineers
}

// TheoSkips reports whether running the test is expected to cost more than skipping it.
func (t Tally) TheoSkips(team Team) bool {
	return MachineCost(t.MeanSeconds())+InspectionCost*float64(t.FalsePositives)/float64(t.Runs) > t.FaultRate()*team.SlipCost()
}
