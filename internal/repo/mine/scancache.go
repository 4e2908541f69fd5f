package mine

import (
	"slices"
	"strings"

	usercache "github.com/cisave/cisave/internal/cache"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/memo"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
)

// knownFile is a file of a tree that an earlier process scanned. Its digests
// were seeded by that process, so a file that changes is always scanned again.
type knownFile struct {
	entry datasets.Entry
	file  *graph.File
}

// ScanCache keeps the scanned files of a repository's last tree. The zero value keeps none.
type ScanCache struct {
	cache memo.Cache
	name  string
	files []knownFile // by path
	// lacked counts the files of the last tree that it did not have.
	lacked int
}

// OpenScanCache reads what an earlier process left.
func OpenScanCache(user usercache.User, repo *git.Repo) *ScanCache {
	cache := memo.Cache(user.Dir)
	s := &ScanCache{cache: cache, name: "files " + repo.Root()}
	if files := memo.Load[[]knownFile](cache, s.name); files != nil {
		s.files = *files
	}
	return s
}

func (s *ScanCache) find(path string, entry datasets.Entry) *graph.File {
	if i, found := slices.BinarySearchFunc(s.files, path, func(k knownFile, path string) int { return strings.Compare(k.file.Path, path) }); found && s.files[i].entry == entry {
		return s.files[i].file
	}
	return nil
}

// lacking returns those of a tree's files that must be scanned.
func (s *ScanCache) lacking(tree []git.Delta) []git.Delta {
	var lacking []git.Delta
	for _, d := range tree {
		if s.find(d.Path, d.New) == nil {
			lacking = append(lacking, d)
		}
	}
	s.lacked = len(lacking)
	return lacking
}

// restock takes that tree once its files have been scanned, if enough of them are new to pay for the writing.
func (s *ScanCache) restock(tree []git.Delta, blobs *blobStore) {
	const worthWriting = 64
	if s.cache == "" || s.lacked < worthWriting {
		return
	}
	files := make([]knownFile, 0, len(tree))
	for _, d := range tree {
		if !blobs.anyMissing([]git.Delta{d}) { // It may be fetched later.
			files = append(files, knownFile{d.New, blobs.file(d.Path, d.New)})
		}
	}
	slices.SortFunc(files, func(a, b knownFile) int { return strings.Compare(a.file.Path, b.file.Path) })
	s.files = files
	memo.Save(s.cache, s.name, &files)
}
