package testresults

import (
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/table"
)

// MaxNameBytes is the greatest length of a test's name.
const MaxNameBytes = 4096

// rowReader reads the fields of a table's current row. A bad cell fails the table's reader.
type rowReader struct {
	rows     *table.Reader
	columns  map[Field]int
	verdicts map[string]verdict
	unit     Unit
}

func newRowReader(rows *table.Reader, layout Layout) rowReader {
	return rowReader{
		rows:     rows,
		columns:  layout.findColumns(rows),
		verdicts: layout.verdicts(),
		unit:     layout.Unit,
	}
}

func (r rowReader) text(field Field) string {
	return r.rows.Text(r.columns[field])
}

func (r rowReader) reject(field Field, problem string) {
	r.rows.Reject(r.columns[field], problem)
}

// result returns the row's result, and false for ran if the test was skipped.
func (r rowReader) result() (result datasets.TestResult, ran bool) {
	outcome := r.verdicts[strings.ToLower(r.text(Outcome))]
	if outcome == skipped {
		return datasets.TestResult{}, false
	}
	if outcome == unknown {
		r.reject(Outcome, "is no outcome that cisave knows; say what it means with --passed, --failed or --skipped")
	}

	duration := r.rows.Number(r.columns[Seconds])
	result = datasets.TestResult{
		Test:    strings.ToValidUTF8(r.text(Test), "\ufffd"),
		Seconds: r.unit.toSeconds(duration),
		Failed:  outcome != passed,
		Flaky:   outcome == flaky,
	}
	if result.Test == "" || len(result.Test) > MaxNameBytes {
		r.reject(Test, "is no test's name, which has from 1 to 4,096 bytes")
	}
	if result.Seconds < 0 || math.IsInf(result.Seconds, 0) {
		r.reject(Seconds, "is no duration; leave the cell empty if it is unknown")
	}

	labelled, _ := r.rows.Bool(r.columns[FalsePositive])
	result.FalsePositive = labelled && result.Failed
	return result, true
}

// buildName returns the name that the row gives its build.
func (r rowReader) buildName() buildName {
	text := r.text(Build)
	if text == "" {
		r.reject(Build, "is empty; every row needs a build")
		return buildName{}
	}
	if !table.IsNumber(text) || isShortHash(text) {
		return buildName{text: text}
	}
	number, _ := r.rows.Integer(r.columns[Build])
	return buildName{number: number}
}

// isShortHash recognises the likes of 1234e56, an abbreviated commit ID that also reads as a number.
func isShortHash(text string) bool {
	return strings.Contains(text, "e") && strings.Trim(text, "0123456789e") == ""
}

// describeBuild fills in what the row says about its build.
func (r rowReader) describeBuild(build *datasets.Build) {
	setOnce(r, Commit, &build.Commit, r.text(Commit))
	setOnce(r, Branch, &build.Branch, r.text(Branch))
	number, _ := r.rows.Integer(r.columns[PullRequest])
	setOnce(r, PullRequest, &build.PullRequest, number)
}

// setOnce stores the value that a row gives for a fact of its build. It rejects the row if an earlier one gave another
// value. The zero value stands for a missing cell.
func setOnce[T comparable](r rowReader, field Field, stored *T, given T) {
	var missing T
	if *stored == missing {
		*stored = given
	} else if given != missing && given != *stored {
		r.reject(field, "differs from an earlier row of the same build; give each build a name of its own")
	}
}
