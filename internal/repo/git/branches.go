package git

import (
	"context"
	"slices"
	"strings"
)

// Branch returns the branch that is checked out, or "" if none is.
func (r *Repo) Branch(ctx context.Context) string {
	ref, _ := r.output(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

var (
	usualDefaultBranches = []string{"main", "master", "trunk"}
	// A project whose default branch is one of these usually has a main or a master too.
	developmentBranches = []string{"develop", "development", "dev"}
)

// DefaultBranches returns the branch that origin calls its default or, where that is unknown, the usual names.
func (r *Repo) DefaultBranches(ctx context.Context) []string {
	if branch, known := r.originsDefault(ctx); known {
		return []string{branch}
	}
	return usualDefaultBranches
}

func (r *Repo) originsDefault(ctx context.Context) (branch string, known bool) {
	ref, err := r.output(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	return strings.TrimPrefix(ref, "refs/remotes/origin/"), err == nil
}

// MayBeDefaultBranch reports whether a branch is the default one, or nothing in the clone suggests that another is.
func (r *Repo) MayBeDefaultBranch(ctx context.Context, branch string) bool {
	if defaultBranch, known := r.originsDefault(ctx); known {
		return branch == defaultBranch
	}
	if slices.Contains(usualDefaultBranches, branch) || slices.Contains(developmentBranches, branch) {
		return true
	}
	return !r.hasUsualDefaultBranch(ctx)
}

// hasUsualDefaultBranch looks at the clone's own branches and at origin's. If git fails, there is none.
func (r *Repo) hasUsualDefaultBranch(ctx context.Context) bool {
	args := []string{"for-each-ref", "--format=%(refname)"}
	for _, name := range usualDefaultBranches {
		args = append(args, "refs/heads/"+name, "refs/remotes/origin/"+name)
	}
	refs, _ := r.output(ctx, args...)
	return refs != ""
}
