package git

// This file checks out other commits in the user's own work tree, and then puts everything back.
//
// A second work tree would be simpler, but tests need what git ignores, such as installed packages, and an editable
// install would go on importing the first tree's code.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// These are in the git folder. The first exists only during a visit, and holds all that is needed to end it.
const (
	visitFolder     = "cisave-visit"
	leftoversFolder = "cisave-leftovers"
)

// ErrVisitUnderWay means that another process has the checkout, or was killed before it could put it back.
var ErrVisitUnderWay = errors.New("another search has this checkout, or was killed before it could put it back")

// Visit is a checkout that may be at another commit than the user has left it at.
type Visit struct {
	// Start is a commit with the tracked files as they were found. It is HEAD, unless those had uncommitted edits.
	Start string

	repo  *Repo
	found foundState
	// versions holds the sizes and times of the files that have been written.
	versions map[fileVersion]bool
}

// foundState is how the checkout was found. Its index and its edited files are kept beside this.
type foundState struct {
	// Branch is empty if HEAD was detached.
	Head, Branch string
	// Edited and Deleted hold files of Head, and Untracked the files on disk that it lacks and git does not ignore.
	Edited, Deleted, Untracked []string
}

// StartVisit notes the state of the checkout, and sets its uncommitted edits aside. The caller must call [Visit.End].
func (r *Repo) StartVisit(ctx context.Context) (*Visit, error) {
	v := &Visit{repo: r, versions: map[fileVersion]bool{}}
	if err := r.checkIdle(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(v.kept(), 0o777); err != nil {
		return nil, err
	}
	if err := v.noteState(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(v.kept()))
	}
	if err := v.takeOver(context.WithoutCancel(ctx)); err != nil {
		return nil, errors.Join(err, v.End(ctx))
	}
	return v, nil
}

// checkIdle refuses a checkout whose state is more than its HEAD, its index and its files.
func (r *Repo) checkIdle() error {
	if exists(filepath.Join(r.gitDir, visitFolder)) {
		return ErrVisitUnderWay
	}
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if exists(filepath.Join(r.gitDir, name)) {
			return errors.New("a merge, a rebase or the like is under way; finish or abort it first")
		}
	}
	return nil
}

