// Package cache keeps values that are slow to work out on disk, so that a later run of the same
// executable, or another process of it, need not work them out again.
//
// Values are encoded with encoding/gob, so only exported fields are kept, and an empty list or a pointer to zero
// comes back as nil. A type with private state implements encoding.BinaryMarshaler through a snapshot type.
package cache

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"github.com/cisave/cisave/internal/atomicfile"
)

const extension = ".cached"

// Dir is a folder of cached values. The zero value keeps nothing.
type Dir string

// path hashes the name, which may be too long for a file's name or hold characters that one cannot.
func (d Dir) path(name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(string(d), fmt.Sprintf("%.12x%s", digest, extension))
}

// Count returns the number of values in the folder.
func (d Dir) Count() int {
	names, _ := fs.Glob(os.DirFS(string(d)), "*"+extension) // Only a malformed pattern fails.
	return len(names)
}

// Get decodes the value with the given name into the target, which must be a pointer.
// It reports false if the value is missing, damaged or was stored by another executable.
// The target may then have been filled in part.
func (d Dir) Get(name string, target any) bool {
	if d == "" {
		return false
	}
	program, err := Program()
	if err != nil {
		return false
	}
	file, err := os.Open(d.path(name))
	if err != nil {
		return false
	}
	defer file.Close()

	// The compressed stream has a checksum in each block, so damage is found before it is decoded.
	decoder := gob.NewDecoder(s2.NewReader(file))
	var writtenBy string
	if err := decoder.Decode(&writtenBy); err != nil || writtenBy != program {
		return false
	}
	return decoder.Decode(target) == nil
}

// Put stores a value under a name. It replaces the file atomically, so readers never see half a value.
func (d Dir) Put(name string, value any) error {
	if d == "" {
		return nil
	}
	program, err := Program()
	if err != nil {
		return err
	}
	return atomicfile.Write(d.path(name), func(file io.Writer) error {
		compressed := s2.NewWriter(file, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
		encoder := gob.NewEncoder(compressed)
		if err := encoder.Encode(program); err != nil {
			return err
		}
		if err := encoder.Encode(value); err != nil {
			return err
		}
		return compressed.Close()
	})
}

// Store is somewhere to keep values by name. [Dir] and [User] are stores.
type Store interface {
	Get(name string, target any) bool
	Put(name string, value any) error
}

// Load returns the value with the given name, or the zero value and false.
func Load[T any](store Store, name string) (T, bool) {
	var value T
	if !store.Get(name, &value) {
		var zero T
		return zero, false
	}
	return value, true
}

// LoadOrCompute returns the value with the given name. If there is none, it computes and stores it.
func LoadOrCompute[T any](store Store, name string, compute func() (T, error)) (T, error) {
	if value, found := Load[T](store, name); found {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	return value, store.Put(name, value)
}
