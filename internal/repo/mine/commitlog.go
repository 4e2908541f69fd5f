package mine

import (
	"context"
	"slices"
	"sort"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
)

// commitIndex is a commit's position in a commitLog. A parent's is lower than its children's.
type commitIndex int32

// noCommit is the parent of a root commit.
const noCommit commitIndex = -1

// commitLog is the graph of commits, and what has been loaded of their changes. Its slices have an entry per commit.
type commitLog struct {
	commits []git.Commit
	indexOf map[string]commitIndex
	parents [][]commitIndex
	// authors holds pseudonyms.
	authors []int64
	// projectStart holds the time of the oldest among a commit and its ancestors.
	projectStart []int64

	// deltas holds what each loaded commit changed, and changedBy the loaded commits that changed each path.
	deltas    map[commitIndex][]git.Delta
	changedBy map[string][]commitIndex
	// windows holds the result of window for each commit of the current batch.
	windows map[commitIndex][]commitIndex

	// marked is scratch space for one method at a time.
	marked commitSet
}

// newCommitLog takes commits with parents before children.
func newCommitLog(commits []git.Commit) *commitLog {
	log := &commitLog{
		commits:      commits,
		indexOf:      make(map[string]commitIndex, len(commits)),
		parents:      make([][]commitIndex, len(commits)),
		authors:      make([]int64, len(commits)),
		projectStart: make([]int64, len(commits)),
		deltas:       map[commitIndex][]git.Delta{},
		changedBy:    map[string][]commitIndex{},
		marked:       newCommitSet(len(commits)),
	}
	for i, commit := range commits {
		log.indexOf[commit.ID] = commitIndex(i)
		log.authors[i] = Pseudonym(commit.AuthorEmail)
		log.projectStart[i] = commit.Time
		for _, id := range commit.Parents {
			// An unknown parent gets index zero. A log that stops at a base has it there, to stand for all before it.
			parent := log.indexOf[id]
			log.parents[i] = append(log.parents[i], parent)
			log.projectStart[i] = min(log.projectStart[i], log.projectStart[parent])
		}
	}
	return log
}

// firstParent returns noCommit for a root.
func (l *commitLog) firstParent(commit commitIndex) commitIndex {
	if len(l.parents[commit]) == 0 {
		return noCommit
	}
	return l.parents[commit][0]
}

func (l *commitLog) isMerge(commit commitIndex) bool { return len(l.parents[commit]) > 1 }

func (l *commitLog) pick(indexes []commitIndex) []*git.Commit {
	commits := make([]*git.Commit, len(indexes))
	for i, index := range indexes {
		commits[i] = &l.commits[index]
	}
	return commits
}

// everyCommit returns all of the log as targets.
func (l *commitLog) everyCommit() targets {
	all := targets{}
	for _, commit := range l.commits {
		all[commit.ID] = nil
	}
	return all
}

// addCommitsBetween adds to the targets each commit that lies, by first parents, between one of them
// and an earlier one that could serve as its base.
func (l *commitLog) addCommitsBetween(targets targets) {
	isTarget := make([]bool, len(l.commits))
	followsTarget := make([]bool, len(l.commits))
	for i, commit := range l.commits {
		_, isTarget[i] = targets[commit.ID]
		parent := l.firstParent(commitIndex(i))
		if parent != noCommit {
			followsTarget[i] = isTarget[parent] || followsTarget[parent]
		}
	}

	// A base is at most MaxBaseDistance commits before its target.
	stepsLeft := make([]int, len(l.commits))
	for i, commit := range slices.Backward(l.commits) {
		if isTarget[i] {
			stepsLeft[i] = datasets.MaxBaseDistance
		} else if stepsLeft[i] > 0 && followsTarget[i] {
			targets[commit.ID] = nil
		}
		parent := l.firstParent(commitIndex(i))
		if parent != noCommit {
			stepsLeft[parent] = max(stepsLeft[parent], stepsLeft[i]-1)
		}
	}
}

// depthFirst orders the targets so that each follows its first parent or one of that parent's
// descendants, if that parent is a target too. A tree can then be carried along by deltas.
func (l *commitLog) depthFirst(isTarget []bool) []commitIndex {
	children := map[commitIndex][]commitIndex{}
	var stack []commitIndex
	for commit := range commitIndex(len(isTarget)) {
		if !isTarget[commit] {
			continue
		}
		parent := l.firstParent(commit)
		if parent != noCommit && isTarget[parent] {
			children[parent] = append(children[parent], commit)
		} else {
			stack = append(stack, commit)
		}
	}

	var order []commitIndex
	for len(stack) > 0 {
		next := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		order = append(order, next)
		stack = append(stack, children[next]...)
	}
	return order
}

