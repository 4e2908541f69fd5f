// Package mine turns commits into the facts of a [datasets.Commit]. The same
// code serves `cisave-lab mine` and `cisave decide`, so a model sees in CI
// exactly what it saw in training.
package mine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
)

// Version rises whenever the same commit would give different facts, so that
// stored facts are mined again instead of being mixed with new ones.
const Version = 3

// batchSize is the number of commits read from git at once. Progress is
// reported, and can be saved, after each batch.
const batchSize = 1000

// worthAProcess is the number of commits or blobs that pay for starting another git.
const worthAProcess = 100

// Miner mines commits among the ancestors of some tips. It is not safe for concurrent use.
type Miner struct {
	repo     *git.Repo
	ancestry *ancestry
	blobs    *blobStore
	graph    *graph.Graph
	// trail leads from the empty tree to the graph's present one.
	trail []step
	// looksBack means that commits get a History.
	looksBack bool
}

// step is a commit whose tree the graph has moved to, and the way back.
type step struct {
	commit int32
	undo   []graph.Changed
}

// New reads the history behind the tips, which are full commit IDs.
func New(ctx context.Context, repo *git.Repo, tips []string) (*Miner, error) {
	commits, err := repo.Log(ctx, tips)
	if err != nil {
		return nil, err
	}
	return newMiner(repo, commits, &ScanCache{}), nil
}

func newMiner(repo *git.Repo, commits []git.Commit, scans *ScanCache) *Miner {
	return &Miner{repo: repo, ancestry: newAncestry(commits), blobs: newBlobStore(repo, scans), graph: graph.New(), looksBack: !repo.Shallow}
}

// Targets maps the commits to mine to the failed tests' names to resolve at each.
type Targets map[string][]string

// Everything returns all the commits that the miner knows.
func (m *Miner) Everything() Targets {
	targets := Targets{}
	for _, commit := range m.ancestry.commits {
		targets[commit.ID] = nil
	}
	return targets
}

// AddPaths adds the commits that can lie between one of the targets and an
// earlier one that serves as its base.
func (m *Miner) AddPaths(targets Targets) {
	a := m.ancestry
	ends := make([]bool, len(a.commits))
	afterEnd := make([]bool, len(a.commits))
	for i, commit := range a.commits {
		_, ends[i] = targets[commit.ID]
		if parent := a.firstParent(int32(i)); parent >= 0 {
			afterEnd[i] = ends[parent] || afterEnd[parent]
		}
	}
	stepsLeft := make([]int, len(a.commits))
	for i, commit := range slices.Backward(a.commits) {
		if ends[i] {
			stepsLeft[i] = datasets.MaxCarry
		} else if stepsLeft[i] > 0 && afterEnd[i] {
			targets[commit.ID] = nil
		}
		if parent := a.firstParent(int32(i)); parent >= 0 {
			stepsLeft[parent] = max(stepsLeft[parent], stepsLeft[i]-1)
		}
	}
}

