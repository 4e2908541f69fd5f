package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/cisave/cisave/internal/repo/git"
)

// ReadOf is Read for a commit of a provider. Without a prefix, paths may start with its Go module's path or its folder.
func ReadOf(ctx context.Context, repo *git.Repo, commit string, files []string, prefix string) (p Profile, err error) {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return p, err
	}
	blobs := map[string]string{}
	for _, d := range tree {
		blobs[d.Path] = d.New.Blob
	}
	prefixes := []string{prefix}
	if prefix == "" {
		prefixes = []string{repo.Root()}
		if blobs["go.mod"] != "" {
			err = repo.ReadBlobs(ctx, []string{blobs["go.mod"]}, func(_ int, text []byte) { prefixes = append(prefixes, modfile.ModulePath(text)) })
		}
	}
	if err == nil {
		p, err = Read(files, prefixes...)
	}
	if names := slices.Sorted(maps.Keys(p.Measured)); err == nil && !slices.ContainsFunc(names, func(name string) bool { return blobs[name] != "" }) {
		err = fmt.Errorf("the provider has none of the covered files, such as %q; say with --strip where its paths start", names[0])
	}
	return p, err
}

// EditsFrom returns the edits that lead to a revision, or else to the files on disk, from each of the commits that the repository has.
func EditsFrom(ctx context.Context, repo *git.Repo, commits []string, revision string) (map[string][]Edit, error) {
	scratch, err := repo.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	to, err := repo.ResolveCommit(ctx, cmp.Or(revision, "HEAD"))
	if err == nil && revision == "" {
		to, _, err = scratch.WorkTree(ctx, to, func(git.Delta) bool { return false })
	}
	known, problem := repo.Objects(ctx, commits)
	edits := map[string][]Edit{}
	for commit := range known {
		if err == nil {
			edits[commit], err = Edits(ctx, scratch.Repo, commit, to)
		}
	}
	return edits, errors.Join(err, problem)
}
