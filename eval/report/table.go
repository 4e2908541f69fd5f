package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Table is saved as NAME.csv. A page shows it too, unless it has no caption or no rows.
type Table struct {
	Name    string
	Caption string
	// Header is any row. Only the headings and kinds of its cells are used.
	Header []Cell
	Rows   [][]Cell
}

// NewTable returns a table that has a row for each item.
// If there are no items, row is called with the zero value, to learn the headings.
func NewTable[Item any](name, caption string, items []Item, row func(Item) []Cell) Table {
	table := Table{Name: name, Caption: caption}
	if len(items) == 0 {
		var zero Item
		table.Header = row(zero)
		return table
	}
	for _, item := range items {
		table.Rows = append(table.Rows, row(item))
	}
	table.Header = table.Rows[0]
	return table
}

// WriteCSV ends each row with the name of the run, so that the files of different runs cannot be taken for one's.
func (t Table) WriteCSV(w io.Writer, run string) error {
	// A csv.Writer keeps its first error, so it is enough to ask for that at the end.
	out := csv.NewWriter(w)
	var header []string
	for _, cell := range t.Header {
		header = append(header, cell.columnNames()...)
	}
	_ = out.Write(append(header, "run"))

	for _, row := range t.Rows {
		var record []string
		for _, cell := range row {
			record = append(record, cell.csvFields()...)
		}
		_ = out.Write(append(record, run))
	}
	out.Flush()
	return out.Error()
}

// MarshalJSON returns a list with an object for each row, whose keys are the names of the CSV's columns.
func (t Table) MarshalJSON() ([]byte, error) {
	objects := make([]map[string]any, len(t.Rows))
	for i, row := range t.Rows {
		objects[i] = jsonObject(row)
	}
	return json.Marshal(objects)
}

// jsonObject's values are strings and numbers.
func jsonObject(row []Cell) map[string]any {
	object := map[string]any{}
	for _, cell := range row {
		names := cell.columnNames()
		if cell.IsText() {
			object[names[0]] = cell.text
			continue
		}
		for i, number := range cell.numbers() {
			object[names[i]] = number
		}
	}
	return object
}

// WriteText writes the table for a terminal, without its intervals.
func (t Table) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	writeRow := func(cells []Cell, show func(Cell) string) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = show(cell)
		}
		fmt.Fprintln(out, strings.Join(texts, "\t"))
	}

	writeRow(t.Header, func(cell Cell) string { return strings.ToLower(cell.Heading) })
	for _, row := range t.Rows {
		writeRow(row, Cell.Value)
	}
	return out.Flush()
}
