package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// unstoredFiles stands in for the blobs of a work tree's changed files, which were hashed but not copied.
// Most callers want only the tree's ID, and of most large files only the size and the number of lines matter.
// So a file is copied only once git itself has to read it.
//
// Its methods may be called concurrently, and on nil, which stands for no files.
type unstoredFiles struct {
	view *Scratch
	// copier has the index from before the hashing, from which git converts each file as it did then.
	copier *Scratch
	// tree is the work tree, and differences are its added and edited files since the commit.
	commit      string
	tree        string
	differences []Delta
	// paths holds, by the ID of each of their blobs, one path that has it.
	paths map[string]string

	// lock guards the indexes, and the fields below.
	lock       sync.Mutex
	isMeasured bool
	measured   []measuredFile
}

// measuredFile is a changed file that git need not read to compare it.
type measuredFile struct {
	Delta
	measurement
}

func newUnstoredFiles(view, copier *Scratch, commit, tree string, differences []Delta) *unstoredFiles {
	u := &unstoredFiles{view: view, copier: copier, commit: commit, tree: tree, paths: map[string]string{}}
	for _, delta := range differences {
		if delta.New.Exists() && delta.New.Mode != SubmoduleMode {
			u.differences = append(u.differences, delta)
			u.paths[delta.New.Blob] = delta.Path
		}
	}
	return u
}

// holds reports whether a blob is that of a changed file.
func (u *unstoredFiles) holds(id string) bool { return u != nil && u.paths[id] != "" }

// objects describes those of the blobs that git need not store. It stores the other changed files.
func (u *unstoredFiles) objects(ctx context.Context, ids []string) (map[string]Object, error) {
	found := map[string]Object{}
	if !slices.ContainsFunc(ids, u.holds) {
		return found, nil
	}
	u.lock.Lock()
	defer u.lock.Unlock()
	if err := u.measure(ctx); err != nil {
		return nil, err
	}

	sizes := map[string]int64{}
	for _, file := range u.measured {
		sizes[file.New.Blob] = file.size
	}
	for _, id := range ids {
		if size, isMeasured := sizes[id]; isMeasured {
			found[id] = Object{ID: id, Type: "blob", Size: size}
		}
	}
	return found, nil
}

// countLines returns the line counts of a commit's files that git need not store, and a commit without
// their changes, in which git can count the rest. A commit of any tree but the work tree comes back as it is.
func (u *unstoredFiles) countLines(ctx context.Context, commit *Commit) (*Commit, map[string]LineCount, error) {
	if u == nil || commit.Tree != u.tree {
		return commit, nil, nil
	}
	u.lock.Lock()
	defer u.lock.Unlock()
	if err := u.measure(ctx); err != nil {
		return nil, nil, err
	}
	if len(u.measured) == 0 {
		return commit, nil, nil
	}

	counts := map[string]LineCount{}
	var counted []Delta
	for _, file := range u.measured {
		counts[file.Path] = LineCount{Added: file.lines}
		counted = append(counted, file.Delta)
	}
	rest, err := u.commitWithout(ctx, commit, counted)
	return rest, counts, err
}

// commitWithout returns a commit like that of the work tree, in which some of the differences are undone.
func (u *unstoredFiles) commitWithout(ctx context.Context, commit *Commit, undone []Delta) (*Commit, error) {
	view, err := u.view.withCopyOfIndex("index-to-count")
	if err != nil {
		return nil, err
	}
	rest := *commit
	rest.Tree, err = view.treeWithout(ctx, undone)
	if err != nil {
		return nil, err
	}
	rest.ID, err = view.NewCommit(ctx, rest.Tree, time.Unix(commit.Time, 0), u.commit)
	if err != nil {
		return nil, err
	}
	return &rest, nil
}

// store copies the changed files among the blobs, so that git can read them.
func (u *unstoredFiles) store(ctx context.Context, ids []string) error {
	if !slices.ContainsFunc(ids, u.holds) {
		return nil
	}
	u.lock.Lock()
	defer u.lock.Unlock()
	changed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !u.holds(id) })
	return u.copyFiles(ctx, changed)
}

// copyFiles stores the blobs. git passes over a file that it has copied before, or whose blob was staged.
func (u *unstoredFiles) copyFiles(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	paths := make([]string, len(ids))
	for i, id := range ids {
		paths[i] = u.paths[id]
	}
	if err := u.copier.updateIndex(ctx, paths, "--add", "--replace"); err != nil {
		return err
	}

	// A file that has changed since it was hashed has just been stored under another ID.
	stored, err := u.copier.storedObjects(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if stored[id].ID == "" {
			return fmt.Errorf("%q changed while it was being read; ignore it, or wait for its writer", u.paths[id])
		}
	}
	return nil
}

// measure goes once through the changed files whose blobs git lacks.
// It measures those that it can, and copies the rest. The caller holds the lock.
func (u *unstoredFiles) measure(ctx context.Context) error {
	if u.isMeasured {
		return nil
	}
	stored, err := u.copier.storedObjects(ctx, slices.Collect(maps.Keys(u.paths)))
	if err != nil {
		return err
	}
	lacking := slices.DeleteFunc(slices.Clone(u.differences), func(delta Delta) bool {
		return stored[delta.New.Blob].ID != ""
	})
	treatments, err := u.copier.treatments(ctx, lacking)
	if err != nil {
		return err
	}

	var measured []measuredFile
	var toCopy []string
	for _, delta := range lacking {
		result, err := measureFile(filepath.Join(u.view.dir, delta.Path), delta, treatments[delta.Path])
		switch {
		case errors.Is(err, errNeedsGit):
			toCopy = append(toCopy, delta.New.Blob)
		case err != nil:
			return err
		default:
			measured = append(measured, measuredFile{Delta: delta, measurement: result})
		}
	}
	if err := u.copyFiles(ctx, toCopy); err != nil {
		return err
	}
	u.measured = measured
	u.isMeasured = true
	return nil
}
