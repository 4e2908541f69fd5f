package mine

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
)

// batchSize is the number of commits read from git at once. Progress is
// reported, and can be saved, after each batch.
const batchSize = 1000

// targets maps the ID of each commit to mine to the names of the failed tests to resolve at it.
type targets map[string][]string

// miner mines the commits of a log. It is not safe for concurrent use.
type miner struct {
	repo  *git.Repo
	log   *commitLog
	blobs *blobStore
	graph *graph.Graph
	// steps lead from the empty tree to the graph's present one.
	steps []step
	// withAncestry means that commits get a [datasets.Ancestry].
	withAncestry bool
}

// step records that the graph has moved to a commit's tree, and what to put back to undo that.
type step struct {
	commit  commitIndex
	changes []graph.Changed
}

// newMiner takes commits with parents before children.
func newMiner(repo *git.Repo, commits []git.Commit, cache *ScanCache) *miner {
	return &miner{
		repo:         repo,
		log:          newCommitLog(commits),
		blobs:        newBlobStore(repo, cache),
		graph:        graph.New(),
		withAncestry: !repo.Shallow,
	}
}

// minerOfAncestors returns a miner, without a cache, of the commits with the given full IDs and of all before them.
func minerOfAncestors(ctx context.Context, repo *git.Repo, tips []string) (*miner, error) {
	commits, err := repo.Log(ctx, tips)
	if err != nil {
		return nil, err
	}
	return newMiner(repo, commits, &ScanCache{}), nil
}

// mine hands the facts of the targets to deliver, a batch at a time.
func (m *miner) mine(ctx context.Context, targets targets, deliver func([]*datasets.Commit) error) error {
	isTarget := make([]bool, len(m.log.commits))
	for id := range targets {
		commit, known := m.log.indexOf[id]
		if !known {
			return fmt.Errorf("commit %s is not in the history that was read", id)
		}
		isTarget[commit] = true
	}

	m.rewindTo(noCommit)
	for batch := range slices.Chunk(m.log.depthFirst(isTarget), batchSize) {
		commits, err := m.mineBatch(ctx, batch, targets)
		if err != nil {
			return err
		}
		if err := deliver(commits); err != nil {
			return err
		}
	}
	return nil
}

// mineAll returns the facts of all the targets at once.
func (m *miner) mineAll(ctx context.Context, targets targets) ([]*datasets.Commit, error) {
	var all []*datasets.Commit
	err := m.mine(ctx, targets, func(commits []*datasets.Commit) error {
		all = append(all, commits...)
		return nil
	})
	return all, err
}

func (m *miner) mineBatch(ctx context.Context, batch []commitIndex, targets targets) ([]*datasets.Commit, error) {
	if err := m.log.loadBatch(ctx, m.repo, batch, m.withAncestry); err != nil {
		return nil, err
	}
	startTrees, err := m.listStartTrees(ctx, batch, targets)
	if err != nil {
		return nil, err
	}
	var toScan []git.Delta
	for _, commit := range batch {
		toScan = append(toScan, m.log.deltas[commit]...)
		toScan = append(toScan, startTrees[commit].uncached...)
	}
	if err := m.blobs.measure(ctx, toScan); err != nil {
		return nil, err
	}

	// git counts lines while this process scans the blobs and moves the graph along.
	waitForLineCounts := m.startCountingLines(ctx, batch)
	if err := m.blobs.scan(ctx, toScan); err != nil {
		_, _ = waitForLineCounts() // git must not outlive the call, but the first error is the one to report.
		return nil, err
	}
	commits := make([]*datasets.Commit, len(batch))
	for i, commit := range batch {
		changes := m.moveTo(commit, startTrees[commit])
		commits[i] = m.describe(commit, changes)
		commits[i].Resolved = m.resolveTests(targets[commits[i].ID])
	}

	lineCounts, err := waitForLineCounts()
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		setLineCounts(commit, lineCounts[commit.ID])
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

// moveTo brings the graph to a commit's tree, and returns the changes since its first parent.
// parentTree is used only if that parent is not among the steps.
func (m *miner) moveTo(commit commitIndex, parentTree wholeTree) []graph.Changed {
	parent := m.log.firstParent(commit)
	m.rewindTo(parent)
	if len(m.steps) == 0 {
		m.startFrom(parent, parentTree)
	}
	return m.advance(commit, m.log.deltas[commit])
}

// rewindTo undoes steps until the graph is at the commit. If that is not among the steps, the graph ends up empty.
func (m *miner) rewindTo(commit commitIndex) {
	for len(m.steps) > 0 {
		last := m.steps[len(m.steps)-1]
		if commit != noCommit && last.commit == commit {
			return
		}
		for _, change := range last.changes {
			m.graph.Set(change.Path, change.Previous)
		}
		m.steps = m.steps[:len(m.steps)-1]
	}
}

// startFrom fills the empty graph with a tree that has been scanned.
func (m *miner) startFrom(commit commitIndex, tree wholeTree) {
	m.blobs.updateCache(tree)
	m.advance(commit, tree.files)
}

// advance applies deltas to the graph, as one step.
func (m *miner) advance(commit commitIndex, deltas []git.Delta) []graph.Changed {
	changes := make([]graph.Changed, len(deltas))
	for i, delta := range deltas {
		previous := m.graph.Set(delta.Path, m.blobs.file(delta.Path, delta.New))
		changes[i] = graph.Changed{Path: delta.Path, Previous: previous}
	}
	m.steps = append(m.steps, step{commit: commit, changes: changes})
	return changes
}
