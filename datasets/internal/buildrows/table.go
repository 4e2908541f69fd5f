// Package buildrows gathers the rows of any team's table into builds, and puts those in order.
// [Open] gives a [Table], whose rows fill [Drafts].
package buildrows

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// Table reads the fields of a file's rows. A bad cell stops the reader, whose Err then names it.
type Table struct {
	*table.Reader
	unit     layout.Unit
	columns  map[layout.Field]int
	verdicts map[string]Verdict
	starts   *table.DateColumn
}

// Open opens a CSV, gzipped CSV or Parquet file that may have some fields. It must have those that are required, and
// those that the user has mapped. A commit can stand in for the build, and a count of failures for the outcome.
func Open(path string, described layout.Layout, fields []layout.Field, required ...layout.Field) (*Table, error) {
	var expected []string
	for _, field := range fields {
		expected = append(expected, described.Name(field))
	}
	rows, err := parquetfile.OpenTable(path, expected...)
	if err != nil {
		return nil, err
	}

	t := &Table{Reader: rows, unit: described.Unit, columns: map[layout.Field]int{}, verdicts: verdicts(described)}
	for _, field := range fields {
		if described.Maps(field) {
			t.columns[field] = rows.Require(described.Name(field))
		} else {
			t.columns[field] = rows.Column(described.Name(field))
		}
	}
	// Beside an outcome, a column of that name may hold anything, such as the failures' messages.
	if !described.Maps(layout.Failures) && t.Has(layout.Outcome) {
		delete(t.columns, layout.Failures)
	}
	standIns := map[layout.Field]layout.Field{layout.Build: layout.Commit, layout.Outcome: layout.Failures}
	for _, field := range required {
		if !t.Has(standIns[field]) {
			rows.Require(described.Name(field))
		}
	}
	if err := rows.Err(); err != nil {
		rows.Close()
		return nil, fmt.Errorf("%w; --column FIELD=NAME maps a column of another name", err)
	}
	t.starts = rows.Dates(t.ColumnOf(layout.StartedAt), described.DateOrder)
	return t, nil
}

// ColumnOf returns the index of a field's column, or [table.Absent].
func (t *Table) ColumnOf(field layout.Field) int {
	if column, isKnown := t.columns[field]; isKnown {
		return column
	}
	return table.Absent
}

// Has reports whether the table has a column for a field.
func (t *Table) Has(field layout.Field) bool { return t.ColumnOf(field) != table.Absent }

// TextOf returns a field of the current row.
func (t *Table) TextOf(field layout.Field) string { return t.Text(t.ColumnOf(field)) }

// RejectField stops the reader with a message that quotes a field of the current row.
func (t *Table) RejectField(field layout.Field, problem string) { t.Reject(t.ColumnOf(field), problem) }

// Verdict returns the outcome of the current row, and its count of failures. The count stands in for an empty outcome.
func (t *Table) Verdict() (verdict Verdict, failures int) {
	count, isCounted := t.Integer(t.ColumnOf(layout.Failures))
	word := strings.ToLower(t.TextOf(layout.Outcome))
	verdict = t.verdicts[word]
	switch {
	case count < 0:
		t.RejectField(layout.Failures, "is no count of failures")
	case word == "" && count > 0:
		verdict = Failed
	case word == "" && isCounted:
		verdict = Passed
	case !t.Has(layout.Outcome):
		t.RejectField(layout.Failures, "is empty; every row needs a count of failures, or an outcome")
	case verdict == unknown:
		const problem = "is no outcome that cisave knows; say what it means with --passed, --failed or --skipped"
		t.RejectField(layout.Outcome, problem)
	}
	return verdict, int(count)
}

// SecondsOf returns a duration of the current row in seconds, or NaN.
func (t *Table) SecondsOf(field layout.Field) float64 {
	seconds := t.unit.ToSeconds(t.Number(t.ColumnOf(field)))
	if seconds < 0 || math.IsInf(seconds, 0) {
		t.RejectField(field, "is no duration; leave the cell empty if it is unknown")
	}
	return seconds
}

// Name is what a table calls a build: either a number, or text such as a UUID or a commit.
type Name struct {
	Number int64
	Text   string
}

// commitID matches a whole or an abbreviated one.
var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// BuildName returns the name that the current row gives its build.
func (t *Table) BuildName() Name {
	field := t.namingField()
	text := t.TextOf(field)
	if text == "" {
		t.RejectField(field, "is empty; every row needs a build")
	}
	if field == layout.Commit || !table.IsNumber(text) || isHashThatReadsAsNumber(text) {
		return Name{Text: text}
	}
	number, _ := t.Integer(t.ColumnOf(layout.Build))
	return Name{Number: number}
}

func (t *Table) namingField() layout.Field {
	if !t.Has(layout.Build) || t.ColumnOf(layout.Build) == t.ColumnOf(layout.Commit) {
		return layout.Commit
	}
	return layout.Build
}

// isHashThatReadsAsNumber recognises the likes of 1234e56, and a whole ID that happens to have only digits.
func isHashThatReadsAsNumber(text string) bool {
	const idLength = 40
	return strings.Trim(text, "0123456789e") == "" && (strings.Contains(text, "e") || len(text) >= idLength)
}

// labelledNumber matches a pull request as Jenkins and people write it.
var labelledNumber = regexp.MustCompile(`^(?i:PR|MR)?[-#! ]*(\d{1,18})$`)

// PullRequest returns the number of the current row's pull request, or zero for a push.
func (t *Table) PullRequest() int64 {
	text := t.TextOf(layout.PullRequest)
	if match := labelledNumber.FindStringSubmatch(text); match != nil && !table.IsNumber(text) {
		number, _ := strconv.ParseInt(match[1], 10, 64) // The pattern allows only what fits.
		return number
	}
	number, _ := t.Integer(t.ColumnOf(layout.PullRequest))
	return number
}
