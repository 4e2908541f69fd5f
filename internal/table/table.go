// Package table reads users' tables row by row, as people really save them.
// It is the one place that knows about separators, title rows and the ways to
// spell a column name, a number or a date.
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
	// Next returns a row, valid until the next call, and its position in the
	// file. It returns io.EOF after the last row.
	Next() (cells []string, position int, err error)
	Close() error
}

// NumberSource is a Source that holds some cells as numbers, and gives those as Unspelled.
type NumberSource interface {
	Source
	// Number returns such a cell of the current row.
	Number(column int) float64
	// Rows returns how many the file claims to have.
	Rows() int
}

// Unspelled saves turning a number into text, and back.
const Unspelled = "\x00number"

// Reader steps through a table in the manner of bufio.Scanner. The methods
// that read a cell keep the first error, which stops Scan and is returned by Err.
type Reader struct {
	path   string
	header []string
	source Source
	// numbers is the source again, or nil.
	numbers  NumberSource
	decimal  decimalMark
	cells    []string
	position int
	err      error
}

// Absent stands for a column that the table lacks. Its cells are all missing.
const Absent = -1

// NewReader reads the rows of source, whose numbers have a decimal point.
func NewReader(path string, header []string, source Source) *Reader {
	r := &Reader{path: path, source: source, decimal: decimalPoint}
	r.numbers, _ = source.(NumberSource)
	for _, name := range header {
		r.header = append(r.header, clean(name))
	}
	return r
}

// Path returns the file's name, for messages.
func (r *Reader) Path() string { return r.path }

// Header returns the column names. Unnamed columns have an empty one.
func (r *Reader) Header() []string { return r.header }

// Column finds a column by its exact name or else regardless of letter case
// and of how words are joined. It returns Absent if there is none, and fails
// the reader if there are two.
func (r *Reader) Column(name string) int {
	for _, key := range []func(string) string{clean, looseName} {
		found := Absent
		for i, candidate := range r.header {
			if key(candidate) != key(name) {
				continue
			}
			if found != Absent && r.err == nil {
				r.err = fmt.Errorf("%s: columns %d and %d are both called %s; rename or remove one", r.path, found+1, i+1, name)
			}
			found = i
		}
		if found != Absent {
			return found
		}
	}
	return Absent
}

// Require is Column for a column that must exist.
func (r *Reader) Require(name string) int {
	column := r.Column(name)
	if column == Absent && r.err == nil {
		r.err = fmt.Errorf("%s: no column is called %s (the header reads %.120q); add it, or check that this is the right file",
			r.path, name, strings.Join(r.header, ","))
	}
	return column
}

// Scan advances to the next row that is not blank.
func (r *Reader) Scan() bool {
	for r.err == nil {
		cells, position, err := r.source.Next()
		switch {
		case errors.Is(err, io.EOF):
			return false
		case err != nil:
			r.err = fmt.Errorf("%s: %w", r.path, err)
		case !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
		case len(cells) < len(r.header) || filled(cells[len(r.header):]) > 0:
			r.err = fmt.Errorf("%s, row %d: %d fields under a header of %d; the file may be cut short, or a value needs quotes",
				r.path, position, len(cells), len(r.header))
		default:
			r.cells = cells
			r.position = position
			return true
		}
	}
	return false
}

// Err returns the first problem met.
func (r *Reader) Err() error { return r.err }

// Close releases the file. Nothing was written, so there is no error to report.
func (r *Reader) Close() { _ = r.source.Close() }

// Reject fails the reader with a message about a cell of the current row.
func (r *Reader) Reject(column int, problem string) {
	if r.err == nil {
		r.err = r.cellError(column, problem)
	}
}

func (r *Reader) cellError(column int, problem string) error {
	return fmt.Errorf("%s, row %d, column %s: %.60q %s", r.path, r.position, r.header[column], r.cell(column), problem)
}

func (r *Reader) isUnspelled(column int) bool {
	return column != Absent && r.numbers != nil && r.cells[column] == Unspelled
}

func (r *Reader) cell(column int) string {
	if r.isUnspelled(column) {
		return strconv.FormatFloat(r.numbers.Number(column), 'g', -1, 64)
	}
	return r.cells[column]
}

// ExpectedRows returns a guess at the table's length, or zero.
func (r *Reader) ExpectedRows() int {
	if r.numbers == nil {
		return 0
	}
	return r.numbers.Rows()
}

// Text returns a cell without surrounding space. It is empty if the value is
// missing, which R writes as NA and SQL exports as NULL.
func (r *Reader) Text(column int) string {
	if column == Absent {
		return ""
	}
	text := clean(r.cell(column))
	if text == "NA" || text == "NULL" {
		return ""
	}
	// A copy, or keeping one cell would keep its whole line in memory.
	return strings.Clone(text)
}

// Bool returns a cell's truth value, and false for ok if it is missing.
func (r *Reader) Bool(column int) (value, ok bool) {
	switch strings.ToLower(r.Text(column)) {
	case "":
		return false, false
	case "true", "t", "yes":
		return true, true
	case "false", "f", "no":
		return false, true
	}
	number, err := parseNumber(r.Text(column), r.decimal)
	if err != nil || (number != 0 && number != 1) {
		r.Reject(column, "is not true, false, 1 or 0")
		return false, false
	}
	return number == 1, true
}

func clean(text string) string {
	return norm.NFC.String(strings.TrimSpace(text))
}

func looseName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(clean(name)), func(c rune) bool { return c == '_' || unicode.IsSpace(c) })
	return strings.Join(words, "_")
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// AsText keeps a spreadsheet from running text as a formula.
func AsText(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}
