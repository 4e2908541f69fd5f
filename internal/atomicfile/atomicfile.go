// Package atomicfile replaces files so that a reader, or a process that is
// killed midway, only ever sees the whole old content or the whole new one.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write calls fill with a temporary file beside path and, if fill succeeds,
// renames it over path. It creates missing parent folders.
func Write(path string, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// The leading dot hides a killed writer's leftovers from pandas and DuckDB.
	temp := filepath.Join(dir, ".tmp-"+rand.Text())
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	err = fill(buffered)
	if err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // The first error is the one worth reporting.
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// WriteBytes replaces path with content.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
