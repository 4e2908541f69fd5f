package history

import (
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/runner/reports"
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
	tallies := map[string]*tally{}
	files := Files{Changed: d.Changed}
	for _, test := range d.Tests {
		if test.File == "" || test.Outcome() == reports.Skipped {
			continue
		}
		t := tallies[test.File]
		if t == nil {
			t = &tally{}
			files.Results = append(files.Results, datasets.TestResult{Test: test.File})
			tallies[test.File] = t
		}
		t.endedFailing = t.endedFailing || test.Outcome() == reports.Failed
		t.everFailed = t.everFailed || test.EverFailed()
		t.fresh = t.fresh || !test.Cached
	}
	seconds := d.FileSeconds()
	for i := range files.Results {
		result := &files.Results[i]
		t := tallies[result.Test]
		// One test that passed on a retry does not excuse another that kept failing.
		result.Failed = t.everFailed
		result.Flaky = t.everFailed && !t.endedFailing
		result.Seconds = seconds[result.Test]
		if !t.fresh {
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
