// Package failedtests imports tables that name the failed tests of
// TravisTorrent builds, such as those of Ling, Agrawal and Menzies (TSE 2021).
package failedtests

import (
	"fmt"
	"path/filepath"
	"strings"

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

// ProjectOf returns the project that a file is named after: owner+name.csv.gz is owner/name.
func ProjectOf(path string) string {
	name := filepath.Base(path)
	for _, extension := range []string{".gz", ".csv", ".tsv", ".parquet"} {
		if strings.EqualFold(filepath.Ext(name), extension) {
			name = name[:len(name)-len(extension)]
		}
	}
	return strings.ReplaceAll(name, "+", "/")
}

// Read returns the tests that a table with the columns tr_build_id and test
// names for the project's failed builds, and counts its rows in summary.
func Read(path string, project *datasets.Project, summary *Summary) ([]store.FailedTest, error) {
	rows, err := parquetfile.OpenTable(path, "tr_build_id", "test")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	buildColumn, testColumn := rows.Require("tr_build_id"), rows.Require("test")
	if rows.Err() == nil && rows.Column("outcome") >= 0 {
		return nil, fmt.Errorf("%s has an outcome column, but every row is taken as a failure; keep the failed rows and drop the column", path)
	}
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
