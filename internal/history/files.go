package history

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Files is a run's details summed up by file. Every decision reads those of all earlier runs,
// so stores keep them apart from the details, as [PackedFiles].
type Files struct {
	// Results has each test file that ran, in the order in which they ran.
	Results []datasets.TestResult
	// LeftOut holds the test files that the plan skipped, and that did not run.
	LeftOut []string
	// Changed holds the paths that had changed since the run before.
	Changed []string
}

// Paths returns the paths of Results, LeftOut and Changed, in that order.
func (f Files) Paths() []string {
	ran := make([]string, len(f.Results))
	for i, result := range f.Results {
		ran[i] = result.Test
	}
	return slices.Concat(ran, f.LeftOut, f.Changed)
}

// Files sums up the details. A file whose tests were all skipped did not run.
func (d Details) Files() Files {
	var ran []string
	tallies := map[string]*fileTally{}
	for _, test := range d.Tests {
		if test.File == "" || test.Outcome() == reports.Skipped {
			continue
		}
		tally := tallies[test.File]
		if tally == nil {
			tally = &fileTally{}
			tallies[test.File] = tally
			ran = append(ran, test.File)
		}
		tally.add(test)
	}

	files := Files{Changed: d.Changed}
	seconds := d.FileSeconds()
	// The time of some cases says nothing of how long their file takes.
	for _, file := range d.RanInPart {
		seconds[file] = math.NaN()
	}
	for _, file := range ran {
		files.Results = append(files.Results, tallies[file].result(file, seconds[file]))
	}
	for _, file := range d.LeftOut {
		if tallies[file] == nil {
			files.LeftOut = append(files.LeftOut, file)
		}
	}
	return files
}

// fileTally says what any test of one file did.
type fileTally struct {
	endedFailing bool
	everFailed   bool
	// uncached means that a test really ran, and was not replayed from the runner's cache.
	uncached bool
}

func (t *fileTally) add(test reports.Test) {
	t.endedFailing = t.endedFailing || test.Outcome() == reports.Failed
	t.everFailed = t.everFailed || test.EverFailed()
	t.uncached = t.uncached || !test.Cached
}

func (t *fileTally) result(file string, seconds float64) datasets.TestResult {
	if !t.uncached {
		seconds = math.NaN()
	}
	// One test that passed on a retry does not excuse another that kept failing.
	flaky := t.everFailed && !t.endedFailing
	return datasets.TestResult{Test: file, Seconds: seconds, Failed: t.everFailed, Flaky: flaky}
}
