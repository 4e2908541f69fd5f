package git

import (
	"context"
	"slices"
)

// CheckOut makes a new clone, at a commit, which borrows the repository's objects. dir must be absolute.
func (r *Repo) CheckOut(ctx context.Context, commit, dir string) error {
	origin := &Repo{dir: r.dir, env: append(slices.Clone(r.env), "GIT_ALLOW_PROTOCOL=file")}
	_, err := origin.output(ctx,
		"clone", "--quiet", "--shared", "--no-checkout", "--config=core.autocrlf=false", "--", ".", dir)
	if err != nil {
		return err
	}
	clone := &Repo{dir: dir, env: r.env}
	_, err = clone.output(ctx, "checkout", "--quiet", "--detach", commit)
	return err
}

// HasEdits reports whether a commit is checked out, with tracked files that differ from it.
func (r *Repo) HasEdits(ctx context.Context, commit string) bool {
	head, _ := r.ResolveCommit(ctx, "HEAD")
	edits, _ := r.output(ctx, "status", "--porcelain", "--untracked-files=no") // A bare repository has none.
	return head == commit && edits != ""
}

// Files lists the work tree's tracked and untracked files, but not the ignored ones.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	listing, err := r.output(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	return splitAtNUL(listing), err
}
