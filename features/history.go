package features

import (
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Run is a build that really ran. A skipped build is never one.
type Run struct {
	Line   string
	Time   time.Time
	Failed bool
	// FailingTests are the test files known to have failed.
	FailingTests []*datasets.TestFile
}

// History is a fold over the runs observed so far. The zero value has seen none.
type History struct {
	lineFailed map[string]bool
	lastFailed bool
	// failingSince holds when each line that is failing began to. The fixes have taken fixSeconds in all.
	failingSince      map[string]int64
	fixes, fixSeconds int64
	runTimes          times
	// failures is in order of first failure, which keeps results repeatable.
	failures     []testFailures
	failureIndex map[string]int
}

type testFailures struct {
	test  *datasets.TestFile
	times times
}

// times holds Unix seconds in rising order, which is not always that of the runs.
type times []int64

func (t times) upTo(limit int64) int {
	return sort.Search(len(t), func(i int) bool { return t[i] > limit })
}

func (t times) with(when int64) times { return slices.Insert(t, t.upTo(when), when) }

// within counts the times in the days that end now.
func (t times) within(days int, now int64) int {
	return t.upTo(now) - t.upTo(now-int64(days)*24*60*60)
}

// Observe adds a run.
func (h *History) Observe(run Run) {
	if h.lineFailed == nil {
		h.lineFailed = map[string]bool{}
		h.failingSince = map[string]int64{}
		h.failureIndex = map[string]int{}
	}
	switch since, wasFailing := h.failingSince[run.Line]; {
	case run.Failed && !wasFailing:
		h.failingSince[run.Line] = run.Time.Unix()
	case !run.Failed && wasFailing:
		h.fixes++
		h.fixSeconds = h.fixSeconds + max(0, run.Time.Unix()-since)
		delete(h.failingSince, run.Line)
	}
	h.lineFailed[run.Line], h.lastFailed = run.Failed, run.Failed
	h.runTimes = h.runTimes.with(run.Time.Unix())
	for _, test := range run.FailingTests {
		index, known := h.failureIndex[test.Path]
		if !known {
			index = len(h.failures)
			h.failures = append(h.failures, testFailures{})
			h.failureIndex[test.Path] = index
		}
		h.failures[index] = testFailures{test, h.failures[index].times.with(run.Time.Unix())}
	}
}

// Clone returns a history that goes on independently.
func (h *History) Clone() *History {
	clone := &History{
		lineFailed: maps.Clone(h.lineFailed), lastFailed: h.lastFailed, runTimes: slices.Clone(h.runTimes),
		failures: slices.Clone(h.failures), failureIndex: maps.Clone(h.failureIndex),
		failingSince: maps.Clone(h.failingSince), fixes: h.fixes, fixSeconds: h.fixSeconds,
	}
	for i := range clone.failures {
		clone.failures[i].times = slices.Clone(clone.failures[i].times)
	}
	return clone
}

// LastOnLine returns the outcome of a line's last run, if it has had one.
func (h *History) LastOnLine(line string) (failed, ran bool) {
	failed, ran = h.lineFailed[line]
	return failed, ran
}

// FailedWithin returns the paths of the tests that failed in the days that end now.
func (h *History) FailedWithin(days int, now time.Time) (paths []string) {
	for _, failures := range h.failures {
		// Runners' clocks differ, so a failure may lie a little in the future.
		if failures.times[len(failures.times)-1] > now.Unix()-int64(days)*24*60*60 {
			paths = append(paths, failures.test.Path)
		}
	}
	return paths
}

// failureWindows are Machalica19's, in days.
var failureWindows = [...]int{7, 14, 28, 56}

const longestWindow = 56

// FailureRates is the share of runs in which a test failed, for each window.
// A window without runs gives NaN.
type FailureRates [len(failureWindows)]float64

func (h *History) runsPerWindow(now int64) (runs [len(failureWindows)]int) {
	for i, days := range failureWindows {
		runs[i] = h.runTimes.within(days, now)
	}
	return runs
}

func failureRates(failures times, runs [len(failureWindows)]int, now int64) (rates FailureRates) {
	for i, days := range failureWindows {
		rates[i] = math.NaN()
		if runs[i] > 0 {
			rates[i] = float64(failures.within(days, now)) / float64(runs[i])
		}
	}
	return rates
}
