package mine

// This file reads from git all that a batch of commits needs. It never touches the import graph, so the next batch can
// be read while the graph is carried through the last one.

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
)

// readCommit is a commit with all its facts but those that come from the import graph.
type readCommit struct {
	*datasets.Commit
	index, parent commitIndex
	// changed holds the paths that differ from the first parent.
	changed []version
	// parentTree is empty unless the graph must start again from the first parent.
	parentTree []version
}

func (m *miner) readBatch(ctx context.Context, batch []commitIndex, targets targets) ([]readCommit, error) {
	if err := m.log.loadBatch(ctx, m.repo, batch, m.withAncestry); err != nil {
		return nil, err
	}
	startTrees, err := m.listStartTrees(ctx, batch, targets)
	if err != nil {
		return nil, err
	}
	var edits, unedited []git.Delta
	for _, commit := range batch {
		edits = append(edits, m.log.deltas[commit]...)
		unedited = append(unedited, startTrees[commit].uncached...)
	}
	if err := m.blobs.measure(ctx, slices.Concat(edits, unedited)); err != nil {
		return nil, err
	}

	// git counts lines while this process scans the blobs.
	waitForLineCounts := m.startCountingLines(ctx, batch)
	if err := m.blobs.scan(ctx, edits, unedited); err != nil {
		_, _ = waitForLineCounts() // git must not outlive the call, but the first error is the one to report.
		return nil, err
	}
	commits := make([]readCommit, len(batch))
	for i, commit := range batch {
		commits[i] = readCommit{
			Commit:     m.describe(commit),
			index:      commit,
			parent:     m.log.firstParent(commit),
			changed:    m.blobs.versionsAfter(m.log.deltas[commit]),
			parentTree: m.blobs.versionsOf(startTrees[commit]),
		}
	}

	lineCounts, err := waitForLineCounts()
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		setLineCounts(commit.Commit, lineCounts[commit.ID])
	}
	return commits, nil
}

// listStartTrees returns, for each commit whose first parent is not being mined, that parent's whole tree.
// The graph cannot be carried to such a commit, and so starts again from that tree.
func (m *miner) listStartTrees(
	ctx context.Context, batch []commitIndex, targets targets,
) (map[commitIndex]wholeTree, error) {
	trees := map[commitIndex]wholeTree{}
	for _, commit := range batch {
		parent := m.log.firstParent(commit)
		if parent == noCommit {
			continue
		}
		parentID := m.log.commits[parent].ID
		if _, isTarget := targets[parentID]; isTarget {
			continue
		}
		tree, err := m.blobs.listTree(ctx, parentID)
		if err != nil {
			return nil, err
		}
		trees[commit] = tree
	}
	return trees, nil
}

// lineCountsByCommit holds line counts by a commit's ID, and then by path.
type lineCountsByCommit map[string]map[string]git.LineCount

// startCountingLines has git count the changed lines of each commit of which no blob is missing.
// The caller must call the returned function, which waits for the result.
func (m *miner) startCountingLines(ctx context.Context, batch []commitIndex) func() (lineCountsByCommit, error) {
	complete := m.log.pick(slices.DeleteFunc(slices.Clone(batch), m.lacksBlobOf))
	byCommit := lineCountsByCommit{}

	var counting errgroup.Group
	counting.Go(func() error {
		counts, err := m.repo.LineCounts(ctx, complete)
		if err != nil {
			return err
		}
		for i, commit := range complete {
			byCommit[commit.ID] = counts[i]
		}
		return nil
	})
	return func() (lineCountsByCommit, error) {
		err := counting.Wait()
		return byCommit, err
	}
}

// lacksBlobOf reports whether the repository lacks a version of any file that a commit changed.
func (m *miner) lacksBlobOf(commit commitIndex) bool {
	return slices.ContainsFunc(m.log.deltas[commit], m.blobs.lacksBlobOf)
}
