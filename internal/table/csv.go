package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// The header and the file's conventions are taken from its first rows.
	sampleBytes = 1 << 20
	sampleRows  = 200
	// maxRowBytes stops an unclosed quote from pulling a whole file into memory.
	maxRowBytes = 64 << 20
)

// OpenCSV opens a delimited text file, gzipped if its name ends in .gz. The
// expected column names, if any, help to tell the header from rows above it.
func OpenCSV(path string, expected ...string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := readCSV(path, file, expected)
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return reader, nil
}

// Decode reads UTF-8, or whatever a byte-order mark says, and drops the mark.
func Decode(raw io.Reader) io.Reader {
	return transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

func readCSV(path string, file *os.File, expected []string) (*Reader, error) {
	var raw io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("not a gzip file, despite its name: %w", err)
		}
		raw = unzipped
	}
	text := bufio.NewReaderSize(Decode(raw), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the file is damaged or cut short: %w", err)
	}
	firstLine, _, hasNewline := bytes.Cut(sample, []byte("\n"))
	switch {
	case len(bytes.TrimSpace(sample)) == 0:
		return nil, errors.New("the file is empty")
	case bytes.IndexByte(firstLine, 0) >= 0:
		return nil, errors.New("this is not a text table; save it as CSV in UTF-8")
	}
	crOnly := !hasNewline && bytes.IndexByte(sample, '\r') >= 0
	layout := findLayout(sample, crOnly, expected)

	source := newCSVSource(text, layout.separator, crOnly)
	source.Closer = file
	for range layout.headerRow + 1 {
		if _, _, err := source.Next(); err != nil {
			return nil, err
		}
	}
	if len(layout.rows) == 0 {
		return nil, errors.New("no header row was found")
	}
	header := layout.rows[layout.headerRow]
	for len(header) > 0 && clean(header[len(header)-1]) == "" {
		header = header[:len(header)-1]
	}
	reader := NewReader(path, header, source)
	reader.decimal = findDecimalMark(layout.rows[layout.headerRow+1:], layout.separator)
	return reader, nil
}

// layout is one way to read the start of a file.
type layout struct {
	separator rune
	rows      [][]string
	headerRow int
	matches   int // expected names in the header
	width     int // named columns
}

func findLayout(sample []byte, crOnly bool, expected []string) layout {
	wanted := make(map[string]bool, len(expected))
	for _, name := range expected {
		wanted[looseName(name)] = true
	}
	var best layout
	for _, separator := range ",;\t|" {
		candidate := layout{separator: separator}
		source := newCSVSource(bytes.NewReader(sample), separator, crOnly)
		for len(candidate.rows) < sampleRows {
			cells, _, err := source.Next()
			if err != nil {
				break
			}
			candidate.rows = append(candidate.rows, slices.Clone(cells))
		}
		candidate.findHeader(wanted)
		if best.separator == 0 || candidate.beats(best) {
			best = candidate
		}
	}
	return best
}

func (l layout) beats(other layout) bool {
	switch {
	case l.matches != other.matches:
		return l.matches > other.matches
	case l.matches == 0 && l.width > 1 && other.width > 1 && l.headerRow != other.headerRow:
		// Decimal commas make data rows look like a table of their own.
		return l.headerRow < other.headerRow
	}
	return l.width > other.width
}

// findHeader picks the row with the most expected names or, failing that, the
// first that is as full as the rows below it, unlike a title.
func (l *layout) findHeader(wanted map[string]bool) {
	for i, row := range l.rows {
		matches := 0
		for _, cell := range row {
			if len(cell) < 1<<10 && wanted[looseName(cell)] {
				matches++
			}
		}
		if matches > l.matches {
			l.headerRow = i
			l.matches = matches
			l.width = filled(row)
		}
	}
	if l.matches > 0 {
		return
	}
	for i, row := range l.rows {
		width := filled(row)
		outgrown := func(below []string) bool { return filled(below) > width+1 || (width == 1 && filled(below) > 1) }
		if width > 0 && !slices.ContainsFunc(l.rows[i+1:], outgrown) {
			l.headerRow = i
			l.width = width
			return
		}
	}
}

type csvSource struct {
	io.Closer
	rows *csv.Reader
	feed *rowFeed
}

func newCSVSource(text io.Reader, separator rune, crOnly bool) *csvSource {
	feed := &rowFeed{text: text, crOnly: crOnly}
	rows := csv.NewReader(feed)
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	rows.TrimLeadingSpace = separator != '\t'
	return &csvSource{rows: rows, feed: feed}
}

func (s *csvSource) Next() ([]string, int, error) {
	s.feed.rowBytes = 0
	cells, err := s.rows.Read()
	var syntax *csv.ParseError
	switch {
	case errors.As(err, &syntax):
		return nil, 0, fmt.Errorf("row %d: %w; quote the whole field and double the quotes inside it", syntax.StartLine, syntax.Err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0, fmt.Errorf("the file is cut short: %w", err)
	case err != nil:
		return nil, 0, err
	}
	line, _ := s.rows.FieldPos(0)
	return cells, line, nil
}

// rowFeed bounds the size of a row, and gives encoding/csv the line feeds it
// needs where lines end in a bare carriage return, as Excel for Mac saves them.
type rowFeed struct {
	text     io.Reader
	crOnly   bool
	rowBytes int
}

func (f *rowFeed) Read(p []byte) (int, error) {
	if f.rowBytes > maxRowBytes {
		return 0, fmt.Errorf("a row is longer than the limit of %d MiB; look for an unclosed quote", maxRowBytes>>20)
	}
	n, err := f.text.Read(p)
	f.rowBytes += n
	if f.crOnly {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	return n, err
}
