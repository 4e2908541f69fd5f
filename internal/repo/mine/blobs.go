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
	// isComparable has an entry for each key that was taken up for scanning. It is true if its facts have digests.
	isComparable map[scanKey]bool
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
	return &blobStore{
		repo:         repo,
		cache:        cache,
		sizes:        map[string]int64{},
		facts:        map[scanKey]*source.Facts{},
		isComparable: map[scanKey]bool{},
	}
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

// scan reads the blobs on both sides of deltas that have been measured. Only the edits can be compared afterwards.
func (s *blobStore) scan(ctx context.Context, edits, others []git.Delta) error {
	keys := s.claimUnscanned(edits, true)
	keys = append(keys, s.claimUnscanned(others, false)...)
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

// claimUnscanned returns the keys that have yet to be scanned. It notes them, so that none is returned twice.
func (s *blobStore) claimUnscanned(deltas []git.Delta, toCompare bool) []scanKey {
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
			isComparable, isClaimed := s.isComparable[key]
			isDone := isComparable || (isClaimed && !toCompare)
			if !isDone && size <= source.MaxBytes {
				s.isComparable[key] = toCompare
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
		if s.isComparable[keys[i]] {
			facts[i] = keys[i].scanner.ScanToCompare(content)
		} else {
			facts[i] = keys[i].scanner.Scan(content)
		}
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

// version is what a path holds after a delta. It can be used while the blob store goes on to other blobs.
type version struct {
	path   string
	exists bool
	// cached is nil if the file must be made from the facts.
	cached *graph.File
	facts  *source.Facts
}

func (s *blobStore) versionAfter(delta git.Delta) version {
	return version{
		path:   delta.Path,
		exists: delta.New.Exists(),
		cached: s.cache.find(delta.Path, delta.New),
		facts:  s.factsOf(delta.Path, delta.New),
	}
}

func (s *blobStore) versionsAfter(deltas []git.Delta) []version {
	versions := make([]version, len(deltas))
	for i, delta := range deltas {
		versions[i] = s.versionAfter(delta)
	}
	return versions
}

// file returns the version as the graph takes it, which is nil for a deleted path.
func (v version) file() *graph.File {
	if !v.exists || v.cached != nil {
		return v.cached
	}
	return graph.NewFile(v.path, v.facts)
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

// versionsOf takes a tree whose uncached files have been scanned. If there are enough of them, it saves the tree.
func (s *blobStore) versionsOf(tree wholeTree) []version {
	if s.cache.isWorthReplacing(len(tree.uncached)) {
		s.replaceCache(tree)
	}
	return s.versionsAfter(tree.files)
}

func (s *blobStore) replaceCache(tree wholeTree) {
	files := make([]cachedFile, 0, len(tree.files))
	for _, delta := range tree.files {
		// A missing blob may be fetched later, and must be scanned then.
		if !s.lacksBlobOf(delta) {
			files = append(files, cachedFile{entry: delta.New, file: s.versionAfter(delta).file()})
		}
	}
	s.cache.replace(files)
}
