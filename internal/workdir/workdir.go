// Package workdir keeps the results of slow steps on disk, so that a later run, or another process, need not repeat them.
package workdir

import (
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cisave/cisave/internal/atomicfile"
)

// Dir holds results that all follow from the same inputs.
type Dir string

// Program identifies the running executable, whose code is an input to every result.
var Program = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return Digest(path)
})

// Digest identifies the contents of some files.
func Digest(paths ...string) (string, error) {
	hash := sha256.New()
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		size, err := io.Copy(hash, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		fmt.Fprintln(hash, filepath.Base(path), size)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// Open returns the folder below parent for this program and these inputs, and removes those for others.
func Open(parent, inputs string) (Dir, error) {
	const prefix = "cisave-"
	program, err := Program()
	if err == nil {
		parent, err = filepath.Abs(parent)
	}
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s%.8x", prefix, sha256.Sum256([]byte(program+inputs)))
	entries, _ := os.ReadDir(parent) // It need not exist.
	for _, entry := range entries {
		if ours, _ := filepath.Match(prefix+"????????????????", entry.Name()); ours && entry.Name() != name {
			os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	return Dir(filepath.Join(parent, name)), os.MkdirAll(filepath.Join(parent, name), 0o777)
}

// Temporary makes a new, hidden folder below parent, which other users' processes may be allowed to write in.
func Temporary(parent string) (Dir, error) {
	path, err := filepath.Abs(filepath.Join(parent, ".tmp-"+rand.Text()))
	if err != nil {
		return "", err
	}
	return Dir(path), os.MkdirAll(path, 0o777)
}

// Count returns the number of results.
func (d Dir) Count() int {
	names, _ := fs.Glob(os.DirFS(string(d)), "*.gob.gz") // Only a wrong pattern fails.
	return len(names)
}

// Names may be too long for a file's, or hold what one cannot.
func (d Dir) path(name string) string {
	return filepath.Join(string(d), fmt.Sprintf("%.12x.gob.gz", sha256.Sum256([]byte(name))))
}

// Load reports false if a result is missing or damaged.
func Load[T any](d Dir, name string) (value T, found bool) {
	file, err := os.Open(d.path(name))
	if err != nil {
		return value, false
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		err = gob.NewDecoder(unzipped).Decode(&value)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, unzipped) // The checksum is at the end.
	}
	return value, err == nil
}

// Save stores a result.
func Save[T any](d Dir, name string, value T) error {
	return atomicfile.Write(d.path(name), func(w io.Writer) error {
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // Only a wrong level fails.
		return errors.Join(gob.NewEncoder(zipped).Encode(value), zipped.Close())
	})
}

// Once returns a stored result, or else computes and stores it.
func Once[T any](d Dir, name string, compute func() (T, error)) (T, error) {
	if value, found := Load[T](d, name); found {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	return value, Save(d, name, value)
}
