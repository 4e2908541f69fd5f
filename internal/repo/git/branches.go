package git

import (
	"context"
	"slices"
	"strings"
)

// Branch returns the branch that is checked out, or "" if none is.
func (r *Repo) Branch(ctx context.Context) string {
	ref, _ := r.output(ctx, "", "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

var usualDefaultBranches = []string{"main", "master", "trunk"}

// DefaultBranches returns the branch that origin calls its default or, where that is unknown, the usual names.
func (r *Repo) DefaultBranches(ctx context.Context) []string {
	if branch, known := r.originsDefault(ctx); known {
		return []string{branch}
	}
	return usualDefaultBranches
}

func (r *Repo) originsDefault(ctx context.Context) (branch string, known bool) {
	ref, err := r.output(ctx, "", "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	return strings.TrimPrefix(ref, "refs/remotes/origin/"), err == nil
}

// MayBeDefaultBranch reports whether a branch is the default one, or nothing in the clone suggests that another is.
func (r *Repo) MayBeDefaultBranch(ctx context.Context, branch string) bool {
	if defaultBranch, known := r.originsDefault(ctx); known {
		return branch == defaultBranch
	}
	// Projects whose default branch has one of these names usually have a main or a master too.
	if slices.Contains([]string{"develop", "development", "dev"}, branch) {
		return true
	}
	args := []string{"for-each-ref", "--format=%(refname)"}
	for _, name := range usualDefaultBranches {
		args = append(args, "refs/heads/"+name, "refs/remotes/origin/"+name)
	}
	usual, _ := r.output(ctx, "", args...) // If git fails, there is none.
	return usual == "" || slices.Contains(usualDefaultBranches, branch)
}
