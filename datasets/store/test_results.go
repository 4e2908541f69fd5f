package store

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// A build's rows are together, in the order in which its tests ran.
type testResultRow struct {
	Project       string   `parquet:"project,dict"`
	Build         int64    `parquet:"build"`
	Test          string   `parquet:"test,dict"`
	Seconds       *float64 `parquet:"seconds,optional"`
	Failed        bool     `parquet:"failed"`
	Flaky         bool     `parquet:"flaky"`
	FalsePositive bool     `parquet:"false_positive"`
}

func (d Dataset) readTestResults(project string) (map[int64][]datasets.TestResult, error) {
	byBuild := map[int64][]datasets.TestResult{}
	names := map[string]string{}
	err := readRows(d.projectFile("tests", project), func(row testResultRow) {
		if names[row.Test] == "" {
			names[row.Test] = row.Test
		}
		byBuild[row.Build] = append(byBuild[row.Build], datasets.TestResult{
			Test: names[row.Test], Seconds: orNaN(row.Seconds), Failed: row.Failed, Flaky: row.Flaky, FalsePositive: row.FalsePositive,
		})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return byBuild, nil
	}
	return byBuild, err
}

func (d Dataset) joinTestResults(project *datasets.Project) error {
	byBuild, err := d.readTestResults(project.Name)
	for i := range project.Builds {
		project.Builds[i].Tests = byBuild[project.Builds[i].ID]
	}
	return err
}

// addTestResults replaces the results of each build that has any.
func (d Dataset) addTestResults(project *datasets.Project) error {
	byBuild, err := d.readTestResults(project.Name)
	if err != nil {
		return err
	}
	for _, build := range project.Builds {
		if len(build.Tests) > 0 {
			byBuild[build.ID] = build.Tests
		}
	}
	return writeRows(d.projectFile("tests", project.Name), func(yield func(testResultRow) bool) {
		for _, build := range slices.Sorted(maps.Keys(byBuild)) {
			for _, r := range byBuild[build] {
				if !yield(testResultRow{project.Name, build, r.Test, nullable(r.Seconds), r.Failed, r.Flaky, r.FalsePositive}) {
					return
				}
			}
		}
	})
}
