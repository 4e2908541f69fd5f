package mine

import (
	"context"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// blobStore reads and scans each blob once.
type blobStore struct {
	repo   *git.Repo
	cached *ScanCache
	sizes  map[string]int64
	facts  map[scanKey]*source.Facts
	// unread names a file that should have been scanned, but whose blob is missing.
	unread string
	// scans counts the blobs read, for tests.
	scans int
}

type scanKey struct {
	blob    string
	scanner source.Scanner
}

const missingBlob = -1

func newBlobStore(repo *git.Repo, scans *ScanCache) *blobStore {
	return &blobStore{repo: repo, cached: scans, sizes: map[string]int64{}, facts: map[scanKey]*source.Facts{}}
}

func isBlob(entry datasets.Entry) bool { return entry.Exists() && entry.Mode != git.SubmoduleMode }

func keyFor(path string, entry datasets.Entry) (scanKey, bool) {
	scanner, matters := source.ScannerFor(path)
	return scanKey{entry.Blob, scanner}, matters && isBlob(entry) && entry.Mode != git.SymlinkMode
}

// scan learns about the blobs on both sides of the deltas.
func (s *blobStore) scan(ctx context.Context, deltas []git.Delta) error {
	if err := s.measure(ctx, deltas); err != nil {
		return err
	}
	var keys []scanKey
	var ids []string
	for _, delta := range deltas {
		for _, entry := range []datasets.Entry{delta.Old, delta.New} {
			key, matters := keyFor(delta.Path, entry)
			if matters && s.sizes[key.blob] == missingBlob {
				s.unread = delta.Path
			}
			if _, seen := s.facts[key]; seen || !matters || s.sizes[key.blob] == missingBlob || s.sizes[key.blob] > source.MaxBytes {
				continue
			}
			s.facts[key] = nil
			keys = append(keys, key)
			ids = append(ids, key.blob)
		}
	}
	s.scans += len(ids)
	facts := make([]*source.Facts, len(ids))
	err := parallel.Shares(len(ids), worthAProcess, func(from, to int) error {
		return s.repo.ReadBlobs(ctx, ids[from:to], func(i int, content []byte) { facts[from+i] = keys[from+i].scanner.Scan(content) })
	})
	for i, key := range keys {
		s.facts[key] = facts[i]
	}
	return err
}

func (s *blobStore) measure(ctx context.Context, deltas []git.Delta) error {
	var ids []string
	for _, delta := range deltas {
		for _, entry := range []datasets.Entry{delta.Old, delta.New} {
			if _, seen := s.sizes[entry.Blob]; isBlob(entry) && !seen {
				s.sizes[entry.Blob] = missingBlob
				ids = append(ids, entry.Blob)
			}
		}
	}
	objects, err := s.repo.Objects(ctx, ids)
	for id, object := range objects {
		s.sizes[id] = object.Size
	}
	return err
}

func (s *blobStore) anyMissing(deltas []git.Delta) bool {
	for _, delta := range deltas {
		if s.sizes[delta.Old.Blob] == missingBlob || s.sizes[delta.New.Blob] == missingBlob {
			return true
		}
	}
	return false
}

// factsOf returns nil for a file that was not scanned.
func (s *blobStore) factsOf(path string, entry datasets.Entry) *source.Facts {
	if key, matters := keyFor(path, entry); matters {
		return s.facts[key]
	}
	return nil
}

// file returns nil for an absent entry.
func (s *blobStore) file(path string, entry datasets.Entry) *graph.File {
	if !entry.Exists() {
		return nil
	}
	if known := s.cached.find(path, entry); known != nil {
		return known
	}
	return graph.NewFile(path, s.factsOf(path, entry))
}

// compare fills in what the two versions of a file tell by themselves.
func (s *blobStore) compare(delta git.Delta) *datasets.FileChange {
	before := s.factsOf(delta.Path, delta.Old)
	after := s.factsOf(delta.Path, delta.New)
	file := &datasets.FileChange{Path: delta.Path, Old: delta.Old, New: delta.New, Kind: source.KindOf(delta.Path, after), Edit: datasets.Content}
	if !delta.New.Exists() {
		file.Kind = source.KindOf(delta.Path, before)
	}
	// Whatever its name, a link can stand for a whole folder of code.
	switch {
	case delta.Old.Mode == git.SubmoduleMode || delta.New.Mode == git.SubmoduleMode:
		file.Kind = datasets.BuildFile
	case (delta.Old.Mode == git.SymlinkMode || delta.New.Mode == git.SymlinkMode) && file.Kind.Harmless():
		file.Kind = datasets.Other
	}
	if delta.Old.Mode == delta.New.Mode {
		file.Edit = source.EditBetween(before, after)
	}
	if before != nil {
		file.CodeLinesBefore = before.CodeLines
	}
	return file
}
