package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cisave/cisave/internal/table"
)

// OpenTable opens a user's table: Parquet if its name says so, else CSV.
// The expected column names are those of [table.OpenCSV].
func OpenTable(path string, expected ...string) (*table.Reader, error) {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".parquet" && extension != ".pq" {
		return table.OpenCSV(path, expected...)
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	source := &tableSource{File: file, buffer: make([]parquet.Row, 256)}
	var header []string
	err = Guard(func() error {
		for _, column := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(column...)
			name := strings.Join(column, ".")
			if leaf.MaxRepetitionLevel > 0 {
				name = column[0]
			}
			source.isFloat = append(source.isFloat, leaf.MaxRepetitionLevel == 0 && (leaf.Node.Type().Kind() == parquet.Float || leaf.Node.Type().Kind() == parquet.Double))
			header = append(header, name)
			source.spell = append(source.spell, speller(leaf.Node.Type()))
		}
		source.rows = parquet.MultiRowGroup(file.RowGroups()...).Rows()
		return nil
	})
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	source.cells = make([]string, len(header))
	source.numbers = make([]float64, len(header))
	return table.NewReader(path, header, source), nil
}

// tableSource spells each value as a CSV file would, so that one reader serves both.
type tableSource struct {
	*File
	rows            parquet.Rows
	spell           []func(parquet.Value) string
	buffer, pending []parquet.Row
	cells           []string
	isFloat         []bool
	numbers         []float64
	position        int
}

// ListSeparator joins the items of a list column, as TravisTorrent's CSV files do.
const ListSeparator = "#"

func (s *tableSource) Next() ([]string, int, error) {
	err := Guard(func() error {
		if len(s.pending) == 0 {
			n, err := s.rows.ReadRows(s.buffer)
			if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
				return err
			}
			s.pending = s.buffer[:n]
		}
		clear(s.cells)
		for _, value := range s.pending[0] {
			if column := value.Column(); value.RepetitionLevel() > 0 && !value.IsNull() {
				s.cells[column] += ListSeparator + s.spell[column](value)
			} else if !value.IsNull() && s.isFloat[column] {
				s.cells[column], s.numbers[column] = table.Unspelled, value.Double()
				if value.Kind() == parquet.Float {
					s.numbers[column] = float64(value.Float())
				}
			} else if !value.IsNull() {
				s.cells[column] = s.spell[column](value)
			}
		}
		s.pending = s.pending[1:]
		return nil
	})
	s.position++
	return s.cells, s.position, err
}

func (s *tableSource) Number(column int) float64 { return s.numbers[column] }

// Rows is bounded by the file's size, so that a damaged count cannot exhaust memory.
func (s *tableSource) Rows() int {
	return int(max(0, min(s.NumRows(), s.Size()/int64(len(s.cells)+1))))
}

func speller(column parquet.Type) func(parquet.Value) string {
	const day = 24 * time.Hour
	spellTime := func(when time.Time) string { return when.UTC().Format(time.RFC3339) }
	if logical := column.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.TimestampType:
			perSecond := int64(time.Second / logical.Unit.Value.Duration())
			return func(v parquet.Value) string { return spellTime(time.Unix(v.Int64()/perSecond, 0)) }
		case *format.DateType:
			return func(v parquet.Value) string { return spellTime(time.Unix(0, 0).Add(time.Duration(v.Int32()) * day)) }
		case *format.DecimalType:
			return func(v parquet.Value) string { return unscaled(v) + "e-" + strconv.Itoa(int(logical.Scale)) }
		}
	}
	switch column.Kind() {
	case parquet.Int96: // Spark's times: nanoseconds, then a Julian day.
		const julianEpoch = 2440588
		return func(v parquet.Value) string {
			parts := v.Int96()
			return spellTime(time.Unix((int64(parts[2])-julianEpoch)*int64(day/time.Second), int64(parts[1])<<32|int64(parts[0])))
		}
	case parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'g', -1, 64) }
	case parquet.Double:
		return func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'g', -1, 64) }
	default:
		return parquet.Value.String
	}
}

// unscaled spells a decimal's digits, which a wide one stores as big-endian two's complement.
func unscaled(v parquet.Value) string {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return v.String()
	}
	raw := v.ByteArray()
	number := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return number.String()
}
