package mine

import (
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
)

// minNewFilesToSave is the number of newly scanned files from which saving a tree pays for itself.
const minNewFilesToSave = 64

// ScanCache keeps the scanned files of one tree of a repository for later processes, which then scan
// only the files that differ from it. The zero value keeps nothing.
//
// It serves only to build the graph. To say how a file was edited, both versions are scanned again.
type ScanCache struct {
	store cache.User
	name  string
	// files is sorted by path.
	files []cachedFile
}

// cachedFile is a scanned file, and the blob and mode that it had.
type cachedFile struct {
	entry datasets.Entry
	file  *graph.File
}

// cachedFileSnapshot is the form in which a cachedFile is stored.
type cachedFileSnapshot struct {
	Entry datasets.Entry
	File  graph.FileSnapshot
}

// OpenScanCache reads what an earlier process saved for the repository. If it cannot, the cache starts empty.
func OpenScanCache(store cache.User, repo *git.Repo) *ScanCache {
	name := "files " + repo.Root()
	snapshots, _ := cache.Load[[]cachedFileSnapshot](store, name)
	files := make([]cachedFile, len(snapshots))
	for i := range snapshots {
		files[i] = cachedFile{entry: snapshots[i].Entry, file: snapshots[i].File.Restore()}
	}
	return &ScanCache{store: store, name: name, files: files}
}

// find returns nil unless the cache has this very version of the path.
func (c *ScanCache) find(path string, entry datasets.Entry) *graph.File {
	i, found := slices.BinarySearchFunc(c.files, path, func(cached cachedFile, path string) int {
		return strings.Compare(cached.file.Path, path)
	})
	if !found || c.files[i].entry != entry {
		return nil
	}
	return c.files[i].file
}

// uncached returns those of a tree's files that must be scanned.
func (c *ScanCache) uncached(tree []git.Delta) []git.Delta {
	var uncached []git.Delta
	for _, file := range tree {
		if c.find(file.Path, file.New) == nil {
			uncached = append(uncached, file)
		}
	}
	return uncached
}

// isWorthReplacing reports whether to save a tree of which the cache lacked the given number of files.
func (c *ScanCache) isWorthReplacing(newFiles int) bool {
	return !c.store.IsOff() && newFiles >= minNewFilesToSave
}

// replace saves the files of another tree in place of the cached ones. It keeps and sorts the slice.
func (c *ScanCache) replace(files []cachedFile) {
	slices.SortFunc(files, func(a, b cachedFile) int { return strings.Compare(a.file.Path, b.file.Path) })
	c.files = files

	snapshots := make([]cachedFileSnapshot, len(files))
	for i, cached := range files {
		snapshots[i] = cachedFileSnapshot{Entry: cached.entry, File: cached.file.Snapshot()}
	}
	_ = c.store.Put(c.name, snapshots) // A cache that cannot be written only makes the next decision slower.
}
