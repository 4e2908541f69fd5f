package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/internal/table"
)

// ListSeparator joins the items of a list column into one cell, as TravisTorrent's CSV files do.
const ListSeparator = "#"

// rowsPerRead is how many rows are decoded at once.
const rowsPerRead = 256

// OpenTable opens a user's table: as Parquet if its name ends in .parquet or .pq, and otherwise as CSV.
// The expected column names are passed on to [table.OpenCSV].
func OpenTable(path string, expected ...string) (*table.Reader, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if extension != ".parquet" && extension != ".pq" {
		return table.OpenCSV(path, expected...)
	}

	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	source := &tableSource{file: file}
	if err := Guard(source.start); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table.NewReader(path, source.header(), source), nil
}

// tableSource is a [table.NumberSource] that gives each value the text that it would have in a CSV file.
type tableSource struct {
	file    *File
	columns []column
	rows    parquet.Rows
	// pending is the part of buffer that has been decoded, but not yet returned by Next.
	buffer, pending []parquet.Row

	// These describe the current row.
	cells    []string
	numbers  []float64
	position int
}

// column is one leaf of the file's schema.
type column struct {
	name   string
	format formatter
	// holdsFloat means that a cell is a single floating-point number, which is passed on without becoming text.
	holdsFloat bool
}

func newColumn(path []string, leaf parquet.LeafColumn) column {
	valueType := leaf.Node.Type()
	if leaf.MaxRepetitionLevel > 0 {
		// The leaf of a list has a path such as parents.list.element, of which the user knows only the start.
		return column{name: path[0], format: formatterFor(valueType)}
	}
	return column{
		name:       strings.Join(path, "."),
		format:     formatterFor(valueType),
		holdsFloat: valueType.Kind() == parquet.Float || valueType.Kind() == parquet.Double,
	}
}

// start reads the schema and prepares for the first row. It has an error result only to suit Guard.
func (s *tableSource) start() error {
	schema := s.file.Schema()
	for _, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		s.columns = append(s.columns, newColumn(path, leaf))
	}
	s.rows = parquet.MultiRowGroup(s.file.RowGroups()...).Rows()
	s.buffer = make([]parquet.Row, rowsPerRead)
	s.cells = make([]string, len(s.columns))
	s.numbers = make([]float64, len(s.columns))
	return nil
}

func (s *tableSource) header() []string {
	names := make([]string, len(s.columns))
	for i, column := range s.columns {
		names[i] = column.name
	}
	return names
}

// Next implements table.Source. The first row has position 1.
func (s *tableSource) Next() ([]string, int, error) {
	err := Guard(s.readRow)
	s.position++
	return s.cells, s.position, err
}

// readRow fills cells and numbers from the next row, or returns io.EOF.
func (s *tableSource) readRow() error {
	if len(s.pending) == 0 {
		count, err := s.rows.ReadRows(s.buffer)
		// The last rows may come together with io.EOF, which the next read then returns again.
		gotLastRows := count > 0 && errors.Is(err, io.EOF)
		if err != nil && !gotLastRows {
			return err
		}
		s.pending = s.buffer[:count]
	}

	clear(s.cells)
	for _, value := range s.pending[0] {
		if value.IsNull() {
			continue
		}
		i := value.Column()
		continuesList := value.RepetitionLevel() > 0
		switch {
		case continuesList:
			s.cells[i] += ListSeparator + s.columns[i].format(value)
		case s.columns[i].holdsFloat:
			s.cells[i] = table.NumberPlaceholder
			s.numbers[i] = floatOf(value)
		default:
			s.cells[i] = s.columns[i].format(value)
		}
	}
	s.pending = s.pending[1:]
	return nil
}

// Number implements table.NumberSource.
func (s *tableSource) Number(column int) float64 { return s.numbers[column] }

// Rows implements table.NumberSource. Callers allocate by it, so it is bounded by the file's size: otherwise a damaged
// count could exhaust the memory.
func (s *tableSource) Rows() int {
	limit := s.file.Size() / int64(len(s.columns)+1)
	return int(max(0, min(s.file.NumRows(), limit)))
}

// Close implements table.Source.
func (s *tableSource) Close() error { return s.file.Close() }
