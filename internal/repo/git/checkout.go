package git

import (
	"context"
	"slices"
)

// CheckOut makes a new clone, at a commit, which borrows the repository's objects. dir must be absolute.
func (r *Repo) CheckOut(ctx context.Context, commit, dir string) error {
	source := &Repo{dir: r.dir, env: append(slices.Clone(r.env), "GIT_ALLOW_PROTOCOL=file")}
	_, err := source.output(ctx, "", "clone", "--quiet", "--shared", "--no-checkout", "--config=core.autocrlf=false", "--", ".", dir)
	if err == nil {
		_, err = (&Repo{dir: dir, env: r.env}).output(ctx, "", "checkout", "--quiet", "--detach", commit)
	}
	return err
}

// HasEdits reports whether a commit is checked out, with tracked files that differ from it.
func (r *Repo) HasEdits(ctx context.Context, commit string) bool {
	head, _ := r.ResolveCommit(ctx, "HEAD")
	edits, _ := r.output(ctx, "", "status", "--porcelain", "--untracked-files=no") // A bare repository has none.
	return head == commit && edits != ""
}
