package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/cleanup"
)

// Scratch is a view of a repository whose new objects and index live in a
// temporary folder. It lets uncommitted work be read like any other commit.
type Scratch struct {
	*Repo
	temp  *cleanup.Folder
	index string
}

// Scratch returns a new view, which the caller must close.
func (r *Repo) Scratch(ctx context.Context) (*Scratch, error) {
	paths, err := r.output(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	objects, index, _ := strings.Cut(paths, "\n")
	temp, err := cleanup.NewFolder()
	if err != nil {
		return nil, err
	}
	folder := temp.Path
	view := *r
	scratch := &Scratch{Repo: &view, temp: temp, index: filepath.Join(folder, "index")}
	view.env = append(slices.Clone(r.env), "GIT_OBJECT_DIRECTORY="+folder, "GIT_INDEX_FILE="+scratch.index)
	err = errors.Join(
		os.Mkdir(filepath.Join(folder, "info"), 0o700),
		os.WriteFile(filepath.Join(folder, "info", "alternates"), []byte(objects+"\n"), 0o600),
		copyIndex(index, scratch.index))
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
func (s *Scratch) Close() { s.temp.Remove() }

// indexCommand runs git on the private index, whatever the user's settings would otherwise write or skip.
// It compresses nothing, since the objects live for a moment. git would compress a huge file even to hash it.
func (s *Scratch) indexCommand(ctx context.Context, input string, args ...string) (string, error) {
	settings := []string{
		"-c", "core.splitIndex=false",
		"-c", "core.fsmonitor=false",
		"-c", "core.safecrlf=false",
		"-c", "core.ignoreStat=false",
		"-c", "core.hooksPath=" + s.temp.Path,
		"-c", "core.looseCompression=0",
		"-c", "pack.compression=0",
	}
	return s.output(ctx, input, append(settings, args...)...)
}

// withCopyOfIndex returns a view that shares this one's objects and folder, and whose index starts as a copy.
func (s *Scratch) withCopyOfIndex(name string) (*Scratch, error) {
	index := filepath.Join(s.temp.Path, name)
	view := *s.Repo
	view.env = append(slices.Clone(s.env), "GIT_INDEX_FILE="+index)
	view.unstored = nil
	return &Scratch{Repo: &view, temp: s.temp, index: index}, copyIndex(s.index, index)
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
