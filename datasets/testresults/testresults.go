// Package testresults imports tables with a row for each run of a test.
//
// Start with [Importer]: call Read for each of a project's tables, and then Builds. A [layout.Layout] describes a table
// that has its own column names, or its own words for outcomes.
package testresults

import (
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/internal/buildrows"
	"github.com/cisave/cisave/datasets/layout"
)

// MaxNameBytes is the greatest length of a test's name.
const MaxNameBytes = 4096

// Fields lists what a table of results can hold.
var Fields = []layout.Field{
	layout.Build, layout.Test, layout.Outcome, layout.Failures, layout.Seconds, layout.StartedAt, layout.Commit,
	layout.Branch, layout.PullRequest, layout.FalsePositive,
}

// Importer gathers one project's results from any number of tables.
type Importer struct {
	Layout layout.Layout
	// Summary receives the counts, and must not be nil. The importers of several projects may share one.
	Summary *Summary

	builds buildrows.Drafts[positions]
	// Tests are numbered, so that each name is in memory only once however many rows repeat it.
	testNames   []string
	testNumbers map[string]int32
}

// positions maps the number of a test to its index in a build's Tests.
type positions map[int32]int32

// Read adds the rows of a CSV, gzipped CSV or Parquet file.
func (im *Importer) Read(path string) error {
	rows, err := buildrows.Open(path, im.Layout, Fields, layout.Build, layout.Test, layout.Outcome)
	if err != nil {
		return err
	}
	defer rows.Close()
	if im.testNumbers == nil {
		im.testNumbers = map[string]int32{}
	}

	for rows.Scan() {
		im.Summary.Rows++
		if result, ran := readResult(rows); ran {
			im.addResult(im.builds.Add(rows), result)
		} else {
			im.Summary.Skipped++
		}
	}
	_, err = im.builds.End(rows)
	return err
}

// readResult returns the current row's result, and false for ran if the test was skipped or cancelled.
func readResult(rows *buildrows.Table) (result datasets.TestResult, ran bool) {
	verdict, _ := rows.Verdict()
	if verdict == buildrows.Skipped || verdict == buildrows.Cancelled {
		return datasets.TestResult{}, false
	}
	result = datasets.TestResult{
		Test:    strings.ToValidUTF8(rows.TextOf(layout.Test), "\ufffd"),
		Seconds: rows.SecondsOf(layout.Seconds),
		Failed:  verdict != buildrows.Passed,
		Flaky:   verdict == buildrows.Flaky,
	}
	if result.Test == "" || len(result.Test) > MaxNameBytes {
		rows.RejectField(layout.Test, "is no test's name, which has from 1 to 4,096 bytes")
	}
	labelled, _ := rows.Bool(rows.ColumnOf(layout.FalsePositive))
	result.FalsePositive = labelled && result.Failed
	return result, true
}

// addResult adds a test to a build, or another attempt to a test that the build already has.
func (im *Importer) addResult(build *buildrows.Draft[positions], result datasets.TestResult) {
	number, known := im.testNumbers[result.Test]
	if !known {
		number = int32(len(im.testNames))
		im.testNames = append(im.testNames, result.Test)
		im.testNumbers[result.Test] = number
	}
	result.Test = im.testNames[number]

	if build.State == nil {
		build.State = positions{}
	}
	if position, repeated := build.State[number]; repeated {
		build.Tests[position] = build.Tests[position].With(result)
		im.Summary.Repeats++
		return
	}
	build.State[number] = int32(len(build.Tests))
	build.Tests = append(build.Tests, result)
}

// Builds returns the builds by rising ID, each with its tests in the order of the rows.
// existing is the project as the dataset has it, or nil. [buildrows.Drafts.Number] says where the IDs come from.
func (im *Importer) Builds(existing *datasets.Project) ([]datasets.Build, error) {
	im.builds.JoinsBuilds = true
	if err := im.builds.Number(existing); err != nil {
		return nil, err
	}
	builds := make([]datasets.Build, len(im.builds.All))
	for i, draft := range im.builds.All {
		builds[i] = draft.Build
		deriveOutcome(&builds[i])
	}
	return builds, nil
}

// deriveOutcome gives a build the outcome and the total duration of its tests.
func deriveOutcome(build *datasets.Build) {
	build.FromTests = true
	for _, result := range build.Tests {
		if result.Failed {
			build.Failed = true
			build.AddFailedTests(datasets.CleanTestName(result.Test))
		}
		if !math.IsNaN(result.Seconds) {
			build.Seconds += result.Seconds
		}
	}
	if build.Seconds == 0 {
		build.Seconds = math.NaN()
	}
}
