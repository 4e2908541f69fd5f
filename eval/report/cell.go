package report

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/table"
)

// Cell is a value in a table, together with its column's heading. Make one with [Text], [Number] or [Interval].
// A page shows a number in the cell's format, and a file has it in full.
type Cell struct {
	Heading string

	text string
	// format is nil in a cell of text.
	format Format
	// estimate has an interval only if hasInterval is set.
	estimate    eval.Estimate
	hasInterval bool
}

// Text returns a cell that stays text wherever it is shown, even in a spreadsheet.
func Text(heading, text string) Cell { return Cell{Heading: heading, text: text} }

// Number returns a cell of one number.
func Number[N ~int | ~float64](heading string, format Format, value N) Cell {
	return Cell{Heading: heading, format: format, estimate: eval.Estimate{Value: eval.Number(value)}}
}

// Interval returns a cell of a number and its interval, which take three columns in a file.
func Interval(heading string, format Format, estimate eval.Estimate) Cell {
	return Cell{Heading: heading, format: format, estimate: estimate, hasInterval: true}
}

// IsText reports whether the cell holds text, and not a number.
func (c Cell) IsText() bool { return c.format == nil }

// Value returns the text, or the number in its format.
func (c Cell) Value() string {
	if c.IsText() {
		return c.text
	}
	return Display(c.format, c.estimate.Value)
}

// Range returns the interval in the cell's format, or "" if there is none.
func (c Cell) Range() string {
	interval := c.estimate.Interval
	if !c.hasInterval || !interval.Defined() {
		return ""
	}
	return Display(c.format, interval.Low()) + " to " + Display(c.format, interval.High())
}

var notInColumnName = regexp.MustCompile(`[^a-z0-9]+`)

// columnNames returns the names of the cell's columns in a file. They are made from its heading.
func (c Cell) columnNames() []string {
	name := notInColumnName.ReplaceAllString(strings.ToLower(c.Heading), "_")
	name = strings.Trim(name, "_")
	if c.hasInterval {
		return []string{name, name + "_low", name + "_high"}
	}
	return []string{name}
}

// numbers returns a value for each of columnNames. It is only for a cell that is not text.
func (c Cell) numbers() []eval.Number {
	if c.hasInterval {
		return []eval.Number{c.estimate.Value, c.estimate.Interval.Low(), c.estimate.Interval.High()}
	}
	return []eval.Number{c.estimate.Value}
}

// csvFields returns a field for each of columnNames. That of an undefined number is empty.
func (c Cell) csvFields() []string {
	if c.IsText() {
		return []string{table.EscapeFormula(c.text)}
	}
	numbers := c.numbers()
	fields := make([]string, len(numbers))
	for i, number := range numbers {
		if number.Defined() {
			fields[i] = strconv.FormatFloat(float64(number), 'g', -1, 64)
		}
	}
	return fields
}
