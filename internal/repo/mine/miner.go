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

	// Only the reading uses the log and the blobs, and only the linking uses the graph.
	batches := make(chan []readCommit)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		return m.readBatches(ctx, m.log.depthFirst(isTarget), targets, batches)
	})
	group.Go(func() error {
		for batch := range batches {
			if err := deliver(m.linkBatch(batch, targets)); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func (m *miner) readBatches(ctx context.Context, order []commitIndex, targets targets, out chan<- []readCommit) error {
	for batch := range slices.Chunk(order, batchSize) {
		commits, err := m.readBatch(ctx, batch, targets)
		if err != nil {
			return err
		}
		select {
		case out <- commits:
		case <-ctx.Done():
			return ctx.Err()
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

// linkBatch carries the graph through the commits, and adds to each what the graph says of it.
func (m *miner) linkBatch(batch []readCommit, targets targets) []*datasets.Commit {
	commits := make([]*datasets.Commit, len(batch))
	for i, commit := range batch {
		m.rewindTo(commit.parent)
		if len(m.steps) == 0 {
			m.advance(commit.parent, commit.parentTree)
		}
		changes := m.advance(commit.index, commit.changed)
		m.describeLinks(commit.Commit, changes)
		commit.Resolved = m.resolveTests(targets[commit.ID])
		commits[i] = commit.Commit
	}
	return commits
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

// advance puts versions into the graph, as one step.
func (m *miner) advance(commit commitIndex, versions []version) []graph.Changed {
	changes := make([]graph.Changed, len(versions))
	for i, version := range versions {
		previous := m.graph.Set(version.path, version.file())
		changes[i] = graph.Changed{Path: version.path, Previous: previous}
	}
	m.steps = append(m.steps, step{commit: commit, changes: changes})
	return changes
}