// Mine hands the facts of the targets to deliver, a batch at a time.
func (m *Miner) Mine(ctx context.Context, targets Targets, deliver func([]*datasets.Commit) error) error {
	wanted := make([]bool, len(m.ancestry.commits))
	for id := range targets {
		index, known := m.ancestry.index[id]
		if !known {
			return fmt.Errorf("commit %s is not in the history that was read", id)
		}
		wanted[index] = true
	}
	m.rewindTo(-1)
	for batch := range slices.Chunk(m.ancestry.depthFirst(wanted), batchSize) {
		commits, err := m.mineBatch(ctx, batch, wanted, targets)
		if err == nil {
			err = deliver(commits)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Miner) mineBatch(ctx context.Context, batch []int32, wanted []bool, targets Targets) ([]*datasets.Commit, error) {
	if err := m.ancestry.loadDeltas(ctx, m.repo, batch, m.looksBack); err != nil {
		return nil, err
	}
	// A commit whose parent is not being mined starts from that parent's whole tree.
	startTrees := map[int32][]git.Delta{}
	var deltas []git.Delta
	for _, index := range batch {
		deltas = append(deltas, m.ancestry.deltas[index]...)
		if parent := m.ancestry.firstParent(index); parent >= 0 && !wanted[parent] {
			tree, err := m.repo.Tree(ctx, m.ancestry.commits[parent].ID)
			if err != nil {
				return nil, err
			}
			startTrees[index] = tree
			deltas = append(deltas, m.blobs.cached.lacking(tree)...)
		}
	}
	if err := m.blobs.measure(ctx, deltas); err != nil {
		return nil, err
	}
	// git counts lines while this process scans, and follows the graph.
	complete := slices.DeleteFunc(slices.Clone(batch), func(index int32) bool { return m.blobs.anyMissing(m.ancestry.deltas[index]) })
	lineCounts := parallel.Start(func() ([]map[string]git.LineCount, error) { return m.repo.LineCounts(ctx, m.ancestry.pick(complete)) })
	defer lineCounts.Wait()
	if err := m.blobs.scan(ctx, deltas); err != nil {
		return nil, err
	}

	commits := make([]*datasets.Commit, len(batch))
	for i, index := range batch {
		parent := m.ancestry.firstParent(index)
		m.rewindTo(parent)
		if len(m.trail) == 0 {
			m.blobs.cached.restock(startTrees[index], m.blobs)
			m.advance(parent, startTrees[index])
		}
		commits[i] = m.describe(index, m.advance(index, m.ancestry.deltas[index]))
		m.resolve(commits[i], targets[commits[i].ID])
	}
	if lineCounts.Wait().Err != nil {
		return nil, lineCounts.Err
	}
	counted := 0
	for i, index := range batch {
		if counted < len(complete) && complete[counted] == index {
			for _, file := range commits[i].Files {
				count := lineCounts.Value[counted][file.Path]
				file.Added = count.Added
				file.Deleted = count.Deleted
			}
			counted++
		}
	}
	return commits, nil
}

// rewindTo undoes steps until the graph is at the commit or, if that is not on the trail, empty.
func (m *Miner) rewindTo(commit int32) {
	for len(m.trail) > 0 && (commit < 0 || m.trail[len(m.trail)-1].commit != commit) {
		for _, change := range m.trail[len(m.trail)-1].undo {
			m.graph.Set(change.Path, change.Previous)
		}
		m.trail = m.trail[:len(m.trail)-1]
	}
}

func (m *Miner) advance(commit int32, deltas []git.Delta) []graph.Changed {
	changes := make([]graph.Changed, len(deltas))
	for i, delta := range deltas {
		changes[i] = graph.Changed{Path: delta.Path, Previous: m.graph.Set(delta.Path, m.blobs.file(delta.Path, delta.New))}
	}
	m.trail = append(m.trail, step{commit, changes})
	return changes
}

// describe gathers a commit's facts, all but its line counts, while the graph is at its tree.
func (m *Miner) describe(index int32, changes []graph.Changed) *datasets.Commit {
	raw := m.ancestry.commits[index]
	deltas := m.ancestry.deltas[index]
	commit := &datasets.Commit{
		ID: raw.ID, Tree: raw.Tree, Parents: raw.Parents, Time: time.Unix(raw.Time, 0).UTC(), Author: m.ancestry.authors[index],
		Terms: terms(raw.Message), MarkedSkip: skipMarker.MatchString(raw.Message),
		Incomplete: m.blobs.anyMissing(deltas) || (m.repo.Shallow && len(raw.Parents) == 0),
		Reach:      m.graph.Reach(changes), Size: m.graph.Size(),
	}
	for _, brought := range m.ancestry.broughtIn(index) {
		commit.Commits++
		commit.MarkedFull = commit.MarkedFull || fullMarker.MatchString(m.ancestry.commits[brought].Message)
	}
	if m.looksBack {
		commit.Ancestry = m.ancestry.history(index)
	}
	var usedByTests map[string]bool
	if len(commit.Reach) > 0 {
		usedByTests = m.graph.UsedByTests(changes)
	}
	for _, delta := range deltas {
		file := m.blobs.compare(delta)
		file.UsedByTest = usedByTests[delta.Path]
		commit.Files = append(commit.Files, file)
	}
	slices.SortFunc(commit.Files, datasets.CompareFiles)
	return commit
}

func (m *Miner) resolve(commit *datasets.Commit, names []string) {
	if len(names) == 0 {
		return
	}
	resolver := m.graph.Resolver()
	commit.Resolved = make(map[string]*datasets.TestFile, len(names))
	for _, name := range names {
		commit.Resolved[name] = resolver.Resolve(name)
	}
}
