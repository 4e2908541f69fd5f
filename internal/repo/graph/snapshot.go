package graph

import (
	"encoding/binary"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// FileSnapshot is a [File] in a form that encoding/gob can store.
// It holds none of the digests in [source.Facts], which mean nothing to another process.
type FileSnapshot struct {
	Path      string
	Kind      datasets.FileKind
	Language  source.Language
	TestCases int
	CodeLines int
	Module    string

	Provides PackedKeys
	Needs    PackedKeys
	Symbols  PackedKeys
}

// Snapshot returns the form in which the file is stored.
func (f *File) Snapshot() FileSnapshot {
	snapshot := FileSnapshot{
		Path:      f.Path,
		Kind:      f.Kind,
		Language:  f.Language,
		CodeLines: f.codeLines,
		Module:    f.module,
		Provides:  packKeys(f.Links.Provides),
		Needs:     packKeys(f.Links.Needs),
		Symbols:   packKeys(f.symbols),
	}
	if f.isTest() {
		snapshot.TestCases = f.test.Cases
	}
	return snapshot
}

// Restore returns the file of which the snapshot was taken.
func (s *FileSnapshot) Restore() *File {
	file := &File{
		Path:      s.Path,
		Kind:      s.Kind,
		Language:  s.Language,
		Links:     source.Links{Provides: s.Provides.unpack(), Needs: s.Needs.unpack()},
		codeLines: s.CodeLines,
		module:    s.Module,
		symbols:   s.Symbols.unpack(),
	}
	if s.Kind == datasets.Test {
		file.test = &datasets.TestFile{Path: s.Path, Cases: s.TestCases}
	}
	return file
}

// PackedKeys is a list of keys, each as eight little-endian bytes. Keys are most of a snapshot,
// and gob copies bytes at once, whereas it would decode a slice of keys one by one through reflection.
type PackedKeys []byte

const bytesPerKey = 8

func packKeys(keys []source.Key) PackedKeys {
	packed := make(PackedKeys, 0, len(keys)*bytesPerKey)
	for _, key := range keys {
		packed = binary.LittleEndian.AppendUint64(packed, uint64(key))
	}
	return packed
}

func (p PackedKeys) unpack() []source.Key {
	keys := make([]source.Key, len(p)/bytesPerKey)
	for i := range keys {
		keys[i] = source.Key(binary.LittleEndian.Uint64(p[i*bytesPerKey:]))
	}
	return keys
}
