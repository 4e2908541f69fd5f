// Package failedtests imports tables that name the failed tests of TravisTorrent builds, such as those of Ling,
// Agrawal and Menzies (TSE 2021). Start with [Read].
package failedtests

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// These are the names of the columns.
const (
	buildHeader = "tr_build_id"
	testHeader  = "test"
)

// Summary accounts for every row read: Rows is the sum of the other counts.
type Summary struct {
	Rows int `json:"rows"`
	Kept int `json:"kept"`
	// OnPassedBuilds counts the tests that failed in a build that passed. They were retried, or allowed to fail.
	OnPassedBuilds  int `json:"dropped_on_passed_builds"`
	OnUnknownBuilds int `json:"dropped_on_unknown_builds"`
	Unnamed         int `json:"dropped_without_name"`
}

// Recognizes reports whether a file is a table of failed tests: one with a column tr_build_id, and without the column
// outcome that a table of all results has. It reports false for a file that it cannot open.
func Recognizes(path string) bool {
	rows, err := parquetfile.OpenTable(path, buildHeader, testHeader)
	if err != nil {
		return false
	}
	defer rows.Close()
	return rows.Column(buildHeader) != table.Absent && rows.Column("outcome") == table.Absent
}

// Read returns the tests that a table with the columns tr_build_id and test names for the project's failed builds.
// It adds the table's rows to summary.
func Read(path string, project *datasets.Project, summary *Summary) ([]store.FailedTest, error) {
	rows, err := parquetfile.OpenTable(path, buildHeader, testHeader)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	buildColumn := rows.Require(buildHeader)
	testColumn := rows.Require(testHeader)
	var tests []store.FailedTest
	for rows.Scan() {
		summary.Rows++
		id, hasID := rows.Integer(buildColumn)
		build := project.Build(id)
		name := datasets.CleanTestName(rows.Text(testColumn))
		switch {
		case !hasID:
			rows.Reject(buildColumn, "is empty; every row needs a build ID")
		case build == nil:
			summary.OnUnknownBuilds++
		case !build.Failed:
			summary.OnPassedBuilds++
		case name == "":
			summary.Unnamed++
		default:
			summary.Kept++
			tests = append(tests, store.FailedTest{Project: project.Name, Build: id, Test: name})
		}
	}
	return tests, rows.Err()
}
