package mine

import (
	"context"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// blobStore reads and scans each blob once.
type blobStore struct {
	repo  *git.Repo
	cache *ScanCache
	// sizes holds the size of each blob that has been looked up, or missingBlob.
	sizes map[string]int64
	facts map[scanKey]*source.Facts
	// unreadPath names a file that should have been scanned, but whose blob is missing.
	unreadPath string
	// scanCount counts the blobs that were read, for tests.
	scanCount int
}

// missingBlob is the size of a blob that the repository lacks.
const missingBlob = -1

// scanKey holds all that a file's facts depend on.
type scanKey struct {
	blob    string
	scanner source.Scanner
}

func newBlobStore(repo *git.Repo, cache *ScanCache) *blobStore {
	return &blobStore{repo: repo, cache: cache, sizes: map[string]int64{}, facts: map[scanKey]*source.Facts{}}
}

func isBlob(entry datasets.Entry) bool { return entry.Exists() && entry.Mode != git.SubmoduleMode }

// scanKeyFor returns false if the content of the entry is not scanned.
func scanKeyFor(path string, entry datasets.Entry) (scanKey, bool) {
	if !isBlob(entry) || entry.Mode == git.SymlinkMode {
		return scanKey{}, false
	}
	scanner, isScanned := source.ScannerFor(path)
	return scanKey{blob: entry.Blob, scanner: scanner}, isScanned
}

// measure looks up the sizes of the blobs on both sides of the deltas.
func (s *blobStore) measure(ctx context.Context, deltas []git.Delta) error {
	var ids []string
	for _, delta := range deltas {
		for _, entry := range []datasets.Entry{delta.Old, delta.New} {
			_, isKnown := s.sizes[entry.Blob]
			if isBlob(entry) && !isKnown {
				s.sizes[entry.Blob] = missingBlob
				ids = append(ids, entry.Blob)
			}
		}
	}
	objects, err := s.repo.Objects(ctx, ids)
	if err != nil {
		return err
	}
	for id, object := range objects {
		s.sizes[id] = object.Size
	}
	return nil
}

// lacksBlobOf reports whether the repository lacks either side of a delta that has been measured.
func (s *blobStore) lacksBlobOf(delta git.Delta) bool {
	return s.sizes[delta.Old.Blob] == missingBlob || s.sizes[delta.New.Blob] == missingBlob
}

// scan measures and scans the blobs on both sides of the deltas.
func (s *blobStore) scan(ctx context.Context, deltas []git.Delta) error {
	if err := s.measure(ctx, deltas); err != nil {
		return err
	}
	keys := s.claimUnscanned(deltas)
	s.scanCount += len(keys)

	facts := make([]*source.Facts, len(keys))
	err := splitAmongProcesses(len(keys), func(from, to int) error {
		return s.scanInto(ctx, facts[from:to], keys[from:to])
	})
	if err != nil {
		return err
	}
	for i, key := range keys {
		s.facts[key] = facts[i]
	}
	return nil
}

// claimUnscanned returns the keys that have yet to be scanned. It gives them nil facts, so that none is returned twice.
func (s *blobStore) claimUnscanned(deltas []git.Delta) []scanKey {
	var keys []scanKey
	for _, delta := range deltas {
		for _, entry := range []datasets.Entry{delta.Old, delta.New} {
			key, isScanned := scanKeyFor(delta.Path, entry)
			if !isScanned {
				continue
			}
			size := s.sizes[key.blob]
			if size == missingBlob {
				s.unreadPath = delta.Path
				continue
			}
			_, isClaimed := s.facts[key]
			if !isClaimed && size <= source.MaxBytes {
				s.facts[key] = nil
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// scanInto sets the facts of each key. It may be called concurrently.
func (s *blobStore) scanInto(ctx context.Context, facts []*source.Facts, keys []scanKey) error {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.blob
	}
	return s.repo.ReadBlobs(ctx, ids, func(i int, content []byte) {
		facts[i] = keys[i].scanner.Scan(content)
	})
}

// factsOf returns nil for a file that was not scanned.
func (s *blobStore) factsOf(path string, entry datasets.Entry) *source.Facts {
	key, isScanned := scanKeyFor(path, entry)
	if !isScanned {
		return nil
	}
	return s.facts[key]
}

// file returns a version of a path for the graph, or nil for an absent entry.
func (s *blobStore) file(path string, entry datasets.Entry) *graph.File {
	if !entry.Exists() {
		return nil
	}
	cached := s.cache.find(path, entry)
	if cached != nil {
		return cached
	}
	return graph.NewFile(path, s.factsOf(path, entry))
}

// wholeTree lists every file of a commit or tree, as if all had been added.
type wholeTree struct {
	files []git.Delta
	// uncached holds those of the files that must be scanned.
	uncached []git.Delta
}

func (s *blobStore) listTree(ctx context.Context, id string) (wholeTree, error) {
	files, err := s.repo.Tree(ctx, id)
	if err != nil {
		return wholeTree{}, err
	}
	return wholeTree{files: files, uncached: s.cache.uncached(files)}, nil
}

// updateCache saves a tree whose uncached files have been scanned, if there are enough of them.
func (s *blobStore) updateCache(tree wholeTree) {
	if !s.cache.isWorthReplacing(len(tree.uncached)) {
		return
	}
	files := make([]cachedFile, 0, len(tree.files))
	for _, delta := range tree.files {
		// A missing blob may be fetched later, and must be scanned then.
		if !s.lacksBlobOf(delta) {
			files = append(files, cachedFile{entry: delta.New, file: s.file(delta.Path, delta.New)})
		}
	}
	s.cache.replace(files)
}