// loadBatch reads what a batch of commits changed and, if asked, what the commits in their windows did.
func (l *commitLog) loadBatch(ctx context.Context, repo *git.Repo, batch []commitIndex, withWindows bool) error {
	l.windows = make(map[commitIndex][]commitIndex, len(batch))
	var toLoad []commitIndex
	need := func(commit commitIndex) {
		if _, isLoaded := l.deltas[commit]; !isLoaded {
			l.deltas[commit] = nil
			toLoad = append(toLoad, commit)
		}
	}
	for _, commit := range batch {
		if withWindows {
			l.windows[commit] = l.window(commit)
		}
		for _, earlier := range l.windows[commit] {
			need(earlier)
		}
		need(commit)
	}
	return l.loadDeltas(ctx, repo, toLoad)
}

func (l *commitLog) loadDeltas(ctx context.Context, repo *git.Repo, commits []commitIndex) error {
	deltas := make([][]git.Delta, len(commits))
	err := splitAmongProcesses(len(commits), func(from, to int) error {
		part, err := repo.Deltas(ctx, l.pick(commits[from:to]))
		copy(deltas[from:to], part)
		return err
	})
	if err != nil {
		return err
	}
	for i, commit := range commits {
		l.deltas[commit] = deltas[i]
		for _, delta := range deltas[i] {
			l.changedBy[delta.Path] = append(l.changedBy[delta.Path], commit)
		}
	}
	return nil
}

// window returns the commits from which a commit's [datasets.Ancestry] is computed:
// the newest ones, merges aside, among its first parent and that parent's ancestors.
func (l *commitLog) window(commit commitIndex) []commitIndex {
	firstParent := l.firstParent(commit)
	if firstParent == noCommit {
		return nil
	}
	queue := &commitQueue{before: l.isNewer}
	queue.add(firstParent)
	l.marked.clear()

	window := make([]commitIndex, 0, datasets.AncestryWindow)
	for len(queue.items) > 0 && len(window) < datasets.AncestryWindow {
		next := queue.take()
		if !l.isMerge(next) {
			window = append(window, next)
		}
		for _, parent := range l.parents[next] {
			if !l.marked.has(parent) {
				l.marked.add(parent)
				queue.add(parent)
			}
		}
	}
	return window
}

// isNewer breaks ties by ID, because indexes depend on which other commits were read.
func (l *commitLog) isNewer(a, b commitIndex) bool {
	first := &l.commits[a]
	second := &l.commits[b]
	if first.Time != second.Time {
		return first.Time > second.Time
	}
	return first.ID < second.ID
}

// broughtIn returns a commit and those of its ancestors that its first parent lacks.
func (l *commitLog) broughtIn(commit commitIndex) []commitIndex {
	brought := []commitIndex{commit}
	if !l.isMerge(commit) {
		return brought
	}

	// Taking the highest index first means that all of a commit's children are taken before it.
	queue := &commitQueue{before: func(a, b commitIndex) bool { return a > b }}
	// isNew has an entry for each commit that was queued. It is false once the first parent is found to have it.
	isNew := map[commitIndex]bool{}
	reach := func(ancestor commitIndex, throughNew bool) {
		if _, wasQueued := isNew[ancestor]; !wasQueued {
			isNew[ancestor] = throughNew
			queue.add(ancestor)
		} else if !throughNew {
			isNew[ancestor] = false
		}
	}
	for i, parent := range l.parents[commit] {
		reach(parent, i > 0)
	}
	for slices.ContainsFunc(queue.items, func(queued commitIndex) bool { return isNew[queued] }) {
		next := queue.take()
		if isNew[next] {
			brought = append(brought, next)
		}
		for _, parent := range l.parents[next] {
			reach(parent, isNew[next])
		}
	}
	return brought
}

// commitQueue is a priority queue. It holds one commit for each open branch,
// which is few enough for a sorted slice.
type commitQueue struct {
	// items ends with the commit to be taken next.
	items  []commitIndex
	before func(a, b commitIndex) bool
}

func (q *commitQueue) add(commit commitIndex) {
	position := sort.Search(len(q.items), func(i int) bool { return q.before(q.items[i], commit) })
	q.items = slices.Insert(q.items, position, commit)
}

func (q *commitQueue) take() commitIndex {
	next := q.items[len(q.items)-1]
	q.items = q.items[:len(q.items)-1]
	return next
}

// commitSet is a set that can be cleared in constant time, as it is for each mined commit.
type commitSet struct {
	// A commit is in the set if it was added in the current generation.
	addedIn    []int
	generation int
}

func newCommitSet(commits int) commitSet {
	return commitSet{addedIn: make([]int, commits), generation: 1}
}

func (s *commitSet) clear()                      { s.generation++ }
func (s *commitSet) add(commit commitIndex)      { s.addedIn[commit] = s.generation }
func (s *commitSet) has(commit commitIndex) bool { return s.addedIn[commit] == s.generation }
