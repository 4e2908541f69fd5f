// Package parquetfile opens Parquet files, with the checks that parquet-go leaves to its caller.
//
// [Open] is for cisave's own files, whose schema is known. [OpenTable] is for a user's table, which it reads through
// the same [table.Reader] as a CSV file.
package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
)

// File is an open Parquet file.
type File struct {
	*parquet.File
	file *os.File
}

// Open opens a file and reads its footer. The caller must close it.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	parsed, err := readFooter(path, file, info.Size())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{File: parsed, file: file}, nil
}

// Parse is like [Open], for a file that has been read. The path is for messages.
func Parse(path string, content []byte) (*parquet.File, error) {
	return readFooter(path, bytes.NewReader(content), int64(len(content)))
}

func readFooter(path string, file io.ReaderAt, size int64) (*parquet.File, error) {
	var parsed *parquet.File
	err := Guard(func() (err error) {
		parsed, err = parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or is not a Parquet file: %w", path, err)
	}
	return parsed, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Guard calls read, and returns a panic in it as an error. parquet-go panics on some damaged files.
func Guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("unreadable Parquet data: %v", cause)
		}
	}()
	return read()
}
