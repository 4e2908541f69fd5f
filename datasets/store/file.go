package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/parquetfile"
)

// FormatVersion is the dataset format that this release writes, and the newest that it reads.
// Every file carries it in its Parquet metadata.
const FormatVersion = 1

const (
	// versionKey is the key of FormatVersion in a file's metadata.
	versionKey = "cisave.format_version"

	rowsPerGroup = 1 << 16
	// rowsPerBatch is how many rows are handed to parquet-go, or taken from it, at once.
	rowsPerBatch = 64
)

func writerOptions() []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.MaxRowsPerRowGroup(rowsPerGroup),
		parquet.KeyValueMetadata(versionKey, strconv.Itoa(FormatVersion)),
	}
}

// writeRows replaces a file atomically.
func writeRows[Row any](path string, rows iter.Seq[Row], moreOptions ...parquet.WriterOption) error {
	options := append(writerOptions(), moreOptions...)
	return atomicfile.Write(path, func(out io.Writer) error {
		writer := parquet.NewGenericWriter[Row](out, options...)
		if err := writeBatches(writer, rows); err != nil {
			return err
		}
		return writer.Close()
	})
}

func writeBatches[Row any](writer *parquet.GenericWriter[Row], rows iter.Seq[Row]) error {
	batch := make([]Row, 0, rowsPerBatch)
	for row := range rows {
		batch = append(batch, row)
		if len(batch) == rowsPerBatch {
			if _, err := writer.Write(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	_, err := writer.Write(batch)
	return err
}

// openFile opens one of the dataset's files, and refuses it if this release cannot read its format.
func openFile(path string) (*parquetfile.File, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(path, metadataNumber(file.File, versionKey)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// metadataNumber returns the number under a key of the file's metadata, or zero if there is none.
func metadataNumber(file *parquet.File, key string) int {
	text, _ := file.Lookup(key)
	number, _ := strconv.Atoi(text)
	return number
}

func checkVersion(path string, version int) error {
	if version < 1 {
		return fmt.Errorf("%s was not written by cisave-lab, or was rewritten since; import into an empty folder", path)
	}
	if version > FormatVersion {
		return fmt.Errorf("%s has format version %d, but this release reads up to %d; upgrade cisave",
			path, version, FormatVersion)
	}
	return nil
}

// readRows calls visit for each row of a file. It is safe for visit to keep the row.
func readRows[Row any](path string, visit func(Row)) error {
	file, err := parquetfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return visitRows(path, file.File, visit)
}

// visitRows is readRows for a file that is open.
func visitRows[Row any](path string, file *parquet.File, visit func(Row)) error {
	if err := checkVersion(path, metadataNumber(file, versionKey)); err != nil {
		return err
	}
	err := parquetfile.Guard(func() error { return readBatches(file, visit) })
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); delete it, then import or mine again", path, err)
	}
	return nil
}

// readOptionalRows is like readRows, but takes a file that does not exist for one without rows.
func readOptionalRows[Row any](path string, visit func(Row)) error {
	err := readRows(path, visit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func readBatches[Row any](file *parquet.File, visit func(Row)) error {
	// parquet-go would fill a missing column with zeros.
	for _, column := range parquet.SchemaOf(new(Row)).Columns() {
		if _, found := file.Schema().Lookup(column...); !found {
			return fmt.Errorf("column %s is missing", strings.Join(column, "."))
		}
	}

	reader := parquet.NewGenericReader[Row](file)
	for {
		// Each batch is new, because parquet-go would overwrite the slices inside the rows of an old one.
		batch := make([]Row, rowsPerBatch)
		count, err := reader.Read(batch)
		for _, row := range batch[:count] {
			visit(row)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// nullIfNaN prepares a number for an optional column.
func nullIfNaN(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}

// nanIfNull is the inverse of nullIfNaN.
func nanIfNull(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}
