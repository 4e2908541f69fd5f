// Package failedtests imports tables that name the failed tests of
// TravisTorrent builds, such as those of Ling, Agrawal and Menzies (TSE 2021).
package failedtests

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/parquetfile"
)

// Summary accounts for every row read.
type Summary struct {
	Rows int `json:"rows"`
	Kept int `json:"kept"`
	// A test that failed in a build that passed was retried or allowed to fail.
	OnPassedBuilds  int `json:"dropped_on_passed_builds"`
	OnUnknownBuilds int `json:"dropped_on_unknown_builds"`
	Unnamed         int `json:"dropped_without_name"`
}

// Read returns the tests that a table with the columns tr_build_id and test
// names for the project's failed builds, and counts its rows in summary.
func Read(path string, project *datasets.Project, summary *Summary) ([]store.FailedTest, error) {
	rows, err := parquetfile.OpenTable(path, "tr_build_id", "test")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	buildColumn := rows.Require("tr_build_id")
	testColumn := rows.Require("test")
	var tests []store.FailedTest
	for rows.Scan() {
		summary.Rows++
		id, hasID := rows.Integer(buildColumn)
		name := datasets.CleanTestName(rows.Text(testColumn))
		switch build := project.Build(id); {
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
