package store

import (
	"cmp"
	"errors"
	"io/fs"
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

func (d Dataset) readFailedTests() (tests []FailedTest, err error) {
	err = readRows(d.file(failedTestsFile), func(row FailedTest) { tests = append(tests, row) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return tests, err
}

// AddFailedTests merges failed tests into the dataset. They have a file of
// their own so that importing the builds again does not lose them.
func (d Dataset) AddFailedTests(added []FailedTest) error {
	return d.locked(func() error {
		tests, err := d.readFailedTests()
		if err != nil {
			return err
		}
		tests = append(tests, added...)
		slices.SortFunc(tests, func(a, b FailedTest) int {
			return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Build, b.Build), cmp.Compare(a.Test, b.Test))
		})
		return writeRows(d.file(failedTestsFile), slices.Values(slices.Compact(tests)))
	})
}

func (d Dataset) joinFailedTests(projects []*datasets.Project) error {
	tests, err := d.readFailedTests()
	byName := map[string]*datasets.Project{}
	for _, project := range projects {
		byName[project.Name] = project
	}
	for _, test := range tests {
		if build := byName[test.Project].Build(test.Build); build != nil && build.Failed {
			build.AddFailedTests(test.Test)
		}
	}
	return err
}
