package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Details is the bulky part of a record, which most decisions need not read.
type Details struct {
	Tests         []reports.Test `json:"tests,omitempty"`
	BuildFailures []string       `json:"build_failures,omitempty"`
	// LeftOut holds the test files that the plan skipped, or would have.
	LeftOut []string `json:"left_out,omitempty"`
	// RanInPart holds the test files of which the plan left out some cases.
	RanInPart []string `json:"ran_in_part,omitempty"`
	// Changed holds the paths that had changed since the run before.
	Changed []string `json:"changed,omitempty"`
	// SkippedInside holds a digest for each test that a runner inside this wrapper reported as skipped, sorted.
	SkippedInside []string `json:"skipped_inside,omitempty"`

	// These are as in a [reports.Report], and sorted. Runs of format version 1 have none.
	Unfinished []string `json:"unfinished,omitempty"`
	MaySkip    []string `json:"may_skip,omitempty"`
	Helpers    []string `json:"helpers,omitempty"`
}

// FileSeconds adds up the tests' times by file. Tests without a file are under "".
// It leaves out passes that a runner replayed from its cache, and subtests, whose time is in that of their parent.
func (d Details) FileSeconds() map[string]float64 {
	seconds := map[string]float64{}
	for _, test := range d.Tests {
		_, name, _ := strings.Cut(test.ID, "::")
		if !test.Cached && !source.IsSubtest(test.File, name) {
			seconds[test.File] += test.Seconds
		}
	}
	return seconds
}

// TotalSeconds adds up the tests' times.
func (d Details) TotalSeconds() float64 {
	// Floating-point sums depend on their order, and a map has none.
	ascending := slices.Sorted(maps.Values(d.FileSeconds()))
	total := 0.0
	for _, seconds := range ascending {
		total += seconds
	}
	return total
}

// TestCounts returns, for each file, the most tests that any one of some runs reported in it.
// Tests without a file are under "".
func TestCounts(runs ...Details) map[string]int {
	most := map[string]int{}
	for _, details := range runs {
		counts := map[string]int{}
		for _, test := range details.Tests {
			counts[test.File]++
			most[test.File] = max(most[test.File], counts[test.File])
		}
	}
	return most
}

// SkippedTests identifies the tests that some runs reported as skipped.
func SkippedTests(runs ...Details) map[string]bool {
	skipped := map[string]bool{}
	for _, details := range runs {
		for _, digest := range details.SkippedInside {
			skipped[digest] = true
		}
		for _, test := range details.Tests {
			if test.Outcome() == reports.Skipped {
				skipped[test.ID] = true
			}
		}
	}
	return skipped
}
