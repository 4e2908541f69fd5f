package job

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

// snapshot is the files on disk at one moment.
type snapshot struct {
	history.Subject
	// edits is a digest of the uncommitted changes to tracked files, and edited one of those files.
	edits, edited string
	ignore        []string
	header        git.Header
}

// fileRange says which files a snapshot looks at.
type fileRange int

const (
	allFiles fileRange = iota
	// trackedFiles spares reading the new files, which may be large.
	trackedFiles
)

func (w *Workspace) snapshot(ctx context.Context, scratch *git.Scratch, scope config.Scope, files fileRange) (snapshot, error) {
	head, err := w.Repo.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return snapshot{}, errors.New("the repository has no commit checked out")
	}
	header, err := w.Repo.Header(ctx, head)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{ignore: scope.Ignore, header: header, Subject: history.Subject{
		Suite: w.Suite(), Line: w.line(ctx), PullRequest: w.pullRequest(), Commit: head, CommittedAt: header.CommittedAt, Parents: header.Parents,
	}}
	if len(s.Parents) == 2 && w.CI.MergeParent != 0 && cmp.Or(w.CI.Merge, head) == head {
		s.Head = s.Parents[w.CI.MergeParent-1]
	}
	isNotOurs := w.leaveOut(scope)
	tree, differences, err := scratch.WorkTree(ctx, head, func(delta git.Delta) bool {
		return (files == trackedFiles && !delta.Old.Exists()) || isNotOurs(delta)
	})
	s.Tree = tree
	for _, delta := range differences {
		s.Uncommitted = cmp.Or(s.Uncommitted, delta.Path)
		if delta.Old.Exists() {
			s.edits = digest(s.edits, fmt.Sprint(delta))
			s.edited = delta.Path
		}
	}
	return s, err
}

// freshSnapshot sees the files as the maker of a plan did, if there is one.
func (w *Workspace) freshSnapshot(ctx context.Context, plan *Plan, files fileRange) (snapshot, error) {
	scope := w.scope()
	if plan != nil {
		scope.Ignore = plan.Ignore
	}
	scratch, err := w.Repo.Scratch(ctx)
	if err != nil {
		return snapshot{}, err
	}
	defer scratch.Close()
	return w.snapshot(ctx, scratch, scope, files)
}

// leaveOut matches the uncommitted changes that are not the project's.
func (w *Workspace) leaveOut(scope config.Scope) func(git.Delta) bool {
	store := w.FromRoot(sqlite.File(w.History))
	outputs := make([]string, len(w.Outputs))
	for i, output := range w.Outputs {
		outputs[i] = w.FromRoot(output)
	}
	return func(delta git.Delta) bool {
		if ignored := scope.Ignores(delta.Path); ignored || delta.Old.Exists() {
			return ignored
		}
		info, err := os.Stat(filepath.Join(w.Repo.Root(), delta.Path))
		return datasets.Subsystem(delta.Path) == sqlite.DefaultFolder || delta.Path == store || delta.Path == store+"-journal" ||
			slices.ContainsFunc(outputs, func(output string) bool {
				return output == delta.Path || doublestar.MatchUnvalidated(output, delta.Path)
			}) ||
			(err == nil && slices.ContainsFunc(w.Streams, func(stream fs.FileInfo) bool { return os.SameFile(stream, info) }))
	}
}
