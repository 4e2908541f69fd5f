package mine

import (
	"context"
	"fmt"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
)

// Checkout is a tree, seen from a base.
type Checkout struct {
	// Steps lead from the base to the tree, oldest first.
	Steps []*datasets.Commit
	// Graph is the import graph of the tree.
	Graph *graph.Graph
	// Previous holds the base's version of each path that a step changed, or nil if it had none.
	Previous map[string]*graph.File
}

// Chain mines a chain of first parents, given newest first. The last one's parent is the base.
// Without withAncestry it reads nothing before the base, which is faster, and the steps have no Ancestry.
func Chain(
	ctx context.Context, repo *git.Repo, chain []string, base string, withAncestry bool, cache *ScanCache,
) (Checkout, error) {
	commits, err := logOfChain(ctx, repo, chain[0], base, withAncestry)
	if err != nil {
		return Checkout{}, err
	}
	miner := newMiner(repo, commits, cache)
	if !withAncestry {
		miner.withAncestry = false
	}

	targets := targets{}
	for _, id := range chain {
		targets[id] = nil
	}
	steps, err := miner.mineAll(ctx, targets)
	if err != nil {
		return Checkout{}, err
	}
	if miner.blobs.unreadPath != "" {
		return Checkout{}, fmt.Errorf(
			"this clone lacks a version of %q; check out without a partial-clone filter", miner.blobs.unreadPath)
	}

	// The miner's first step sets up the base.
	previous := versionsBefore(miner.steps[1:])
	return Checkout{Steps: steps, Graph: miner.graph, Previous: previous}, nil
}

// logOfChain returns all of the tip's ancestors if withAncestry, and else the base and those that come after it.
func logOfChain(ctx context.Context, repo *git.Repo, tip, base string, withAncestry bool) ([]git.Commit, error) {
	if withAncestry {
		return repo.Log(ctx, []string{tip})
	}
	afterBase, err := repo.Log(ctx, []string{tip, "^" + base})
	if err != nil {
		return nil, err
	}
	return append([]git.Commit{{ID: base}}, afterBase...), nil
}

// versionsBefore returns the version that each changed path had before the first of the steps.
func versionsBefore(steps []step) map[string]*graph.File {
	versions := map[string]*graph.File{}
	for _, step := range steps {
		for _, change := range step.changes {
			if _, seen := versions[change.Path]; !seen {
				versions[change.Path] = change.Previous
			}
		}
	}
	return versions
}

// GraphOf returns the import graph of a tree, without reading any history.
func GraphOf(ctx context.Context, repo *git.Repo, treeID string, cache *ScanCache) (*graph.Graph, error) {
	miner := newMiner(repo, nil, cache)
	tree, err := miner.blobs.listTree(ctx, treeID)
	if err != nil {
		return nil, err
	}
	if err := miner.blobs.measure(ctx, tree.uncached); err != nil {
		return nil, err
	}
	if err := miner.blobs.scan(ctx, nil, tree.uncached); err != nil {
		return nil, err
	}
	miner.advance(noCommit, miner.blobs.versionsOf(tree))
	return miner.graph, nil
}
