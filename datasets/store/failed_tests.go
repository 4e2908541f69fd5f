package store

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
)

const failedTestsFile = "failed_tests.parquet"

// FailedTest names one test that failed in a build.
type FailedTest struct {
	Project string `parquet:"project,dict"`
	Build   int64  `parquet:"build"`
	Test    string `parquet:"test,dict"`
}

func compareFailedTests(a, b FailedTest) int {
	return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Build, b.Build), cmp.Compare(a.Test, b.Test))
}

func (d Dataset) readFailedTests() ([]FailedTest, error) {
	var tests []FailedTest
	err := readOptionalRows(d.file(failedTestsFile), func(row FailedTest) { tests = append(tests, row) })
	return tests, err
}

// AddFailedTests merges failed tests into the dataset. They have a file of their own, so that importing the builds
// again does not lose them.
func (d Dataset) AddFailedTests(added []FailedTest) error {
	return d.withLock(func() error { return d.addFailedTestsLocked(added) })
}

func (d Dataset) addFailedTestsLocked(added []FailedTest) error {
	tests, err := d.readFailedTests()
	if err != nil {
		return err
	}
	tests = append(tests, added...)
	slices.SortFunc(tests, compareFailedTests)
	tests = slices.Compact(tests)
	return writeRows(d.file(failedTestsFile), slices.Values(tests))
}

// joinFailedTests adds the stored names to those of the projects' builds that failed.
func (d Dataset) joinFailedTests(projects []*datasets.Project) error {
	tests, err := d.readFailedTests()
	if err != nil {
		return err
	}

	byName := projectsByName(projects)
	for _, test := range tests {
		build := byName[test.Project].Build(test.Build)
		if build != nil && build.Failed {
			build.AddFailedTests(test.Test)
		}
	}
	return nil
}
