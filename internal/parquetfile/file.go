// Package parquetfile reads and writes Parquet files, with the checks that
// parquet-go leaves to its caller.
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

// Open reads a file's footer.
func Open(path string) (opened *File, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil {
		err = Guard(func() error {
			parsed, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
			opened = &File{File: parsed, file: file}
			return err
		})
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is damaged or is not a Parquet file: %w", path, err)
	}
	return opened, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Guard turns a panic into an error: parquet-go panics on some damaged files.
func Guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("unreadable Parquet data: %v", cause)
		}
	}()
	return read()
}
