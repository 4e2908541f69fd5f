// Package git reads repositories through the git program. It uses plumbing
// commands with NUL-separated output, so that neither odd paths nor the user's
// settings change a result. It never fetches, and only a [Visit] changes a checkout.
//
// [Open] returns a [Repo], whose methods read commits (log.go), their changes (diff.go) and their
// blobs (objects.go). All of them run git through command.go. A [Scratch] is a view of a Repo in which
// uncommitted work can be made a commit (worktree.go), and then be read by those same methods.
package git

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Repo is a repository, bare or with a work tree.
type Repo struct {
	// Shallow means that history is cut off.
	Shallow bool

	dir, gitDir string
	env         []string
	// partial means that git would fetch an object that it lacks.
	partial bool
	// unstored is nil unless this is a scratch view whose work tree has files that were hashed, but not copied.
	unstored *unstoredFiles
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	probe := &Repo{dir: dir, env: environment()}
	repo := *probe

	// Starting git takes longer than its answers do, so the questions are asked at once.
	var questions errgroup.Group
	questions.Go(func() error {
		answers, err := probe.output(ctx, "rev-parse", "--is-shallow-repository", "--absolute-git-dir")
		isShallow, gitDir, _ := strings.Cut(answers, "\n")
		repo.Shallow = isShallow == "true"
		repo.gitDir = gitDir
		return err
	})
	questions.Go(func() error {
		repo.dir = probe.topFolder(ctx)
		return nil
	})
	questions.Go(func() error {
		repo.partial = probe.isPartialClone(ctx)
		return nil
	})
	if err := questions.Wait(); err != nil {
		return nil, err
	}
	return &repo, nil
}

// redirections are the variables that, inherited from a hook, would point git at another repository.
var redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// environment returns the variables with which git is run.
func environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name)
	})
	return append(inherited,
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // This stops a partial clone's lazy fetches in older versions of git too.
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_OPTIONAL_LOCKS=0",
		"LC_ALL=C",
	)
}

// topFolder returns where git should run. From a subfolder, some commands would show only that folder.
func (r *Repo) topFolder(ctx context.Context) string {
	top, err := r.output(ctx, "rev-parse", "--show-toplevel")
	if err != nil || top == "" {
		return r.dir // A bare repository has no work tree.
	}
	return top
}

func (r *Repo) isPartialClone(ctx context.Context) bool {
	const settings = `^(extensions\.partialclone|remote\..*\.(promisor|partialclonefilter))$`
	_, err := r.output(ctx, "config", "--get-regexp", settings)
	return err == nil
}

// Root returns the top folder of the work tree or, for a bare repository, the folder that was opened.
func (r *Repo) Root() string { return r.dir }

// GitDir returns git's own folder for the work tree.
func (r *Repo) GitDir() string { return r.gitDir }
