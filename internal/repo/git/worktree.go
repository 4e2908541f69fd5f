package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/parallel"
)

// WorkTree returns the tree of the files as they are on disk, untracked ones included and ignored ones not,
// and how it differs from a commit. It may be called once.
//
// A difference that leaveOut matches is undone. So that such a file need not be read,
// leaveOut must judge by the path and the old entry alone.
//
// The other files are hashed, but not copied. The view reads them from disk when it is asked about their blobs.
func (s *Scratch) WorkTree(ctx context.Context, commit string, leaveOut func(Delta) bool) (string, []Delta, error) {
	hasSubmodules, err := s.unhideEdits(ctx)
	if err != nil {
		return "", nil, err
	}
	suspects, err := s.suspects(ctx, commit, leaveOut)
	if err != nil {
		return "", nil, err
	}
	copier, err := s.hashFiles(ctx, suspects)
	if err != nil {
		return "", nil, err
	}
	tree, differences, err := s.compareIndex(ctx, commit, hasSubmodules)
	if err != nil {
		return "", nil, err
	}

	// Staged changes and submodules have not been left out yet.
	var kept, leftOut []Delta
	for _, delta := range differences {
		if leaveOut(delta) {
			leftOut = append(leftOut, delta)
		} else {
			kept = append(kept, delta)
		}
	}
	if len(leftOut) > 0 {
		tree, err = s.treeWithout(ctx, leftOut)
		if err != nil {
			return "", nil, err
		}
	}
	if copier != nil {
		s.unstored = newUnstored(s, copier, commit, tree, kept)
	}
	return tree, kept, nil
}

// suspects lists the paths that may differ between the index and the disk, going by their sizes and times.
// Their new entries have no blobs, and those of untracked files are zero.
func (s *Scratch) suspects(ctx context.Context, commit string, leaveOut func(Delta) bool) ([]Delta, error) {
	list := func(args ...string) *parallel.Pending[string] {
		return parallel.Start(func() (string, error) { return s.indexCommand(ctx, "", args...) })
	}
	touched := list("diff-files", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
	untracked := list("ls-files", "-z", "--others", "--exclude-standard")
	staged := list("diff-index", "-z", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--")
	err := cmp.Or(touched.Wait().Err, untracked.Wait().Err, staged.Wait().Err)
	if err != nil {
		return nil, err
	}

	suspects, err := readDeltas(bufio.NewReader(strings.NewReader(touched.Value)))
	if err != nil {
		return nil, err
	}
	for _, path := range splitAtNUL(untracked.Value) {
		// A repository inside this one is listed with a slash.
		suspects = append(suspects, Delta{Path: strings.TrimSuffix(path, "/")})
	}
	isStaged := map[string]bool{}
	for _, path := range splitAtNUL(staged.Value) {
		isStaged[path] = true
	}
	// The old entries are the index's. For a staged path, that is not the commit's, by which leaveOut judges.
	return slices.DeleteFunc(suspects, func(delta Delta) bool { return !isStaged[delta.Path] && leaveOut(delta) }), nil
}

// hashFiles brings the index up to date with the suspects, as `git add` would, but stores no blob.
// It returns a view with the index as it was, in which git can still add the files, or nil if there are none.
func (s *Scratch) hashFiles(ctx context.Context, suspects []Delta) (*Scratch, error) {
	var removed, present []string
	for _, delta := range suspects {
		isDeleted := delta.Old.Exists() && !delta.New.Exists()
		// git puts a repository in the place of a file only once that file's entry is gone.
		becameRepository := delta.New.Mode == SubmoduleMode && delta.Old.Mode != SubmoduleMode
		if isDeleted || becameRepository {
			removed = append(removed, delta.Path)
		}
		if !isDeleted {
			present = append(present, delta.Path)
		}
	}
	if len(removed) > 0 {
		slices.Reverse(removed) // As in treeWithout, removing the last entries first is faster.
		err := s.updateIndex(ctx, removed, "--force-remove")
		if err != nil {
			return nil, err
		}
	}
	if len(present) == 0 {
		return nil, nil
	}
	copier, err := s.withCopyOfIndex("index-before-hashing")
	if err != nil {
		return nil, err
	}
	return copier, s.updateIndex(ctx, present, "--add", "--remove", "--replace", "--info-only")
}

func (s *Scratch) updateIndex(ctx context.Context, paths []string, flags ...string) error {
	args := slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})
	_, err := s.indexCommand(ctx, joinWithNUL(paths), args...)
	return err
}

