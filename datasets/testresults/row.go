package testresults

import (
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/table"
)

// MaxNameBytes bounds a test's name.
const MaxNameBytes = 4096

// rowReader reads the current row. A bad cell fails the table's reader.
type rowReader struct {
	*table.Reader
	columns  map[Field]int
	verdicts map[string]verdict
	unit     Unit
}

// result reports false for a test that was skipped.
func (r rowReader) result() (result datasets.TestResult, ran bool) {
	outcome := r.verdicts[strings.ToLower(r.Text(r.columns[Outcome]))]
	if outcome == skipped {
		return result, false
	}
	if outcome == unknown {
		r.Reject(r.columns[Outcome], "is no outcome that cisave knows; say what it means with --passed, --failed or --skipped")
	}
	result = datasets.TestResult{
		Test: strings.ToValidUTF8(r.Text(r.columns[Test]), "\ufffd"), Seconds: r.unit.seconds(r.Number(r.columns[Seconds])),
		Failed: outcome != passed, Flaky: outcome == flaky,
	}
	if result.Test == "" || len(result.Test) > MaxNameBytes {
		r.Reject(r.columns[Test], "is no test's name, which has from 1 to 4,096 bytes")
	}
	if result.Seconds < 0 || math.IsInf(result.Seconds, 0) {
		r.Reject(r.columns[Seconds], "is no duration; leave the cell empty if it is unknown")
	}
	labelled, _ := r.Bool(r.columns[FalsePositive])
	result.FalsePositive = labelled && result.Failed
	return result, true
}

func (r rowReader) buildName() buildName {
	column := r.columns[Build]
	switch text := r.Text(column); {
	case text == "":
		r.Reject(column, "is empty; every row needs a build")
	case !table.IsNumber(text) || isHash(text):
		return buildName{text: text}
	}
	number, _ := r.Integer(column)
	return buildName{number: number}
}

// isHash recognises the likes of 1234e56, an abbreviated commit that also reads as a number.
func isHash(text string) bool {
	return strings.Contains(text, "e") && strings.Trim(text, "0123456789e") == ""
}

// describe fills in what the row says of its build.
func (r rowReader) describe(build *datasets.Build) {
	agree(r, Commit, &build.Commit, r.Text(r.columns[Commit]))
	agree(r, Branch, &build.Branch, r.Text(r.columns[Branch]))
	number, _ := r.Integer(r.columns[PullRequest])
	agree(r, PullRequest, &build.PullRequest, number)
}

func agree[T comparable](r rowReader, field Field, known *T, given T) {
	var missing T
	if *known == missing {
		*known = given
	} else if given != missing && given != *known {
		r.Reject(r.columns[field], "differs from an earlier row of the same build; give each build a name of its own")
	}
}
