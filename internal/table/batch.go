package table

import "io"

// TakeRows moves up to count rows into a reader of their own, which another goroutine may read.
// It also returns the number of those rows, which is zero at the end of the table and after an error.
func (r *Reader) TakeRows(count int) (*Reader, int) {
	width := len(r.header)
	taken := &takenRows{width: width, cells: make([]string, 0, count*width)}
	for len(taken.positions) < count && r.Scan() {
		for column := range width {
			taken.cells = append(taken.cells, r.cell(column))
		}
		taken.positions = append(taken.positions, r.position)
	}
	return &Reader{path: r.path, header: r.header, source: taken, decimal: r.decimal}, len(taken.positions)
}

// takenRows is a Source in memory.
type takenRows struct {
	width int
	// cells holds one row after another.
	cells     []string
	positions []int
}

// Next implements Source.
func (t *takenRows) Next() ([]string, int, error) {
	if len(t.positions) == 0 {
		return nil, 0, io.EOF
	}
	row := t.cells[:t.width]
	position := t.positions[0]
	t.cells = t.cells[t.width:]
	t.positions = t.positions[1:]
	return row, position, nil
}

// Close implements Source.
func (t *takenRows) Close() error { return nil }
