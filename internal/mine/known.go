package mine

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/git"
	"github.com/cisave/cisave/internal/graph"
	"github.com/cisave/cisave/internal/memo"
)

// knownFile is a file of a tree that an earlier process scanned. Its digests
// were seeded by that process, so a file that changes is always scanned again.
type knownFile struct {
	entry datasets.Entry
	file  *graph.File
}

// Shelf keeps the scanned files of a repository's last tree. The zero value keeps none.
type Shelf struct {
	cache memo.Cache
	name  string
	files map[string]knownFile
}

// OpenShelf reads what an earlier process left.
func OpenShelf(cache memo.Cache, repo *git.Repo) *Shelf {
	s := &Shelf{cache: cache, name: "files " + repo.Root()}
	if files := memo.Load[map[string]knownFile](cache, s.name); files != nil {
		s.files = *files
	}
	return s
}

func (s *Shelf) find(path string, entry datasets.Entry) *graph.File {
	if known := s.files[path]; known.entry == entry {
		return known.file
	}
	return nil
}

// lacking returns those of a tree's files that must be scanned.
func (s *Shelf) lacking(tree []git.Delta) []git.Delta {
	return slices.DeleteFunc(slices.Clone(tree), func(d git.Delta) bool { return s.find(d.Path, d.New) != nil })
}

// restock takes a tree whose files have been scanned, if enough of them are new to pay for the writing.
func (s *Shelf) restock(tree []git.Delta, blobs *blobStore) {
	const worthWriting = 64
	if s.cache == "" || len(s.lacking(tree)) < worthWriting {
		return
	}
	files := make(map[string]knownFile, len(tree))
	for _, d := range tree {
		if !blobs.anyMissing([]git.Delta{d}) { // It may be fetched later.
			files[d.Path] = knownFile{d.New, blobs.file(d.Path, d.New)}
		}
	}
	s.files = files
	memo.Save(s.cache, s.name, &files)
}
