package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/table"
)

// Cell is a value under its column's heading. Files get numbers in full, and people get them rounded.
type Cell struct {
	Heading string
	text    string
	// format is nil for text. numbers holds the value, and then the ends of any interval.
	format  Format
	numbers []eval.Figure
}

// Format writes a number for people. It is not asked about NaN.
type Format func(float64) string

// The formats.
var (
	Count   Format = func(x float64) string { return message.NewPrinter(language.English).Sprintf("%d", int64(x)) }
	Share   Format = func(x float64) string { return eval.Figure(x).Percent() }
	Decimal Format = func(x float64) string { return fmt.Sprintf("%.3f", x) }
	Small   Format = func(x float64) string { return fmt.Sprintf("%.4f", x) }
	Signed  Format = func(x float64) string { return fmt.Sprintf("%+.2f", x) }
	// Points is for a difference of shares.
	Points Format = func(x float64) string {
		if x == 0 {
			return "0"
		} else if math.Abs(x) < 0.001 {
			return fmt.Sprintf("%+.1g", 100*x)
		}
		return fmt.Sprintf("%+.1f", 100*x)
	}
	// Significant keeps three digits.
	Significant Format = func(x float64) string {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	PValue Format = func(x float64) string {
		if x < 0.001 {
			return "<0.001"
		}
		return Decimal(x)
	}
)

// Of returns the number, or a dash if it is undefined.
func (f Format) Of(x eval.Figure) string {
	if math.IsNaN(float64(x)) {
		return "-"
	}
	return f(float64(x))
}

// Text returns a cell that stays text wherever it is shown.
func Text(heading, text string) Cell { return Cell{Heading: heading, text: text} }

// Number returns a cell of one number.
func Number[N ~int | ~float64](heading string, format Format, value N) Cell {
	return Cell{Heading: heading, format: format, numbers: []eval.Figure{eval.Figure(value)}}
}

// Interval returns a cell that takes three columns in a file.
func Interval(heading string, format Format, e eval.Estimate) Cell {
	return Cell{Heading: heading, format: format, numbers: []eval.Figure{e.Value, e.Interval[0], e.Interval[1]}}
}

// IsText reports whether the cell is.
func (c Cell) IsText() bool { return c.format == nil }

// Value returns the text or the number, for people.
func (c Cell) Value() string {
	if c.IsText() {
		return c.text
	}
	return c.format.Of(c.numbers[0])
}

// Range returns the interval for people, or nothing.
func (c Cell) Range() string {
	if len(c.numbers) < 3 || math.IsNaN(float64(c.numbers[1])) {
		return ""
	}
	return c.format.Of(c.numbers[1]) + " to " + c.format.Of(c.numbers[2])
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

func (c Cell) keys() []string {
	key := strings.Trim(notInKey.ReplaceAllString(strings.ToLower(c.Heading), "_"), "_")
	return []string{key, key + "_low", key + "_high"}[:max(1, len(c.numbers))]
}

// Table is written to NAME.csv, and shown in the report unless it has no caption.
type Table struct {
	Name, Caption string
	Header        []Cell
	Rows          [][]Cell
}

// NewTable has a row for each item. Without any, cells is asked about a zero one, for the headings.
func NewTable[Item any](name, caption string, items []Item, cells func(Item) []Cell) Table {
	t := Table{Name: name, Caption: caption, Header: cells(append(items[:len(items):len(items)], *new(Item))[0])}
	for _, item := range items {
		t.Rows = append(t.Rows, cells(item))
	}
	return t
}

// WriteCSV ends each row with the name of the run, so that files of different runs cannot pass for one's.
func (t Table) WriteCSV(w io.Writer, run string) error {
	out := csv.NewWriter(w)
	record := []string{}
	for _, cell := range t.Header {
		record = append(record, cell.keys()...)
	}
	_ = out.Write(append(record, "run")) // Errors persist until out.Error.
	for _, row := range t.Rows {
		record = record[:0]
		for _, cell := range row {
			if cell.IsText() {
				record = append(record, table.AsText(cell.text))
			}
			for _, number := range cell.numbers {
				record = append(record, strings.TrimSuffix(strconv.FormatFloat(float64(number), 'g', -1, 64), "NaN"))
			}
		}
		_ = out.Write(append(record, run))
	}
	out.Flush()
	return out.Error()
}

// MarshalJSON gives an object for each row, with the CSV's columns as keys.
func (t Table) MarshalJSON() ([]byte, error) {
	objects := make([]map[string]json.RawMessage, len(t.Rows))
	for r, row := range t.Rows {
		objects[r] = map[string]json.RawMessage{}
		for _, cell := range row {
			for k, key := range cell.keys() {
				var err error
				if cell.IsText() {
					objects[r][key], err = json.Marshal(cell.text)
				} else {
					objects[r][key], err = json.Marshal(cell.numbers[k])
				}
				if err != nil {
					return nil, err
				}
			}
		}
	}
	return json.Marshal(objects)
}

// WriteText writes the table for a terminal, without intervals.
func (t Table) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells []Cell, show func(Cell) string) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = show(cell)
		}
		fmt.Fprintln(out, strings.Join(texts, "\t"))
	}
	line(t.Header, func(c Cell) string { return strings.ToLower(c.Heading) })
	for _, row := range t.Rows {
		line(row, Cell.Value)
	}
	return out.Flush()
}
