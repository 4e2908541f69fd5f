package features

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/cisave/cisave/datasets"
)

// verdicts follows the runs that spoke for a whole build: those that were full, failed, or closed a failure.
// The papers' techniques know no other kind.
type verdicts struct {
	LastFailed bool
	Times      times
	// Fixes counts the times that a failing line passed again, which took FixSeconds in all.
	Fixes, FixSeconds int64
	// Failures is in the order of each file's first failure, which keeps results repeatable.
	Failures []fileFailures
	// FailureIndex gives the place in Failures by path.
	FailureIndex map[string]int
}

// lineVerdict is the last verdict on one line.
type lineVerdict struct {
	Outcome Outcome
	// FailingSince is when a line whose outcome is Failed began to fail, in Unix seconds.
	FailingSince int64
}

// fileFailures says when a test file has failed.
type fileFailures struct {
	Test  *datasets.TestFile
	Times times
}

func (v *verdicts) observe(run Run, line *lineVerdict) {
	now := run.Time.Unix()
	wasFailing := line.Outcome == Failed
	switch {
	case run.Failed && !wasFailing:
		*line = lineVerdict{Outcome: Failed, FailingSince: now}
	case !run.Failed && wasFailing:
		v.Fixes++
		v.FixSeconds += max(0, now-line.FailingSince)
		*line = lineVerdict{Outcome: Passed}
	case !run.Failed:
		*line = lineVerdict{Outcome: Passed}
	}
	v.LastFailed = run.Failed
	v.Times = v.Times.with(now)
	for _, test := range run.FailingTests {
		v.addFailure(test, now)
	}
}

func (v *verdicts) addFailure(test *datasets.TestFile, when int64) {
	index, known := v.FailureIndex[test.Path]
	if !known {
		index = len(v.Failures)
		v.Failures = append(v.Failures, fileFailures{})
		put(&v.FailureIndex, test.Path, index)
	}
	v.Failures[index] = fileFailures{Test: test, Times: v.Failures[index].Times.with(when)}
}

func (v *verdicts) clone() verdicts {
	clone := *v
	clone.Times = slices.Clone(v.Times)
	clone.FailureIndex = maps.Clone(v.FailureIndex)
	clone.Failures = slices.Clone(v.Failures)
	for i := range clone.Failures {
		clone.Failures[i].Times = slices.Clone(clone.Failures[i].Times)
	}
	return clone
}

// FailedWithin returns the paths of the test files that failed in the given number of days before now, or after it.
// Runners' clocks differ, so a failure may lie a little in the future.
func (h *History) FailedWithin(days int, now time.Time) []string {
	since := now.Unix() - int64(days)*secondsPerDay
	var paths []string
	for _, failures := range h.state.Verdicts.Failures {
		latest := failures.Times[len(failures.Times)-1]
		if latest > since {
			paths = append(paths, failures.Test.Path)
		}
	}
	return paths
}

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour
)

// times holds Unix seconds in rising order, which is not always the order in which the runs were observed.
type times []int64

func (t times) countUpTo(limit int64) int {
	return sort.Search(len(t), func(i int) bool { return t[i] > limit })
}

func (t times) with(when int64) times { return slices.Insert(t, t.countUpTo(when), when) }

// countWithin counts the times in the given number of days that end now.
func (t times) countWithin(days int, now int64) int {
	return t.countUpTo(now) - t.countUpTo(now-int64(days)*secondsPerDay)
}
