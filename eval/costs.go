package eval

import (
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer/replay"
)

// BuildCost is what became of one build in a replay, and what that cost.
type BuildCost struct {
	// Seconds is its duration, as [Durations] gives it.
	Seconds float64
	// These are as in a [replay.Result].
	Skipped, Excused, Uncounted bool
	// RanLateAt is zero unless it was skipped, and then ran after all as the tip of the default branch.
	RanLateAt time.Time
	// Search is nil unless its run showed that its line had begun to fail.
	Search *Search
}

// Search is a bisection of the builds that were skipped before a failure.
type Search struct {
	// Culprit is the place in the project of the build that it blames.
	Culprit int
	// Builds counts its steps, which take Seconds in all. There are none if the build that failed was the only suspect.
	Builds  int
	Seconds float64
}

// Saved returns the seconds that the build saved, less those of the search that it started.
func (c BuildCost) Saved() float64 {
	if c.hasRun() {
		return -c.searchSeconds()
	}
	return c.Seconds
}

func (c BuildCost) hasRun() bool { return !c.Skipped || !c.RanLateAt.IsZero() }

func (c BuildCost) searchSeconds() float64 {
	if c.Search == nil {
		return 0
	}
	return c.Search.Seconds
}

// CostsOf returns the cost of each of a project's builds, given their [Durations].
// Searches are left out of a replay without guards, since the papers count none.
func CostsOf(project *datasets.Project, durations []float64, result replay.Result, withSearches bool) []BuildCost {
	costs := make([]BuildCost, len(project.Builds))
	for i := range costs {
		costs[i] = BuildCost{Seconds: durations[i], Skipped: result.Skipped[i], Excused: result.Excused[i]}
		costs[i].Uncounted = !result.Counts(i)
	}
	for _, late := range result.Late {
		costs[late.Build].RanLateAt = late.At
	}
	if withSearches {
		addSearches(project, costs)
	}
	return costs
}

// countedSeconds adds up the durations of the builds that count.
func countedSeconds(durations []float64, result replay.Result) (seconds float64) {
	for i, duration := range durations {
		if result.Counts(i) {
			seconds += duration
		}
	}
	return seconds
}

// addSearches starts one after each run that fails on a line whose last run passed.
// The suspects are that build, and those skipped since the last run that evidence did not excuse.
func addSearches(project *datasets.Project, costs []BuildCost) {
	carried := map[string][]int{}
	isFailing := map[string]bool{}
	for i, build := range project.Builds {
		line := build.Line()
		if !costs[i].hasRun() {
			if !costs[i].Excused {
				carried[line] = append(carried[line], i)
			}
			continue
		}
		if build.Failed && !isFailing[line] {
			costs[i].Search = bisect(project, costs, slices.Concat(carried[line], []int{i}))
		}
		isFailing[line] = build.Failed
		delete(carried, line)
	}
}

// bisect goes by the suspects' recorded outcomes. The last suspect is known to have failed.
// A dataset has no time for the failing tests alone, which are all that `cisave culprit` runs, so each step costs a
// whole build.
func bisect(project *datasets.Project, costs []BuildCost, suspects []int) *Search {
	search := &Search{}
	for len(suspects) > 1 {
		middle := (len(suspects) - 1) / 2
		search.Builds++
		search.Seconds += costs[suspects[middle]].Seconds
		if project.Builds[suspects[middle]].Failed {
			suspects = suspects[:middle+1]
		} else {
			suspects = suspects[middle+1:]
		}
	}
	search.Culprit = suspects[0]
	return search
}
