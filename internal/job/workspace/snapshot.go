package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/repo/git"
)

// Snapshot names the files on disk at one moment.
type Snapshot struct {
	history.Subject
	// Edits is a digest of the uncommitted changes to tracked files. It is empty if there are none.
	Edits string
	// EditedFile is one of the files that Edits covers.
	EditedFile string
	// Ignore holds the globs of the files whose uncommitted changes were left out.
	Ignore []string

	// header is that of the commit.
	header git.Header
	// differences holds the uncommitted changes.
	differences []git.Delta
}

// View says which uncommitted changes a snapshot sees.
type View struct {
	// Ignore holds globs of files that never matter.
	Ignore []string
	// TrackedOnly spares reading the new files, which may be large.
	TrackedOnly bool
}

// OwnView returns the view that the configuration gives this job's suite.
func (w *Workspace) OwnView() View { return View{Ignore: w.Scope().Ignore} }

// Snapshot looks at the files on disk.
func (w *Workspace) Snapshot(ctx context.Context, view View) (Snapshot, error) {
	scratch, err := w.Repo.Scratch(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer scratch.Close()
	return w.snapshotIn(ctx, scratch, view)
}

// snapshotIn also writes the snapshot's tree to the scratch view of the repository.
func (w *Workspace) snapshotIn(ctx context.Context, scratch *git.Scratch, view View) (Snapshot, error) {
	header, err := w.Repo.Header(ctx, "HEAD")
	if err != nil {
		return Snapshot{}, errors.New("the repository has no commit checked out")
	}
	head := header.Commit
	subject := history.Subject{
		Suite:       w.Suite(),
		Line:        w.Line(),
		PullRequest: w.pullRequest(),
		Commit:      head,
		CommittedAt: header.CommittedAt,
		Parents:     header.Parents,
		Head:        w.CI.MergedCommit(head, header.Parents),

		SameRepository: w.isFromSameRepository(),
	}

	tree, differences, err := scratch.WorkTree(ctx, header.Snapshot, w.leavesOut(view))
	if err != nil {
		return Snapshot{}, err
	}
	subject.Tree = tree
	snapshot := Snapshot{Subject: subject, Ignore: view.Ignore, header: header, differences: differences}
	for _, delta := range differences {
		snapshot.Uncommitted = cmp.Or(snapshot.Uncommitted, delta.Path)
		if delta.Old.Exists() {
			snapshot.Edits = Digest(snapshot.Edits, fmt.Sprint(delta))
			snapshot.EditedFile = delta.Path
		}
	}
	return snapshot, nil
}

// leavesOut returns a function that reports whether an uncommitted change is no part of a snapshot.
func (w *Workspace) leavesOut(view View) func(git.Delta) bool {
	scope := config.Scope{Ignore: view.Ignore}
	outputs := w.outputFiles()
	return func(delta git.Delta) bool {
		if scope.Ignores(delta.Path) {
			return true
		}
		isTracked := delta.Old.Exists()
		return !isTracked && (view.TrackedOnly || outputs.has(delta.Path))
	}
}

// outputFiles are the files that cisave and the job write. Its paths start from the repository's root.
type outputFiles struct {
	root    string
	store   string
	globs   []string
	streams []fs.FileInfo
}

func (w *Workspace) outputFiles() outputFiles {
	outputs := outputFiles{root: w.Repo.Root(), store: w.fromRoot(sqlite.File(w.History)), streams: w.Streams}
	for _, output := range w.Outputs {
		outputs.globs = append(outputs.globs, w.fromRoot(output))
	}
	return outputs
}

func (o outputFiles) has(file string) bool {
	return o.isStore(file) || o.matchesGlob(file) || o.isStream(file)
}

func (o outputFiles) isStore(file string) bool {
	return datasets.Subsystem(file) == sqlite.DefaultFolder || file == o.store || file == o.store+"-journal"
}

func (o outputFiles) matchesGlob(file string) bool {
	return slices.ContainsFunc(o.globs, func(glob string) bool {
		return glob == file || doublestar.MatchUnvalidated(glob, file)
	})
}

func (o outputFiles) isStream(file string) bool {
	info, err := os.Stat(filepath.Join(o.root, file))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(o.streams, func(stream fs.FileInfo) bool { return os.SameFile(stream, info) })
}
