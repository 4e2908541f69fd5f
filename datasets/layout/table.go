package layout

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// Table reads the fields of a file's rows. A bad cell stops the reader, whose Err then names it.
type Table struct {
	*table.Reader
	layout   Layout
	columns  map[Field]int
	verdicts map[string]Verdict
	starts   *table.DateColumn
}

// Open opens a CSV, gzipped CSV or Parquet file that may have some fields. It must have those that are required, and
// those that the user has mapped. A commit can stand in for the build, and a count of failures for the outcome.
func Open(path string, layout Layout, fields []Field, required ...Field) (*Table, error) {
	var expected []string
	for _, field := range fields {
		expected = append(expected, layout.Name(field))
	}
	rows, err := parquetfile.OpenTable(path, expected...)
	if err != nil {
		return nil, err
	}

	t := &Table{Reader: rows, layout: layout, columns: map[Field]int{}, verdicts: layout.verdicts()}
	for _, field := range fields {
		if _, isMapped := layout.renamed[field]; isMapped {
			t.columns[field] = rows.Require(layout.Name(field))
		} else {
			t.columns[field] = rows.Column(layout.Name(field))
		}
	}
	// Beside an outcome, a column of that name may hold anything, such as the failures' messages.
	if _, isMapped := layout.renamed[Failures]; !isMapped && t.Has(Outcome) {
		delete(t.columns, Failures)
	}
	standIns := map[Field]Field{Build: Commit, Outcome: Failures}
	for _, field := range required {
		if !t.Has(standIns[field]) {
			rows.Require(layout.Name(field))
		}
	}
	if err := rows.Err(); err != nil {
		rows.Close()
		return nil, fmt.Errorf("%w; --column FIELD=NAME maps a column of another name", err)
	}
	t.starts = rows.Dates(t.ColumnOf(StartedAt), layout.DateOrder)
	return t, nil
}

// ColumnOf returns the index of a field's column, or [table.Absent].
func (t *Table) ColumnOf(field Field) int {
	if column, isKnown := t.columns[field]; isKnown {
		return column
	}
	return table.Absent
}

// Has reports whether the table has a column for a field.
func (t *Table) Has(field Field) bool { return t.ColumnOf(field) != table.Absent }

// TextOf returns a field of the current row.
func (t *Table) TextOf(field Field) string { return t.Text(t.ColumnOf(field)) }

// RejectField stops the reader with a message that quotes a field of the current row.
func (t *Table) RejectField(field Field, problem string) { t.Reject(t.ColumnOf(field), problem) }

// Verdict returns the outcome of the current row, and its count of failures. The count stands in for an empty outcome.
func (t *Table) Verdict() (verdict Verdict, failures int) {
	count, isCounted := t.Integer(t.ColumnOf(Failures))
	word := strings.ToLower(t.TextOf(Outcome))
	verdict = t.verdicts[word]
	switch {
	case count < 0:
		t.RejectField(Failures, "is no count of failures")
	case word == "" && count > 0:
		verdict = Failed
	case word == "" && isCounted:
		verdict = Passed
	case !t.Has(Outcome):
		t.RejectField(Failures, "is empty; every row needs a count of failures, or an outcome")
	case verdict == unknown:
		const problem = "is no outcome that cisave knows; say what it means with --passed, --failed or --skipped"
		t.RejectField(Outcome, problem)
	}
	return verdict, int(count)
}

// SecondsOf returns a duration of the current row in seconds, or NaN.
func (t *Table) SecondsOf(field Field) float64 {
	seconds := t.layout.Unit.toSeconds(t.Number(t.ColumnOf(field)))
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
	if field == Commit || !table.IsNumber(text) || isHashThatReadsAsNumber(text) {
		return Name{Text: text}
	}
	number, _ := t.Integer(t.ColumnOf(Build))
	return Name{Number: number}
}

func (t *Table) namingField() Field {
	if !t.Has(Build) || t.ColumnOf(Build) == t.ColumnOf(Commit) {
		return Commit
	}
	return Build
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
	text := t.TextOf(PullRequest)
	if match := labelledNumber.FindStringSubmatch(text); match != nil && !table.IsNumber(text) {
		number, _ := strconv.ParseInt(match[1], 10, 64) // The pattern allows only what fits.
		return number
	}
	number, _ := t.Integer(t.ColumnOf(PullRequest))
	return number
}
