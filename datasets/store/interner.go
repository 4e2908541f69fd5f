package store

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// interner keeps one copy of each value that many of a project's rows repeat. The other copies would fill most of the
// memory.
type interner struct {
	texts map[string]string
	// testFiles is keyed by the path as it is stored.
	testFiles map[datasets.TestFile]*datasets.TestFile
	// fileChanges is keyed by the latest blob of the file. A merge repeats most of the changes that it brings in.
	fileChanges map[string]*datasets.FileChange
	// reaches is keyed by the hash of the slice's elements.
	reaches map[uint64][]datasets.Reach
	hash    maphash.Hash
}

func newInterner() *interner {
	return &interner{
		texts:       map[string]string{},
		testFiles:   map[datasets.TestFile]*datasets.TestFile{},
		fileChanges: map[string]*datasets.FileChange{},
		reaches:     map[uint64][]datasets.Reach{},
	}
}

func (in *interner) text(text string) string {
	if kept, seen := in.texts[text]; seen {
		return kept
	}
	in.texts[text] = text
	return text
}

func (in *interner) testFile(storedPath string, cases int32) *datasets.TestFile {
	key := datasets.TestFile{Path: storedPath, Cases: int(cases)}
	file := in.testFiles[key]
	if file == nil {
		file = &datasets.TestFile{Path: decodePath(storedPath), Cases: key.Cases}
		in.testFiles[key] = file
	}
	return file
}

func (in *interner) fileChange(file datasets.FileChange) *datasets.FileChange {
	key := cmp.Or(file.New.Blob, file.Old.Blob)
	kept := in.fileChanges[key]
	if kept == nil || *kept != file {
		kept = new(file)
		in.fileChanges[key] = kept
	}
	return kept
}

func (in *interner) reach(rows []reachRow) []datasets.Reach {
	reach := make([]datasets.Reach, len(rows))
	in.hash.Reset()
	for i, row := range rows {
		reach[i] = datasets.Reach{Test: in.testFile(row.Test, row.Cases), Distance: int(row.Distance)}
		maphash.WriteComparable(&in.hash, reach[i])
	}

	key := in.hash.Sum64()
	if kept, seen := in.reaches[key]; seen && slices.Equal(kept, reach) {
		return kept
	}
	in.reaches[key] = reach
	return reach
}