// EndAbandonedVisit puts back a checkout whose visitor was killed. It reports whether there was one.
func (r *Repo) EndAbandonedVisit(ctx context.Context) (bool, error) {
	v := &Visit{repo: r, versions: map[fileVersion]bool{}}
	content, err := os.ReadFile(v.kept("state.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	// Nothing is changed until the whole state has been written.
	if json.Unmarshal(content, &v.found) != nil {
		return false, os.RemoveAll(v.kept())
	}
	return true, v.End(ctx)
}

// kept returns a path in the visit's folder.
func (v *Visit) kept(names ...string) string {
	return filepath.Join(v.repo.gitDir, visitFolder, filepath.Join(names...))
}

func (v *Visit) index() string { return filepath.Join(v.repo.gitDir, "index") }

// noteState changes nothing in the checkout.
func (v *Visit) noteState(ctx context.Context) error {
	found := &v.found
	head, err := v.repo.Header(ctx, "HEAD")
	if err != nil {
		return err
	}
	found.Head = head.Commit
	found.Branch, _ = v.repo.output(ctx, "symbolic-ref", "--quiet", "HEAD")

	scratch, err := v.repo.Scratch(ctx)
	if err != nil {
		return err
	}
	defer scratch.Close()
	_, differences, err := scratch.WorkTree(ctx, head.Snapshot, func(Delta) bool { return false })
	if err != nil {
		return err
	}
	for _, delta := range differences {
		switch {
		case !delta.Old.Exists():
			found.Untracked = append(found.Untracked, delta.Path)
		case delta.Old.Mode == SubmoduleMode:
		case !delta.New.Exists():
			found.Deleted = append(found.Deleted, delta.Path)
		default:
			found.Edited = append(found.Edited, delta.Path)
		}
	}

	index, err := os.ReadFile(v.index())
	if err != nil {
		return err
	}
	state, _ := json.Marshal(found) // It holds only texts.
	if err := os.WriteFile(v.kept("index"), index, 0o666); err != nil {
		return err
	}
	return os.WriteFile(v.kept("state.json"), state, 0o666)
}

// takeOver makes a commit of the edits, and moves the edited files themselves out of git's reach.
func (v *Visit) takeOver(ctx context.Context) error {
	v.Start = v.found.Head
	if err := os.RemoveAll(filepath.Join(v.repo.gitDir, leftoversFolder)); err != nil {
		return err
	}
	// A new index has neither staged files nor flags that hide edits. Refreshing it spares rewriting every file.
	if _, err := v.repo.output(ctx, "read-tree", v.found.Head); err != nil {
		return err
	}
	v.refreshIndex(ctx)

	if changed := slices.Concat(v.found.Edited, v.found.Deleted); len(changed) > 0 {
		start, err := v.commitEdits(ctx, changed)
		if err != nil {
			return err
		}
		v.Start = start
	}
	if err := v.keepEdits(); err != nil {
		return err
	}
	return v.checkOut(ctx, v.Start)
}

func (v *Visit) commitEdits(ctx context.Context, paths []string) (string, error) {
	update := command{args: []string{"update-index", "--remove", "-z", "--stdin"}, input: joinWithNUL(paths)}
	if _, err := v.repo.run(ctx, update); err != nil {
		return "", err
	}
	tree, err := v.repo.output(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return v.repo.output(ctx, "-c", "user.name=cisave", "-c", "user.email=cisave@invalid",
		"commit-tree", "--no-gpg-sign", "-p", v.found.Head, "-m", "Uncommitted changes", tree)
}

func (v *Visit) refreshIndex(ctx context.Context) {
	_, _ = v.repo.output(ctx, "update-index", "-q", "--refresh") // It fails if files are edited, and only saves time.
}

// Switch checks out a commit. Whatever has been written to tracked files since the last call is moved to the leftovers.
func (v *Visit) Switch(ctx context.Context, commit string) error {
	// To stop halfway would leave a state that is neither commit's.
	ctx = context.WithoutCancel(ctx)
	v.refreshIndex(ctx)
	written, err := v.repo.output(ctx, "diff-files", "-z", "--name-only", "--diff-filter=MT", "--ignore-submodules")
	if err != nil {
		return err
	}
	if err := v.moveToLeftovers(splitAtNUL(written)); err != nil {
		return err
	}
	return v.checkOut(ctx, commit)
}

// checkOut uses plumbing, which runs no hook for checkouts and does not change what `git checkout -` means.
func (v *Visit) checkOut(ctx context.Context, commit string) error {
	tree, err := v.repo.output(ctx, "write-tree")
	if err != nil {
		return err
	}
	deltas, err := v.repo.Diff(ctx, tree, commit)
	if err != nil {
		return err
	}
	v.noteVersions(deltas)
	if err := v.clearWay(deltas); err != nil {
		return err
	}
	if _, err := v.repo.output(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	v.tellVersionsApart(deltas)
	_, err = v.repo.output(ctx, "update-ref", "--no-deref", "-m", "cisave culprit", "HEAD", commit)
	return err
}

// End puts back HEAD, the index and the files. New files that git does not ignore are moved to the leftovers.
func (v *Visit) End(ctx context.Context) error {
	if err := v.putBack(context.WithoutCancel(ctx)); err != nil {
		const text = "the checkout could not be put back, and its uncommitted files are in %s: %w"
		return fmt.Errorf(text, v.kept("files"), err)
	}
	return os.RemoveAll(v.kept())
}

func (v *Visit) putBack(ctx context.Context) error {
	// A visit that was cut short while it started may not have set all edits aside.
	if err := v.keepEdits(); err != nil {
		return err
	}
	if err := v.Switch(ctx, v.found.Head); err != nil {
		return err
	}
	for _, path := range v.found.Deleted {
		v.remove(path)
	}
	if err := v.returnKeptFiles(); err != nil {
		return err
	}
	if err := v.removeNewFiles(ctx); err != nil {
		return err
	}

	if err := os.Rename(v.kept("index"), v.index()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	v.refreshIndex(ctx)
	if v.found.Branch == "" {
		return nil
	}
	_, err := v.repo.output(ctx, "symbolic-ref", "HEAD", v.found.Branch)
	return err
}
