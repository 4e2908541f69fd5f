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

	"golang.org/x/sync/errgroup"
)

// WorkTree returns the tree of the files as they are on disk, untracked ones included and ignored ones not,
// and how it differs from a commit. It may be called once.
//
// A difference that leaveOut matches is undone. So that such a file need not be read,
// leaveOut must judge by the path and the old entry alone.
//
// The other files are hashed, but not copied. The view reads them from disk when it is asked about their blobs.
func (s *Scratch) WorkTree(ctx context.Context, head Snapshot, leaveOut func(Delta) bool) (string, []Delta, error) {
	commit := head.Commit
	hasSubmodules, err := s.unhideEdits(ctx)
	if err != nil {
		return "", nil, err
	}
	candidates, hasStaged, err := s.possiblyChanged(ctx, commit, leaveOut)
	if err != nil {
		return "", nil, err
	}
	if len(candidates) == 0 && !hasStaged && !hasSubmodules {
		return head.Tree, nil, nil
	}
	copier, err := s.hashFiles(ctx, candidates)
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
		s.unstored = newUnstoredFiles(s, copier, commit, tree, kept)
	}
	return tree, kept, nil
}

// possiblyChanged lists the paths that may differ between the index and the disk, going by their sizes and times.
// Their new entries have no blobs, and those of untracked files are zero.
// It also reports whether the index differs from the commit.
func (s *Scratch) possiblyChanged(
	ctx context.Context, commit string, leaveOut func(Delta) bool,
) (candidates []Delta, hasStaged bool, err error) {
	var touched, untracked, staged string
	var listings errgroup.Group
	listInto := func(listing *string, args ...string) {
		listings.Go(func() (err error) {
			*listing, err = s.indexCommand(ctx, "", args...)
			return err
		})
	}
	listInto(&touched, "diff-files", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
	listInto(&untracked, "ls-files", "-z", "--others", "--exclude-standard")
	listInto(&staged,
		"diff-index", "-z", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--")
	if err := listings.Wait(); err != nil {
		return nil, false, err
	}

	candidates, err = readDeltas(bufio.NewReader(strings.NewReader(touched)))
	if err != nil {
		return nil, false, err
	}
	for _, path := range splitAtNUL(untracked) {
		// A repository inside this one is listed with a slash.
		candidates = append(candidates, Delta{Path: strings.TrimSuffix(path, "/")})
	}

	isStaged := map[string]bool{}
	for _, path := range splitAtNUL(staged) {
		isStaged[path] = true
	}
	// The old entries are the index's. For a staged path, that is not the commit's, by which leaveOut judges.
	isLeftOut := func(delta Delta) bool { return !isStaged[delta.Path] && leaveOut(delta) }
	return slices.DeleteFunc(candidates, isLeftOut), staged != "", nil
}

// hashFiles brings the index up to date with the candidates, as `git add` would, but stores no blob.
// It returns a view with the index as it was, in which git can still add the files, or nil if there are none.
func (s *Scratch) hashFiles(ctx context.Context, candidates []Delta) (*Scratch, error) {
	var removed, present []string
	for _, delta := range candidates {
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
		if err := s.updateIndex(ctx, removed, "--force-remove"); err != nil {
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

// compareIndex is writeAndDiff, but also shows the submodules whose files have been edited.
func (s *Scratch) compareIndex(ctx context.Context, commit string, hasSubmodules bool) (string, []Delta, error) {
	tree, differences, err := s.writeAndDiff(ctx, commit)
	if err != nil {
		return "", nil, err
	}

	// Looking inside submodules takes a second pass over every file, so it is done only if there are any.
	isSubmodule := func(delta Delta) bool { return delta.New.Mode == SubmoduleMode }
	if !hasSubmodules && !slices.ContainsFunc(differences, isSubmodule) {
		return tree, differences, nil
	}
	if err := s.markChangedSubmodules(ctx); err != nil {
		return "", nil, err
	}
	return s.writeAndDiff(ctx, commit)
}

// writeAndDiff writes the index as a tree, and returns that and how it differs from a commit.
func (s *Scratch) writeAndDiff(ctx context.Context, commit string) (string, []Delta, error) {
	tree, err := s.writeTree(ctx)
	if err != nil {
		return "", nil, err
	}
	differences, err := s.Diff(ctx, commit, tree)
	return tree, differences, err
}

// treeWithout undoes differences in the index, and returns its tree.
func (s *Scratch) treeWithout(ctx context.Context, differences []Delta) (string, error) {
	var entries []string
	// git moves all later entries to close each gap, so removing the last ones first is much faster.
	for _, delta := range slices.Backward(differences) {
		// Mode zero removes the entry, but git still wants a well-formed ID.
		id := cmp.Or(delta.Old.Blob, delta.New.Blob)
		entries = append(entries, indexEntry(delta.Old.Mode, id, delta.Path))
	}
	if err := s.setIndexEntries(ctx, entries); err != nil {
		return "", err
	}
	return s.writeTree(ctx)
}

func indexEntry(mode uint32, id, path string) string { return fmt.Sprintf("%o %s\t%s", mode, id, path) }

// setIndexEntries takes results of indexEntry.
func (s *Scratch) setIndexEntries(ctx context.Context, entries []string) error {
	_, err := s.hashedIndexCommand(ctx, joinWithNUL(entries), "update-index", "-z", "--index-info")
	return err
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

const submoduleModeInOctal = "160000"

// unhideEdits clears the flags with which users tell git to overlook a file. Tests still read it.
func (s *Scratch) unhideEdits(ctx context.Context) (hasSubmodules bool, err error) {
	listing, err := s.indexCommand(ctx, "", "ls-files", "-v", "--stage", "-z")
	if err != nil {
		return false, err
	}

	var hidden []string
	for record := range strings.SplitSeq(listing, "\x00") {
		// A record is "TAG MODE ID STAGE\tPATH".
		entry, path, _ := strings.Cut(record, "\t")
		tag, fromMode, _ := strings.Cut(entry, " ")
		if strings.HasPrefix(fromMode, submoduleModeInOctal) {
			hasSubmodules = true
		}
		if s.isHidden(tag, path) {
			hidden = append(hidden, path)
		}
	}
	if len(hidden) == 0 {
		return hasSubmodules, nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := s.updateIndex(ctx, hidden, flag); err != nil {
			return false, err
		}
	}
	return hasSubmodules, nil
}

// isHidden takes a tag of `git ls-files -v`, and reports whether it could hide a change to the path.
func (s *Scratch) isHidden(tag, path string) bool {
	const (
		assumeUnchanged = "h"
		skipWorktree    = "S"
		bothFlags       = "s"
	)
	switch tag {
	case assumeUnchanged:
		return true
	case skipWorktree, bothFlags:
		// In a sparse checkout, an absent file is not a deleted one.
		_, err := os.Lstat(filepath.Join(s.dir, path))
		return err == nil
	}
	return false
}

// markChangedSubmodules gives each submodule that still differs from the
// index, by its commit or by edits inside it, a made-up commit of its own.
func (s *Scratch) markChangedSubmodules(ctx context.Context) error {
	status, err := s.hashedIndexCommand(ctx, "",
		"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return err
	}

	// These are the fields of a record about a changed entry, as in "Porcelain Format Version 2" of git-status(1).
	const (
		recordType     = 0
		submoduleState = 2
		indexID        = 7
		path           = 8
	)
	var entries []string
	for record := range strings.SplitSeq(status, "\x00") {
		fields := strings.SplitN(record, " ", path+1)
		if len(fields) <= path || fields[recordType] != "1" {
			continue
		}
		// A submodule's state is an S and three flags, which are dots if it is unchanged.
		state := fields[submoduleState]
		if strings.HasPrefix(state, "S") && state != "S..." {
			madeUpID := strings.Repeat("1", len(fields[indexID]))
			entries = append(entries, indexEntry(SubmoduleMode, madeUpID, fields[path]))
		}
	}
	if len(entries) == 0 {
		return nil
	}
	return s.setIndexEntries(ctx, entries)
}
