package features

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Machalica19 scores each test that may fail, from features of the change, of the test (its "target"), and of both.

// Several techniques use these two columns.
const (
	filesColumn       = "files"
	fileAuthorsColumn = "file_authors"
)

var (
	machalica19ChangeColumns = append([]column{
		{"file_changes_3d", fromAncestry(func(a *datasets.Ancestry) int { return a.FileChanges3 })},
		{"file_changes_14d", fromAncestry(func(a *datasets.Ancestry) int { return a.FileChanges14 })},
		{"file_changes_56d", fromAncestry(func(a *datasets.Ancestry) int { return a.FileChanges56 })},
		{filesColumn, func(s *summary) float64 { return float64(len(s.Files)) }},
		{"reaching_tests", func(s *summary) float64 { return float64(len(s.Reach)) }},
		{fileAuthorsColumn, fromAncestry(func(a *datasets.Ancestry) int { return a.FileAuthors })},
	}, extensionColumns()...)
	machalica19TargetColumns = []string{
		"failure_rate_7d", "failure_rate_14d", "failure_rate_28d", "failure_rate_56d", "test_project", "test_cases",
	}
	machalica19CrossColumns = []string{"distance", "common_tokens"}
)

// extensionColumns has a column for each family of files, which is 1 if any such file changed.
func extensionColumns() []column {
	var columns []column
	for _, family := range datasets.FileFamilies() {
		anyChanged := func(s *summary) float64 {
			return Bit(slices.ContainsFunc(family.Extensions, s.hasExtension))
		}
		columns = append(columns, column{name: "ext_" + family.Name, value: anyChanged})
	}
	return columns
}

// Machalica19Columns names the values in [Extracted.TestRow].
func Machalica19Columns() []string {
	return slices.Concat(names(machalica19ChangeColumns), machalica19TargetColumns, machalica19CrossColumns)
}

// failureWindows are the numbers of days over which failure rates are taken.
var failureWindows = [...]int{7, 14, 28, longestWindow}

const longestWindow = 56

// FailureRates is the share of runs in which a test failed, in the last 7, 14, 28 and 56 days.
// A window without runs gives NaN.
type FailureRates [len(failureWindows)]float64

// windowCounts holds a count for each of failureWindows.
type windowCounts [len(failureWindows)]int

func (t times) countPerWindow(now int64) (counts windowCounts) {
	for i, days := range failureWindows {
		counts[i] = t.countWithin(days, now)
	}
	return counts
}

func failureRates(failures, runs windowCounts) (rates FailureRates) {
	for i := range rates {
		rates[i] = math.NaN()
		if runs[i] > 0 {
			rates[i] = float64(failures[i]) / float64(runs[i])
		}
	}
	return rates
}

// Candidate is a test that Machalica19 scores.
type Candidate struct {
	Test *datasets.TestFile
	// Reach is the test's position in Change.Reach, or -1 if it does not reach the change.
	Reach int
	// FailedLately is false if every rate is zero or NaN.
	FailedLately bool
	Rates        FailureRates
}

// Candidates yields the tests that failed in the last 56 days, and then the others that reach the change,
// nearest first. The change must be known.
func (e *Extracted) Candidates(history *History, now time.Time) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		verdicts := &history.state.Verdicts
		runs := verdicts.Times.countPerWindow(now.Unix())
		yielded := make([]bool, len(e.Change.Reach))
		for _, failures := range verdicts.Failures {
			if failures.Times.countWithin(longestWindow, now.Unix()) == 0 {
				continue
			}
			rates := failureRates(failures.Times.countPerWindow(now.Unix()), runs)
			candidate := e.failedCandidate(failures.Test, rates)
			if candidate.Reach >= 0 {
				yielded[candidate.Reach] = true
			}
			if !yield(candidate) {
				return
			}
		}

		noFailures := failureRates(windowCounts{}, runs)
		for _, position := range nearestFirst(e.Change.Reach, yielded) {
			if !yield(Candidate{Test: e.Change.Reach[position].Test, Reach: position, Rates: noFailures}) {
				return
			}
		}
	}
}

func (e *Extracted) failedCandidate(test *datasets.TestFile, rates FailureRates) Candidate {
	position, reaches := findReach(e.Change.Reach, test.Path)
	if !reaches {
		return Candidate{Test: test, Reach: -1, FailedLately: true, Rates: rates}
	}
	// The change has the newer count of the file's cases.
	return Candidate{Test: e.Change.Reach[position].Test, Reach: position, FailedLately: true, Rates: rates}
}

// nearestFirst returns the positions that are not excluded, by rising distance. Ties keep their order.
func nearestFirst(reach []datasets.Reach, excluded []bool) []int {
	// There are few distinct distances, so a pass for each is quicker than sorting.
	positions := make([]int, 0, len(reach))
	for distance := math.MinInt; distance != math.MaxInt; {
		next := math.MaxInt
		for position, test := range reach {
			if test.Distance == distance && !excluded[position] {
				positions = append(positions, position)
			}
			if test.Distance > distance {
				next = min(next, test.Distance)
			}
		}
		distance = next
	}
	return positions
}

// TestRow returns a candidate's features, and reuses the memory of row for them. It is not safe for concurrent use.
func (e *Extracted) TestRow(row []float64, candidate Candidate) []float64 {
	distance := math.NaN()
	if candidate.Reach >= 0 {
		distance = float64(e.Change.Reach[candidate.Reach].Distance)
	}
	test := e.Change.paths().describe(candidate.Test.Path)
	row = append(row[:0], e.Row[:len(machalica19ChangeColumns)]...)
	row = append(row, candidate.Rates[:]...)
	return append(row, testProject(test), float64(candidate.Test.Cases), distance, float64(e.commonTokens(test)))
}

// testProject stands for the paper's project name, which is an area of one big repository.
// Here it is the test's top-level folder, hashed to a small number.
func testProject(test *pathFacts) float64 {
	const buckets = 251
	return float64(test.subsystemMark % buckets)
}

// commonTokens counts the distinct words that a test's path shares with the changed paths.
func (e *Extracted) commonTokens(test *pathFacts) int {
	if e.inChangedPaths == nil {
		files := e.Change.fileFacts()
		e.inChangedPaths = make([]bool, len(e.Change.paths().wordNumbers))
		for _, file := range files {
			for _, word := range file.words {
				e.inChangedPaths[word] = true
			}
		}
	}

	common := 0
	for _, word := range test.words {
		// A word that was numbered later is in no changed path.
		if word < len(e.inChangedPaths) && e.inChangedPaths[word] {
			common++
		}
	}
	return common
}
