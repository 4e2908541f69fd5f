package mine

import (
	"context"
	"slices"
	"sort"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/git"
)

// ancestry is the commit graph, numbered with parents before children.
type ancestry struct {
	commits []git.Commit
	index   map[string]int32
	parents [][]int32
	authors []int64
	born    []int64 // the time of each commit's oldest ancestor

	deltas  map[int32][]git.Delta
	touched map[string][]int32 // the loaded commits that changed each path
	windows map[int32][]int32  // of the batch in hand

	// A commit is marked if its entry equals mark, so marks need no clearing.
	marks []int
	mark  int
}

func newAncestry(commits []git.Commit) *ancestry {
	a := &ancestry{
		commits: commits, index: make(map[string]int32, len(commits)),
		parents: make([][]int32, len(commits)), born: make([]int64, len(commits)), marks: make([]int, len(commits)),
		deltas: map[int32][]git.Delta{}, touched: map[string][]int32{},
	}
	for i, commit := range commits {
		a.index[commit.ID], a.born[i] = int32(i), commit.Time
		a.authors = append(a.authors, Pseudonym(commit.AuthorEmail))
		for _, id := range commit.Parents {
			parent := a.index[id] // If the history stops at a base, that is first, and stands for all before it.
			a.parents[i], a.born[i] = append(a.parents[i], parent), min(a.born[i], a.born[parent])
		}
	}
	return a
}

// firstParent returns -1 for a root.
func (a *ancestry) firstParent(commit int32) int32 {
	if len(a.parents[commit]) == 0 {
		return -1
	}
	return a.parents[commit][0]
}

func (a *ancestry) pick(indexes []int32) []*git.Commit {
	commits := make([]*git.Commit, len(indexes))
	for i, index := range indexes {
		commits[i] = &a.commits[index]
	}
	return commits
}

// depthFirst orders the wanted commits so that each follows its first parent
// or one of that parent's descendants. A tree can then be carried along by deltas.
func (a *ancestry) depthFirst(wanted []bool) (order []int32) {
	children := map[int32][]int32{}
	var pending []int32
	for i := range int32(len(wanted)) {
		if parent := a.firstParent(i); wanted[i] && parent >= 0 && wanted[parent] {
			children[parent] = append(children[parent], i)
		} else if wanted[i] {
			pending = append(pending, i)
		}
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		order = append(order, next)
		pending = append(pending[:len(pending)-1], children[next]...)
	}
	return order
}

// loadDeltas reads what a batch of commits, and those in their history windows, changed.
func (a *ancestry) loadDeltas(ctx context.Context, repo *git.Repo, batch []int32, withWindows bool) error {
	a.windows = make(map[int32][]int32, len(batch))
	var missing []int32
	for _, commit := range batch {
		if withWindows {
			a.windows[commit] = a.window(commit)
		}
		for _, index := range append(a.windows[commit], commit) {
			if _, loaded := a.deltas[index]; !loaded {
				a.deltas[index] = nil
				missing = append(missing, index)
			}
		}
	}
	deltas := make([][]git.Delta, len(missing))
	err := parallel.Shares(len(missing), worthAProcess, func(from, to int) error {
		own, err := repo.Deltas(ctx, a.pick(missing[from:to]))
		copy(deltas[from:], own)
		return err
	})
	for i, index := range missing {
		a.deltas[index] = deltas[i]
		for _, delta := range deltas[i] {
			a.touched[delta.Path] = append(a.touched[delta.Path], index)
		}
	}
	return err
}

// window returns the newest commits, merges aside, that lead to a commit's first parent.
func (a *ancestry) window(commit int32) []int32 {
	parent := a.firstParent(commit)
	if parent < 0 {
		return nil
	}
	// Ties go by ID: numbers depend on which other commits were read.
	queue := &commitQueue{items: []int32{parent}, before: func(x, y int32) bool {
		cx := &a.commits[x]
		cy := &a.commits[y]
		return cx.Time > cy.Time || (cx.Time == cy.Time && cx.ID < cy.ID)
	}}
	a.mark++
	window := make([]int32, 0, datasets.AncestryWindow+1)
	for len(queue.items) > 0 && len(window) < datasets.AncestryWindow {
		next := queue.take()
		if len(a.parents[next]) < 2 {
			window = append(window, next)
		}
		for _, parent := range a.parents[next] {
			if a.marks[parent] != a.mark {
				a.marks[parent] = a.mark
				queue.add(parent)
			}
		}
	}
	return window
}

// broughtIn returns a commit and those of its ancestors that its first parent lacks.
func (a *ancestry) broughtIn(commit int32) []int32 {
	brought := []int32{commit}
	if len(a.parents[commit]) < 2 {
		return brought
	}
	// Taking the highest number first means that a commit's children have all been seen.
	queue := &commitQueue{before: func(x, y int32) bool { return x > y }}
	isNew := map[int32]bool{}
	offer := func(index int32, asNew bool) {
		wasNew, queued := isNew[index]
		isNew[index] = asNew && (wasNew || !queued)
		if !queued {
			queue.add(index)
		}
	}
	for i, parent := range a.parents[commit] {
		offer(parent, i > 0)
	}
	for slices.ContainsFunc(queue.items, func(index int32) bool { return isNew[index] }) {
		next := queue.take()
		if isNew[next] {
			brought = append(brought, next)
		}
		for _, parent := range a.parents[next] {
			offer(parent, isNew[next])
		}
	}
	return brought
}

// commitQueue is a priority queue. It holds one commit for each open branch,
// which is few enough for a sorted slice.
type commitQueue struct {
	items  []int32 // the next one last
	before func(x, y int32) bool
}

func (q *commitQueue) add(commit int32) {
	position := sort.Search(len(q.items), func(i int) bool { return q.before(q.items[i], commit) })
	q.items = slices.Insert(q.items, position, commit)
}

func (q *commitQueue) take() int32 {
	next := q.items[len(q.items)-1]
	q.items = q.items[:len(q.items)-1]
	return next
}
