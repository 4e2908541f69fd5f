package store

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/parquetfile"
)

// FormatVersion is the dataset format that this release writes, and the newest
// that it reads. Every file carries it in its Parquet metadata.
const FormatVersion = 1

const versionKey = "cisave.format_version"

func writerOptions() []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(1 << 16),
		parquet.KeyValueMetadata(versionKey, strconv.Itoa(FormatVersion)),
	}
}

// writeRows replaces a file atomically.
func writeRows[Row any](path string, rows iter.Seq[Row], options ...parquet.WriterOption) error {
	return atomicfile.Write(path, func(out io.Writer) error {
		writer := parquet.NewGenericWriter[Row](out, append(writerOptions(), options...)...)
		batch := make([]Row, 0, 64)
		for row := range rows {
			batch = append(batch, row)
			if len(batch) == cap(batch) {
				if _, err := writer.Write(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
		_, err := writer.Write(batch)
		return errors.Join(err, writer.Close())
	})
}

// openChecked opens one of the dataset's files, if this release can read it.
func openChecked(path string) (*parquetfile.File, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	stamp, _ := file.Lookup(versionKey)
	switch version, _ := strconv.Atoi(stamp); {
	case version < 1:
		err = fmt.Errorf("%s was not written by cisave-lab, or was rewritten since; import into an empty folder", path)
	case version > FormatVersion:
		err = fmt.Errorf("%s has format version %d, but this release reads up to %d; upgrade cisave", path, version, FormatVersion)
	default:
		return file, nil
	}
	return nil, errors.Join(err, file.Close())
}

// readRows calls visit for each row, which visit may keep.
func readRows[Row any](path string, visit func(Row)) error {
	file, err := openChecked(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = parquetfile.Guard(func() error {
		// parquet-go would fill a missing column with zeros.
		for _, column := range parquet.SchemaOf(new(Row)).Columns() {
			if _, found := file.Schema().Lookup(column...); !found {
				return fmt.Errorf("column %s is missing", strings.Join(column, "."))
			}
		}
		reader := parquet.NewGenericReader[Row](file.File)
		for {
			batch := make([]Row, 64)
			n, err := reader.Read(batch)
			for _, row := range batch[:n] {
				visit(row)
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); delete it, then import or mine again", path, err)
	}
	return nil
}
