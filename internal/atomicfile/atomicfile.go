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

const bufferSize = 64 << 10

// Write calls fill with a temporary file beside path and, if fill succeeds, renames that file to path.
// After an error, path is as it was and the temporary file is gone. Write creates missing parent folders.
func Write(path string, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}

	// The leading dot hides a killed writer's leftovers from pandas and DuckDB.
	temporary := filepath.Join(dir, ".tmp-"+rand.Text())
	if err := writeAndRename(temporary, path, fill); err != nil {
		_ = os.Remove(temporary) // The first error is the one worth reporting.
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writeAndRename(temporary, path string, fill func(io.Writer) error) error {
	// Unlike os.CreateTemp, this leaves the permissions to the umask.
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	fillErr := fillAndSync(file, fill)
	closeErr := file.Close()
	if err := errors.Join(fillErr, closeErr); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func fillAndSync(file *os.File, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, bufferSize)
	if err := fill(buffered); err != nil {
		return err
	}
	return errors.Join(buffered.Flush(), file.Sync())
}

// WriteBytes replaces path with content.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
