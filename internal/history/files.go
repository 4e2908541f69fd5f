package history

import (
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/reports"
)

// Files is a run's details summed up by file. Every decision folds those of all
// earlier runs, so the store keeps them apart, in a form that is quick to read.
type Files struct {
	Results          []datasets.TestResult
	LeftOut, Changed []string
}

// Files keeps the files in the order in which they ran. One whose tests were all skipped did not run.
func (d Details) Files() Files {
	type tally struct{ endedFailing, everFailed, fresh bool }
	tallies, files := map[string]*tally{}, Files{Changed: d.Changed}
	for _, test := range d.Tests {
		if test.File == "" || test.Outcome() == reports.Skipped {
			continue
		}
		t := tallies[test.File]
		if t == nil {
			t, files.Results = &tally{}, append(files.Results, datasets.TestResult{Test: test.File})
			tallies[test.File] = t
		}
		t.endedFailing, t.everFailed, t.fresh = t.endedFailing || test.Outcome() == reports.Failed, t.everFailed || test.EverFailed(), t.fresh || !test.Cached
	}
	seconds := d.FileSeconds()
	for i := range files.Results {
		result := &files.Results[i]
		t := tallies[result.Test]
		// One test that passed on a retry does not excuse another that kept failing.
		if result.Failed, result.Flaky, result.Seconds = t.everFailed, t.everFailed && !t.endedFailing, seconds[result.Test]; !t.fresh {
			result.Seconds = math.NaN()
		}
	}
	for _, file := range d.LeftOut {
		if tallies[file] == nil {
			files.LeftOut = append(files.LeftOut, file)
		}
	}
	return files
}
