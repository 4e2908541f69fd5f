package store

import (
	"hash/maphash"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// repeats shares what many of a project's commits have in common, which would otherwise fill most of the memory.
type repeats struct {
	texts   map[string]string
	tests   map[datasets.TestFile]*datasets.TestFile
	reaches map[uint64][]datasets.Reach
	hash    maphash.Hash
}

func newRepeats() *repeats {
	return &repeats{texts: map[string]string{}, tests: map[datasets.TestFile]*datasets.TestFile{}, reaches: map[uint64][]datasets.Reach{}}
}

func (r *repeats) text(text string) string {
	if _, seen := r.texts[text]; !seen {
		r.texts[text] = text
	}
	return r.texts[text]
}

func (r *repeats) test(path string, cases int32) *datasets.TestFile {
	key := datasets.TestFile{Path: path, Cases: int(cases)}
	if r.tests[key] == nil {
		r.tests[key] = &datasets.TestFile{Path: decodePath(path), Cases: key.Cases}
	}
	return r.tests[key]
}

func (r *repeats) reach(rows []reachRow) []datasets.Reach {
	reach := make([]datasets.Reach, len(rows))
	r.hash.Reset()
	for i, row := range rows {
		reach[i] = datasets.Reach{Test: r.test(row.Test, row.Cases), Distance: int(row.Distance)}
		maphash.WriteComparable(&r.hash, reach[i])
	}
	if sum := r.hash.Sum64(); !slices.Equal(r.reaches[sum], reach) || r.reaches[sum] == nil {
		r.reaches[sum] = reach
	}
	return r.reaches[r.hash.Sum64()]
}
