package store

import (
	"iter"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// testResultRow is a datasets.TestResult. A build's rows are together, in the order in which its tests ran.
type testResultRow struct {
	Project       string   `parquet:"project,dict"`
	Build         int64    `parquet:"build"`
	Test          string   `parquet:"test,dict"`
	Seconds       *float64 `parquet:"seconds,optional"`
	Failed        bool     `parquet:"failed"`
	Flaky         bool     `parquet:"flaky"`
	FalsePositive bool     `parquet:"false_positive"`
}

func newTestResultRow(project string, build int64, result datasets.TestResult) testResultRow {
	return testResultRow{
		Project:       project,
		Build:         build,
		Test:          result.Test,
		Seconds:       nullIfNaN(result.Seconds),
		Failed:        result.Failed,
		Flaky:         result.Flaky,
		FalsePositive: result.FalsePositive,
	}
}

func (row testResultRow) toResult(shared *interner) datasets.TestResult {
	return datasets.TestResult{
		Test:          shared.text(row.Test),
		Seconds:       nanIfNull(row.Seconds),
		Failed:        row.Failed,
		Flaky:         row.Flaky,
		FalsePositive: row.FalsePositive,
	}
}

// resultsByBuild holds the test results of a project under the IDs of their builds.
type resultsByBuild map[int64][]datasets.TestResult

func (r resultsByBuild) rows(project string) iter.Seq[testResultRow] {
	return func(yield func(testResultRow) bool) {
		for _, build := range slices.Sorted(maps.Keys(r)) {
			for _, result := range r[build] {
				if !yield(newTestResultRow(project, build, result)) {
					return
				}
			}
		}
	}
}

func (d Dataset) testResultsFile(project string) string {
	return d.projectFile("tests", project)
}

func (d Dataset) readTestResults(project string) (resultsByBuild, error) {
	results := resultsByBuild{}
	shared := newInterner()
	err := readOptionalRows(d.testResultsFile(project), func(row testResultRow) {
		results[row.Build] = append(results[row.Build], row.toResult(shared))
	})
	return results, err
}

// joinTestResults sets the Tests of each of the project's builds.
func (d Dataset) joinTestResults(project *datasets.Project) error {
	results, err := d.readTestResults(project.Name)
	if err != nil {
		return err
	}
	for i := range project.Builds {
		build := &project.Builds[i]
		build.Tests = results[build.ID]
	}
	return nil
}

// addTestResults replaces the stored results of each of the project's builds that has any.
func (d Dataset) addTestResults(project *datasets.Project) error {
	results, err := d.readTestResults(project.Name)
	if err != nil {
		return err
	}
	for _, build := range project.Builds {
		if len(build.Tests) > 0 {
			results[build.ID] = build.Tests
		}
	}
	return writeRows(d.testResultsFile(project.Name), results.rows(project.Name))
}
