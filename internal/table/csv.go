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
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// The header and the file's conventions are taken from a sample of at most this many bytes and rows.
	sampleBytes = 1 << 20
	sampleRows  = 200
	// maxRowBytes stops an unclosed quote from pulling a whole file into memory.
	maxRowBytes = 64 << 20
)

// OpenCSV opens a delimited text file, which is gzipped if its name ends in .gz. The expected column names, if any
// are given, help to tell the header from the rows above it.
func OpenCSV(path string, expected ...string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := newCSVReader(path, file, expected)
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

// newCSVReader returns a reader that stands before the first row under the header. Closing it closes the file.
func newCSVReader(path string, file *os.File, expected []string) (*Reader, error) {
	content, err := decompress(path, file)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(Decode(content), sampleBytes)
	sample, err := peekSample(text)
	if err != nil {
		return nil, err
	}
	layout := findLayout(sample, expected)

	source := newCSVSource(text, layout.dialect)
	source.Closer = file
	for range layout.headerRow + 1 {
		if _, _, err := source.Next(); err != nil {
			return nil, err
		}
	}
	if len(layout.rows) == 0 {
		return nil, errors.New("no header row was found")
	}

	reader := NewReader(path, layout.header(), source)
	reader.decimal = findDecimalMark(layout.dataRows(), layout.separator)
	return reader, nil
}

func decompress(path string, file io.Reader) (io.Reader, error) {
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return file, nil
	}
	content, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("not a gzip file, despite its name: %w", err)
	}
	return content, nil
}

// peekSample returns the start of a file without consuming it, and refuses a file that cannot be a table.
func peekSample(text *bufio.Reader) ([]byte, error) {
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the file is damaged or cut short: %w", err)
	}
	if len(bytes.TrimSpace(sample)) == 0 {
		return nil, errors.New("the file is empty")
	}
	firstLine, _, _ := bytes.Cut(sample, []byte("\n"))
	if bytes.IndexByte(firstLine, 0) >= 0 {
		return nil, errors.New("this is not a text table; save it as CSV in UTF-8")
	}
	return sample, nil
}

// dialect says how a file parts its cells and its rows.
type dialect struct {
	separator rune
	// bareCR means that lines end in a carriage return alone, as Excel for Mac saves them.
	bareCR bool
}

// csvSource is the Source of a delimited text file.
type csvSource struct {
	io.Closer
	parser *csv.Reader
	input  *csvInput
}

func newCSVSource(text io.Reader, dialect dialect) *csvSource {
	input := &csvInput{text: text, bareCR: dialect.bareCR}
	parser := csv.NewReader(input)
	parser.Comma = dialect.separator
	parser.FieldsPerRecord = -1
	parser.ReuseRecord = true
	// A tab is itself white space, so trimming would swallow empty cells.
	parser.TrimLeadingSpace = dialect.separator != '\t'
	return &csvSource{parser: parser, input: input}
}

// Next implements Source. A row's position is the line on which it starts.
func (s *csvSource) Next() ([]string, int, error) {
	s.input.rowBytes = 0
	cells, err := s.parser.Read()
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		const remedy = "quote the whole field and double the quotes inside it"
		return nil, 0, fmt.Errorf("row %d: %w; %s", syntax.StartLine, syntax.Err, remedy)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, 0, fmt.Errorf("the file is cut short: %w", err)
	}
	if err != nil {
		return nil, 0, err
	}
	line, _ := s.parser.FieldPos(0)
	return cells, line, nil
}

// csvInput feeds encoding/csv, which neither limits the size of a row nor takes a bare carriage return for a line end.
type csvInput struct {
	text   io.Reader
	bareCR bool
	// rowBytes counts what has been read since the current row began.
	rowBytes int
}

func (in *csvInput) Read(buffer []byte) (int, error) {
	if in.rowBytes > maxRowBytes {
		return 0, fmt.Errorf("a row is longer than the limit of %d MiB; look for an unclosed quote", maxRowBytes>>20)
	}
	n, err := in.text.Read(buffer)
	in.rowBytes += n
	if in.bareCR {
		copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\n")))
	}
	return n, err
}
