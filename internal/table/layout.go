package table

import (
	"bytes"
	"slices"
)

// separators lists those that are tried. Where two fit a file equally well, the earlier one wins.
const separators = ",;\t|"

// maxNameBytes saves comparing long cells, such as logs, with the expected column names.
const maxNameBytes = 1 << 10

// layout is one way to read the sample at the start of a text file.
type layout struct {
	dialect
	rows [][]string
	// headerRow is an index of rows.
	headerRow int
	// expectedNames counts the header's cells that hold a name that the caller expects.
	expectedNames int
	// width counts the header's cells that are not blank.
	width int
}

// findLayout reads the sample with each separator, and returns the reading with the most convincing header.
func findLayout(sample []byte, expected []string) layout {
	isExpected := make(map[string]bool, len(expected))
	for _, name := range expected {
		isExpected[looseName(name)] = true
	}
	bareCR := bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample, '\r') >= 0

	var best layout
	for i, separator := range separators {
		candidate := readSample(sample, dialect{separator: separator, bareCR: bareCR})
		candidate.findHeaderByNames(isExpected)
		if candidate.expectedNames == 0 {
			candidate.findHeaderByShape()
		}
		if i == 0 || candidate.beats(best) {
			best = candidate
		}
	}
	return best
}

// readSample returns a layout with the rows that come before the sample's end, or before its first error.
func readSample(sample []byte, dialect dialect) layout {
	l := layout{dialect: dialect}
	source := newCSVSource(bytes.NewReader(sample), dialect)
	for len(l.rows) < sampleRows {
		cells, _, err := source.Next()
		if err != nil {
			break
		}
		l.rows = append(l.rows, slices.Clone(cells))
	}
	return l
}

// findHeaderByNames picks the first row with the most expected names, if any row has one.
func (l *layout) findHeaderByNames(isExpected map[string]bool) {
	for i, row := range l.rows {
		names := 0
		for _, cell := range row {
			if len(cell) < maxNameBytes && isExpected[looseName(cell)] {
				names++
			}
		}
		if names > l.expectedNames {
			l.headerRow = i
			l.expectedNames = names
			l.width = countFilled(row)
		}
	}
}

// findHeaderByShape picks the first row that is as full as the rows below it, which a title is not.
func (l *layout) findHeaderByShape() {
	for i, row := range l.rows {
		width := countFilled(row)
		if width > 0 && fitUnderHeader(l.rows[i+1:], width) {
			l.headerRow = i
			l.width = width
			return
		}
	}
}

// fitUnderHeader reports whether rows could stand under a header with the given number of names.
func fitUnderHeader(rows [][]string, names int) bool {
	// A row may have one cell more, under an unnamed index column. But one name above two cells is a title.
	maxCells := names + 1
	if names == 1 {
		maxCells = 1
	}
	return !slices.ContainsFunc(rows, func(row []string) bool { return countFilled(row) > maxCells })
}

// beats reports whether l has a more convincing header than other.
func (l *layout) beats(other layout) bool {
	if l.expectedNames != other.expectedNames {
		return l.expectedNames > other.expectedNames
	}
	if l.expectedNames == 0 && l.width > 1 && other.width > 1 && l.headerRow != other.headerRow {
		// Decimal commas make the data rows look like a table of their own, which starts below the real header.
		return l.headerRow < other.headerRow
	}
	return l.width > other.width
}

// header returns the column names, without the blank cells that follow the last one.
func (l *layout) header() []string {
	names := l.rows[l.headerRow]
	for len(names) > 0 && !isFilled(names[len(names)-1]) {
		names = names[:len(names)-1]
	}
	return names
}

// dataRows returns the rows of the sample that are below the header.
func (l *layout) dataRows() [][]string {
	return l.rows[l.headerRow+1:]
}

func countFilled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if isFilled(cell) {
			count++
		}
	}
	return count
}
