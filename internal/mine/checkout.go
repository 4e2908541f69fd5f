package mine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/git"
)

// Checkout is a work tree, seen from a base.
type Checkout struct {
	// Steps lead from the base to the files on disk, oldest first.
	Steps []*datasets.Commit
	Tests []*datasets.TestFile
}

// Since mines everything that lies between a base and the files on disk, whose
// last commit is head. Uncommitted work becomes a last step, dated now.
func Since(ctx context.Context, repo *git.Repo, base, head string, now time.Time) (Checkout, error) {
	scratch, err := repo.Scratch(ctx)
	if err != nil {
		return Checkout{}, err
	}
	defer scratch.Close()
	path, err := pathFrom(ctx, scratch, base, head, now)
	if err != nil || len(path) == 0 {
		return Checkout{}, err
	}
	miner, err := New(ctx, scratch.Repo, path[:1])
	if err != nil {
		return Checkout{}, err
	}
	targets := Targets{}
	for _, id := range path {
		targets[id] = nil
	}
	var checkout Checkout
	err = miner.Mine(ctx, targets, func(commits []*datasets.Commit) error {
		checkout.Steps = append(checkout.Steps, commits...)
		return nil
	})
	if err == nil && miner.blobs.unread != "" {
		err = fmt.Errorf("this clone lacks a version of %q; check out without a partial-clone filter", miner.blobs.unread)
	}
	checkout.Tests = miner.Tests()
	return checkout, err
}

// pathFrom returns a chain of first parents, newest first, whose last has the base as its parent.
func pathFrom(ctx context.Context, scratch *git.Scratch, base, head string, now time.Time) ([]string, error) {
	if !scratch.IsAncestor(ctx, base, head) {
		if scratch.Shallow {
			return nil, fmt.Errorf("this shallow clone does not link the base %.12s to HEAD; check out with full history (fetch-depth: 0)", base)
		}
		return nil, fmt.Errorf("the base %.12s is not an ancestor of HEAD; pass a tested commit that is, such as `git merge-base HEAD %.12s`", base, base)
	}
	path, err := scratch.FirstParents(ctx, head, datasets.MaxCarry)
	if err != nil {
		return nil, err
	}
	headTree, err := scratch.TreeOf(ctx, head)
	if err != nil {
		return nil, err
	}
	if steps := slices.Index(path, base); steps >= 0 {
		path = path[:steps]
	} else {
		// The base came in through a merge, or lies far back. One step, like a
		// merge of HEAD into the base, then holds the whole difference.
		merge, err := scratch.NewCommit(ctx, headTree, now, base, head)
		if err != nil {
			return nil, err
		}
		path, head = []string{merge}, merge
	}
	workTree, err := scratch.WorkTree(ctx)
	if err != nil || workTree == headTree {
		return path, err
	}
	uncommitted, err := scratch.NewCommit(ctx, workTree, now, head)
	return append([]string{uncommitted}, path...), err
}
