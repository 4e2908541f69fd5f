package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/cleanup"
)

// Scratch is a view of a repository whose new objects and index live in a
// temporary folder. It lets uncommitted work be read like any other commit.
type Scratch struct {
	*Repo
	temp *cleanup.Folder
	// index is the path of the view's own index.
	index string
}

// Scratch returns a new view, which the caller must close.
func (r *Repo) Scratch(ctx context.Context) (*Scratch, error) {
	paths, err := r.output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	realObjects, realIndex, _ := strings.Cut(paths, "\n")

	temp, err := cleanup.NewFolder()
	if err != nil {
		return nil, err
	}
	index := filepath.Join(temp.Path, "index")
	view := *r
	view.env = append(slices.Clone(r.env), "GIT_OBJECT_DIRECTORY="+temp.Path, "GIT_INDEX_FILE="+index)
	scratch := &Scratch{Repo: &view, temp: temp, index: index}

	if err := scratch.startFrom(realObjects, realIndex); err != nil {
		scratch.Close()
		return nil, err
	}
	return scratch, nil
}

// startFrom lets the view read the repository's objects, and gives it a copy of the repository's index.
func (s *Scratch) startFrom(objects, index string) error {
	info := filepath.Join(s.temp.Path, "info")
	if err := os.Mkdir(info, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(info, "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return err
	}
	return copyIndex(index, s.index)
}

// Close removes the temporary folder.
func (s *Scratch) Close() { s.temp.Remove() }

// withCopyOfIndex returns a view that shares this one's objects and folder, and whose index starts as a copy.
func (s *Scratch) withCopyOfIndex(name string) (*Scratch, error) {
	index := filepath.Join(s.temp.Path, name)
	if err := copyIndex(s.index, index); err != nil {
		return nil, err
	}
	view := *s.Repo
	view.env = append(slices.Clone(s.env), "GIT_INDEX_FILE="+index)
	view.unstored = nil
	return &Scratch{Repo: &view, temp: s.temp, index: index}, nil
}

// copyIndex keeps the file's time, by which git knows which entries to distrust. There need not be an index.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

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
	return s.run(ctx, command{args: append(settings, args...), input: input})
}

// MergeTree returns the tree of a merge of two commits. A conflict is an error.
func (s *Scratch) MergeTree(ctx context.Context, first, second string) (string, error) {
	return s.output(ctx, "merge-tree", "--write-tree", "--no-messages", "--end-of-options", first, second)
}

// NewCommit makes a commit without a message, by the author of its last parent. There must be a parent.
func (s *Scratch) NewCommit(ctx context.Context, tree string, when time.Time, parents ...string) (string, error) {
	listing, err := s.output(ctx, "rev-list", "--max-count=1", "--format=%ae", parents[len(parents)-1], "--")
	if err != nil {
		return "", err
	}
	_, email, _ := strings.Cut(listing, "\n") // git's own "commit" line comes first.
	identity := fmt.Sprintf("cisave <%s> %d +0000", email, when.Unix())

	var object strings.Builder
	fmt.Fprintf(&object, "tree %s\n", tree)
	for _, parent := range parents {
		fmt.Fprintf(&object, "parent %s\n", parent)
	}
	fmt.Fprintf(&object, "author %s\ncommitter %s\n\n", identity, identity)
	return s.run(ctx, command{args: []string{"hash-object", "-t", "commit", "-w", "--stdin"}, input: object.String()})
}
