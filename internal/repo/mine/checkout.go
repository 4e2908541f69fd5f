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
	Graph *graph.Graph
	// Previous holds the base's version of each path that a step changed, or nil if it had none.
	Previous map[string]*graph.File
}

// Chain mines a chain of first parents, given newest first. The last one's parent is the base.
// Unless it looks back, it reads nothing before that, and the steps have no History.
func Chain(ctx context.Context, repo *git.Repo, chain []string, base string, looksBack bool, scans *ScanCache) (Checkout, error) {
	var commits []git.Commit
	tips := []string{chain[0]}
	if !looksBack {
		commits = []git.Commit{{ID: base}}
		tips = append(tips, "^"+base)
	}
	later, err := repo.Log(ctx, tips)
	if err != nil {
		return Checkout{}, err
	}
	miner := newMiner(repo, append(commits, later...), scans)
	miner.looksBack = miner.looksBack && looksBack
	targets := Targets{}
	for _, id := range chain {
		targets[id] = nil
	}
	checkout := Checkout{Graph: miner.graph, Previous: map[string]*graph.File{}}
	err = miner.Mine(ctx, targets, func(commits []*datasets.Commit) error {
		checkout.Steps = append(checkout.Steps, commits...)
		return nil
	})
	if err != nil {
		return Checkout{}, err
	}
	if miner.blobs.unread != "" {
		return Checkout{}, fmt.Errorf("this clone lacks a version of %q; check out without a partial-clone filter", miner.blobs.unread)
	}
	for _, step := range miner.trail[1:] { // The first step sets up the base.
		for _, change := range step.undo {
			if _, seen := checkout.Previous[change.Path]; !seen {
				checkout.Previous[change.Path] = change.Previous
			}
		}
	}
	return checkout, nil
}

// GraphOf returns the import graph of a tree, without reading any history.
func GraphOf(ctx context.Context, repo *git.Repo, tree string, scans *ScanCache) (*graph.Graph, error) {
	files, err := repo.Tree(ctx, tree)
	if err != nil {
		return nil, err
	}
	miner := newMiner(repo, nil, scans)
	if err := miner.blobs.scan(ctx, scans.lacking(files)); err != nil {
		return nil, err
	}
	scans.restock(files, miner.blobs)
	miner.advance(-1, files)
	return miner.graph, nil
}
