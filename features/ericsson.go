package features

import (
	"math"
	"time"

	"github.com/cisave/cisave/datasets"
)

// day counts days since 1970, in UTC.
type day int64

const never = day(math.MaxInt64)

func dayOf(when time.Time) day { return day(when.Truncate(24*time.Hour).Unix() / secondsPerDay) }

// dailyRecord is one test's record by day, for techniques that learn only up to the day before a build.
type dailyRecord struct {
	// Earlier covers the days before LastDay, and All includes it.
	Earlier, All executions
	LastDay      day
	Failures     []failure
}

type executions struct {
	Runs    int
	Seconds float64
}

// failure is one failure of a test.
type failure struct {
	// Run is a place in testRecords.FailedIn.
	Run  int
	Tree string
	On   day
	// FalseSince is the day on which it became known as a false alarm, or never.
	FalseSince day
}

// add takes a result. occasion says in which run, on which files and on which day it came.
func (d *dailyRecord) add(result datasets.TestResult, falseAlarm bool, occasion failure) {
	if d.All.Runs == 0 || occasion.On > d.LastDay {
		d.Earlier = d.All
		d.LastDay = occasion.On
	}
	d.All.Seconds += d.All.secondsOr(result.Seconds)
	d.All.Runs++
	if !result.Failed {
		return
	}
	occasion.FalseSince = never
	if falseAlarm {
		occasion.FalseSince = occasion.On
	}
	d.Failures = append(d.Failures, occasion)
}

// secondsOr returns the given time or, for NaN, the mean so far. Without any times, every run costs a second.
func (e executions) secondsOr(seconds float64) float64 {
	switch {
	case !math.IsNaN(seconds):
		return seconds
	case e.Runs == 0:
		return 1
	default:
		return e.Seconds / float64(e.Runs)
	}
}

// markFalseAlarms is for a tree on which the test has passed. It marks the test's failures there, and counts them.
func (d *dailyRecord) markFalseAlarms(tree string, today day) (count int) {
	for i := range d.Failures {
		failure := &d.Failures[i]
		if failure.FalseSince == never && failure.Tree == tree {
			failure.FalseSince = today
			count++
		}
	}
	return count
}

// Tally is a test's record as Najafi, Shang and Rigby keep it at Ericsson (ICSE-SEIP 2019).
type Tally struct {
	Runs    int
	Seconds float64
	// TruePositives numbers the runs in which the test found a fault, in rising order.
	TruePositives  []int
	FalsePositives int
}

// Tally returns what was known of a test at the start of the day on which now falls.
func (h *History) Tally(test string, now time.Time) Tally {
	record := &h.state.Tests.record(test).Daily
	today := dayOf(now)
	known := record.Earlier
	if record.LastDay < today {
		known = record.All
	}
	tally := Tally{Runs: known.Runs, Seconds: known.Seconds}
	for _, failure := range record.Failures {
		if failure.On >= today {
			continue
		}
		if failure.FalseSince < today {
			tally.FalsePositives++
		} else {
			tally.TruePositives = append(tally.TruePositives, failure.Run)
		}
	}
	return tally
}

// FaultRate is the share of runs with a true positive. It is NaN without runs.
func (t Tally) FaultRate() float64 { return float64(len(t.TruePositives)) / float64(t.Runs) }

// MeanSeconds is the time of an average run. It is NaN without runs.
func (t Tally) MeanSeconds() float64 { return t.Seconds / float64(t.Runs) }