// compareIndex writes the index as a tree, and returns how that differs from a commit.
func (s *Scratch) compareIndex(ctx context.Context, commit string, hasSubmodules bool) (string, []Delta, error) {
	tree, err := s.writeTree(ctx)
	if err != nil {
		return "", nil, err
	}
	differences, err := s.Diff(ctx, commit, tree)
	if err != nil {
		return "", nil, err
	}
	// Looking inside submodules takes a second pass over every file, so it is done only if there are any.
	isSubmodule := func(delta Delta) bool { return delta.New.Mode == SubmoduleMode }
	if !hasSubmodules && !slices.ContainsFunc(differences, isSubmodule) {
		return tree, differences, nil
	}
	err = s.markChangedSubmodules(ctx)
	if err != nil {
		return "", nil, err
	}
	tree, err = s.writeTree(ctx)
	if err != nil {
		return "", nil, err
	}
	differences, err = s.Diff(ctx, commit, tree)
	return tree, differences, err
}

// treeWithout undoes differences in the index, and returns its tree.
func (s *Scratch) treeWithout(ctx context.Context, differences []Delta) (string, error) {
	var entries strings.Builder
	// git moves all later entries to close each gap, so removing the last ones first is much faster.
	for _, delta := range slices.Backward(differences) {
		// Mode zero removes the entry.
		fmt.Fprintf(&entries, "%o %s\t%s\x00", delta.Old.Mode, cmp.Or(delta.Old.Blob, delta.New.Blob), delta.Path)
	}
	_, err := s.hashedIndexCommand(ctx, entries.String(), "update-index", "-z", "--index-info")
	if err != nil {
		return "", err
	}
	return s.writeTree(ctx)
}

func (s *Scratch) writeTree(ctx context.Context) (string, error) {
	return s.hashedIndexCommand(ctx, "", "write-tree", "--missing-ok")
}

// hashedIndexCommand is indexCommand for the time after the files have been hashed. git hashes a file again
// in every command if it is as new as the index, so the index is first made to look newer.
func (s *Scratch) hashedIndexCommand(ctx context.Context, input string, args ...string) (string, error) {
	later := time.Now().Add(time.Hour)
	err := os.Chtimes(s.index, later, later)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return s.indexCommand(ctx, input, args...)
}

// unhideEdits clears the flags with which users tell git to overlook a file. Tests still read it.
func (s *Scratch) unhideEdits(ctx context.Context) (hasSubmodules bool, err error) {
	listing, err := s.indexCommand(ctx, "", "ls-files", "-v", "--stage", "-z")
	if err != nil {
		return false, err
	}
	var hidden []string
	for record := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		tag, mode, _ := strings.Cut(about, " ")
		hasSubmodules = hasSubmodules || strings.HasPrefix(mode, "160000")
		if tag != "h" && tag != "s" && tag != "S" {
			continue
		}
		// In a sparse checkout, an absent file is not a deleted one.
		_, err := os.Lstat(filepath.Join(s.dir, path))
		if err == nil || tag == "h" {
			hidden = append(hidden, path)
		}
	}
	if len(hidden) == 0 {
		return hasSubmodules, nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		err := s.updateIndex(ctx, hidden, flag)
		if err != nil {
			return false, err
		}
	}
	return hasSubmodules, nil
}

// markChangedSubmodules gives each submodule that still differs from the
// index, by its commit or by edits inside it, a made-up commit of its own.
func (s *Scratch) markChangedSubmodules(ctx context.Context) error {
	status, err := s.hashedIndexCommand(ctx, "",
		"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	var entries strings.Builder
	for record := range strings.SplitSeq(status, "\x00") {
		const state, indexID, path = 2, 7, 8
		parts := strings.SplitN(record, " ", path+1)
		isChange := len(parts) > path && parts[0] == "1"
		if isChange && parts[state][0] == 'S' && parts[state] != "S..." {
			madeUp := strings.Repeat("1", len(parts[indexID]))
			fmt.Fprintf(&entries, "%o %s\t%s\x00", SubmoduleMode, madeUp, parts[path])
		}
	}
	if entries.Len() > 0 {
		_, err = s.hashedIndexCommand(ctx, entries.String(), "update-index", "-z", "--index-info")
	}
	return err
}
