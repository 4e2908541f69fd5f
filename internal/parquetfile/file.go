// Package parquetfile opens Parquet files, with the checks that parquet-go leaves to its caller.
//
// [Open] is for cisave's own files, whose schema is known. [OpenTable] is for a user's table, which it reads through
// the same [table.Reader] as a CSV file.
package parquetfile

import (
	"fmt"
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
	parsed, err := readFooter(file)
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is damaged or is not a Parquet file: %w", path, err)
	}
	return &File{File: parsed, file: file}, nil
}

func readFooter(file *os.File) (*parquet.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var parsed *parquet.File
	err = Guard(func() (err error) {
		parsed, err = parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	return parsed, err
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
