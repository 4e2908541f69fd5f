// Package table reads users' tables row by row, as people really save them. It is the one place that knows about
// separators, title rows and the ways to spell a column name, a number or a date.
//
// Start with [OpenCSV], which returns a [Reader]. Package parquetfile gives the same Reader for a Parquet file.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Source yields the rows of one file as text.
type Source interface {
	// Next returns a row, which is valid until the next call, and the number by which messages refer to it.
	// It returns io.EOF after the last row.
	Next() (cells []string, position int, err error)
	Close() error
}

// NumberSource is a Source that already holds some cells as numbers. To save turning those into text and back, its
// rows have NumberPlaceholder in their place.
type NumberSource interface {
	Source
	// Number returns the value behind a NumberPlaceholder of the current row.
	Number(column int) float64
	// Rows returns the number of rows that the file claims to have.
	Rows() int
}

// NumberPlaceholder is the text of a cell whose value a NumberSource holds as a number.
const NumberPlaceholder = "\x00number"

// Absent is the index of a column that the table lacks. Every cell of that column reads as missing.
const Absent = -1

// Reader steps through a table in the manner of bufio.Scanner. The methods that find a column or read a cell return no
// error. They keep the first one, which stops Scan and is returned by Err.
type Reader struct {
	path   string
	header []string
	source Source
	// numbers is the same as source if that is a NumberSource, and otherwise nil.
	numbers NumberSource
	decimal decimalMark

	// cells and position belong to the current row.
	cells    []string
	position int

	err error
}

// NewReader returns a reader for the rows of source, whose numbers have a decimal point.
func NewReader(path string, header []string, source Source) *Reader {
	r := &Reader{path: path, source: source, decimal: decimalPoint}
	if numbers, ok := source.(NumberSource); ok {
		r.numbers = numbers
	}
	for _, name := range header {
		r.header = append(r.header, normalize(name))
	}
	return r
}

// Path returns the file's name, for messages.
func (r *Reader) Path() string { return r.path }

// Header returns the column names. An unnamed column has an empty one.
func (r *Reader) Header() []string { return r.header }

// Err returns the first problem that the reader met.
func (r *Reader) Err() error { return r.err }

// Close releases the file. Nothing was written, so there is no error to report.
func (r *Reader) Close() { _ = r.source.Close() }

// ExpectedRows returns a guess at the table's length, or zero if there is none.
func (r *Reader) ExpectedRows() int {
	if r.numbers == nil {
		return 0
	}
	return r.numbers.Rows()
}

// Column returns the index of the column with exactly this name or, failing that, with a name that differs only in
// letter case and in how its words are joined. It returns Absent if there is none, and fails the reader if there
// are two.
func (r *Reader) Column(name string) int {
	if column := r.findColumn(name, normalize); column != Absent {
		return column
	}
	return r.findColumn(name, looseName)
}

// findColumn compares names after passing them through canonical.
func (r *Reader) findColumn(name string, canonical func(string) string) int {
	wanted := canonical(name)
	found := Absent
	for column, candidate := range r.header {
		if canonical(candidate) != wanted {
			continue
		}
		if found != Absent {
			r.fail(fmt.Errorf("%s: columns %d and %d are both called %s; rename or remove one",
				r.path, found+1, column+1, name))
		}
		found = column
	}
	return found
}

// Require is like Column, but fails the reader if the column is absent.
func (r *Reader) Require(name string) int {
	column := r.Column(name)
	if column == Absent {
		const remedy = "add it, or check that this is the right file"
		header := strings.Join(r.header, ",")
		r.fail(fmt.Errorf("%s: no column is called %s (the header reads %.120q); %s", r.path, name, header, remedy))
	}
	return column
}

// Scan advances to the next row that is not blank. It returns false at the end of the table, and after an error.
func (r *Reader) Scan() bool {
	for r.err == nil {
		cells, position, err := r.source.Next()
		if errors.Is(err, io.EOF) {
			return false
		}
		if err != nil {
			r.fail(fmt.Errorf("%s: %w", r.path, err))
			return false
		}
		if !slices.ContainsFunc(cells, isFilled) {
			continue
		}

		width := len(r.header)
		if len(cells) < width || slices.ContainsFunc(cells[width:], isFilled) {
			const cause = "the file may be cut short, or a value needs quotes"
			r.fail(fmt.Errorf("%s, row %d: %d fields under a header of %d; %s",
				r.path, position, len(cells), width, cause))
			return false
		}
		r.cells = cells
		r.position = position
		return true
	}
	return false
}

// Reject fails the reader with a message that quotes a cell of the current row, and goes on with problem,
// such as "is not a date".
func (r *Reader) Reject(column int, problem string) {
	if r.err == nil {
		r.err = r.cellError(column, problem)
	}
}

// fail keeps err, unless the reader already has an error.
func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Reader) cellError(column int, problem string) error {
	return fmt.Errorf("%s, row %d, column %s: %.60q %s", r.path, r.position, r.header[column], r.cell(column), problem)
}

// holdsNumber reports whether the source has a cell of the current row as a number.
func (r *Reader) holdsNumber(column int) bool {
	return column != Absent && r.numbers != nil && r.cells[column] == NumberPlaceholder
}

// cell returns a cell of the current row as the file has it.
func (r *Reader) cell(column int) string {
	if r.holdsNumber(column) {
		return strconv.FormatFloat(r.numbers.Number(column), 'g', -1, 64)
	}
	return r.cells[column]
}

// Text returns a cell without surrounding space. It is empty if the value is missing, which R writes as NA and SQL
// exports as NULL.
func (r *Reader) Text(column int) string {
	if column == Absent {
		return ""
	}
	text := normalize(r.cell(column))
	if text == "NA" || text == "NULL" {
		return ""
	}
	// Without a copy, a caller that kept one cell would keep its whole line in memory.
	return strings.Clone(text)
}

// Bool returns a cell's truth value, and false for ok if it is missing.
func (r *Reader) Bool(column int) (value, ok bool) {
	text := r.Text(column)
	switch strings.ToLower(text) {
	case "":
		return false, false
	case "true", "t", "yes":
		return true, true
	case "false", "f", "no":
		return false, true
	}

	number, err := parseNumber(text, r.decimal)
	if err != nil || (number != 0 && number != 1) {
		r.Reject(column, "is not true, false, 1 or 0")
		return false, false
	}
	return number == 1, true
}

// normalize trims text, and gives an accented letter one spelling whichever system wrote it.
func normalize(text string) string {
	return norm.NFC.String(strings.TrimSpace(text))
}

// looseName gives "Job ID" and "job_id" the same spelling.
func looseName(name string) string {
	partsWords := func(c rune) bool { return c == '_' || unicode.IsSpace(c) }
	words := strings.FieldsFunc(strings.ToLower(normalize(name)), partsWords)
	return strings.Join(words, "_")
}

func isFilled(cell string) bool {
	return strings.TrimSpace(cell) != ""
}
