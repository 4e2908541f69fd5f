package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Scratch is a view of a repository whose new objects and index live in a
// temporary folder. It lets uncommitted work be read like any other commit.
type Scratch struct {
	*Repo
	folder string
}

// Scratch returns a new view, which the caller must close.
func (r *Repo) Scratch(ctx context.Context) (*Scratch, error) {
	paths, err := r.output(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	objects, index, _ := strings.Cut(paths, "\n")
	folder, err := os.MkdirTemp("", "cisave-")
	if err != nil {
		return nil, err
	}
	view := *r
	view.env = append(slices.Clone(r.env), "GIT_OBJECT_DIRECTORY="+folder, "GIT_INDEX_FILE="+filepath.Join(folder, "index"))
	scratch := &Scratch{Repo: &view, folder: folder}
	err = errors.Join(
		os.Mkdir(filepath.Join(folder, "info"), 0o700),
		os.WriteFile(filepath.Join(folder, "info", "alternates"), []byte(objects+"\n"), 0o600),
		copyIndex(index, filepath.Join(folder, "index")))
	if err != nil {
		scratch.Close()
		return nil, err
	}
	return scratch, nil
}

// copyIndex keeps the file's time, by which git knows which entries to distrust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Close removes the temporary folder.
func (s *Scratch) Close() { _ = os.RemoveAll(s.folder) }

// indexCommand runs git on the private index, whatever the user's settings would otherwise write or skip.
func (s *Scratch) indexCommand(ctx context.Context, input string, args ...string) (string, error) {
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.safecrlf=false", "-c", "core.ignoreStat=false", "-c", "core.hooksPath=" + s.folder}
	return s.output(ctx, input, append(settings, args...)...)
}

// WorkTree returns the tree of the files as they are on disk, untracked ones
// included and ignored ones not, and how it differs from a commit. A difference
// that leaveOut matches is undone.
func (s *Scratch) WorkTree(ctx context.Context, commit string, leaveOut func(Delta) bool) (tree string, differences []Delta, err error) {
	hasSubmodules, err := s.unhideEdits(ctx)
	if err != nil {
		return "", nil, err
	}
	if _, err := s.indexCommand(ctx, "", "add", "--all"); err != nil {
		return "", nil, err
	}
	tree, differences, err = s.writeTree(ctx, commit)
	// Looking inside submodules takes a second pass over every file.
	if err == nil && (hasSubmodules || slices.ContainsFunc(differences, func(d Delta) bool { return d.New.Mode == SubmoduleMode })) {
		if err = s.markChangedSubmodules(ctx); err == nil {
			tree, differences, err = s.writeTree(ctx, commit)
		}
	}
	if err != nil {
		return "", nil, err
	}
	var undo strings.Builder
	differences = slices.DeleteFunc(differences, func(delta Delta) bool {
		if !leaveOut(delta) {
			return false
		}
		// Mode zero removes the entry.
		fmt.Fprintf(&undo, "%o %s\t%s\x00", delta.Old.Mode, cmp.Or(delta.Old.Blob, delta.New.Blob), delta.Path)
		return true
	})
	if undo.Len() == 0 {
		return tree, differences, nil
	}
	if _, err := s.indexCommand(ctx, undo.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", nil, err
	}
	tree, err = s.indexCommand(ctx, "", "write-tree", "--missing-ok")
	return tree, differences, err
}

func (s *Scratch) writeTree(ctx context.Context, commit string) (tree string, differences []Delta, err error) {
	if tree, err = s.indexCommand(ctx, "", "write-tree", "--missing-ok"); err == nil {
		differences, err = s.Diff(ctx, commit, tree)
	}
	return tree, differences, err
}

// unhideEdits clears the flags with which users tell git to overlook a file. Tests still read it.
func (s *Scratch) unhideEdits(ctx context.Context) (hasSubmodules bool, err error) {
	listing, err := s.indexCommand(ctx, "", "ls-files", "-v", "--stage", "-z")
	if err != nil {
		return false, err
	}
	var hidden strings.Builder
	for record := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		tag, mode, _ := strings.Cut(about, " ")
		if hasSubmodules = hasSubmodules || strings.HasPrefix(mode, "160000"); tag != "h" && tag != "s" && tag != "S" {
			continue
		}
		// In a sparse checkout, an absent file is not a deleted one.
		if _, err := os.Lstat(filepath.Join(s.dir, path)); err == nil || tag == "h" {
			hidden.WriteString(path + "\x00")
		}
	}
	if hidden.Len() == 0 {
		return hasSubmodules, nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if _, err := s.indexCommand(ctx, hidden.String(), "update-index", flag, "-z", "--stdin"); err != nil {
			return false, err
		}
	}
	return hasSubmodules, nil
}

// markChangedSubmodules gives each submodule that still differs from the
// index, by its commit or by edits inside it, a made-up commit of its own.
func (s *Scratch) markChangedSubmodules(ctx context.Context) error {
	status, err := s.indexCommand(ctx, "", "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	var entries strings.Builder
	for record := range strings.SplitSeq(status, "\x00") {
		const state, indexID, path = 2, 7, 8
		if parts := strings.SplitN(record, " ", path+1); len(parts) > path && parts[0] == "1" && parts[state][0] == 'S' && parts[state] != "S..." {
			fmt.Fprintf(&entries, "%o %s\t%s\x00", SubmoduleMode, strings.Repeat("1", len(parts[indexID])), parts[path])
		}
	}
	if entries.Len() > 0 {
		_, err = s.indexCommand(ctx, entries.String(), "update-index", "-z", "--index-info")
	}
	return err
}

// TreeOf returns a commit's tree.
func (r *Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.output(ctx, "", "rev-parse", "--verify", commit+"^{tree}")
}

// MergeTree returns the tree of a merge of two commits. A conflict is an error.
func (s *Scratch) MergeTree(ctx context.Context, first, second string) (string, error) {
	return s.output(ctx, "", "merge-tree", "--write-tree", "--no-messages", "--end-of-options", first, second)
}

// NewCommit makes a commit without a message, by the author of its last parent.
func (s *Scratch) NewCommit(ctx context.Context, tree string, when time.Time, parents ...string) (string, error) {
	email, err := s.output(ctx, "", "rev-list", "--max-count=1", "--format=%ae", parents[len(parents)-1], "--")
	if err != nil {
		return "", err
	}
	_, email, _ = strings.Cut(email, "\n")
	identity := "cisave <" + email + "> " + strconv.FormatInt(when.Unix(), 10) + " +0000"
	text := "tree " + tree + "\nparent " + strings.Join(parents, "\nparent ") + "\nauthor " + identity + "\ncommitter " + identity + "\n\n"
	return s.output(ctx, text, "hash-object", "-t", "commit", "-w", "--stdin")
}
