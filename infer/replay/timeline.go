package replay

import (
	"cmp"
	"iter"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// timeline turns a project's recorded builds back into the requests that CI would have made.
type timeline struct {
	commits map[string]*datasets.Commit
	// origin is the empty change. All others follow from it, and so share what is known of their paths.
	origin *features.Change
	// A change that is carried over skipped builds grows by a commit at a time, so recent changes are kept.
	// When recent is full it becomes older, and what was in older is forgotten.
	recent, older map[commitRange]*features.Change
	// lineage holds the commit that was last asked about, and as many of its first parents as were needed.
	// It ends in nil if the next one was not mined. Every history of a replay asks about the same commit in turn.
	lineage []*datasets.Commit
}

// commitRange is the commits after base, up to and including head.
type commitRange struct{ base, head string }

const maxRecentChanges = 512

func newTimeline(commits map[string]*datasets.Commit) *timeline {
	return &timeline{commits: commits, origin: &features.Change{}, recent: map[commitRange]*features.Change{}}
}

// request reads only those fields of the build that were known before it ran.
// It also returns the base, which is the nearest first-parent ancestor that the history has seen pass, or "".
func (t *timeline) request(build datasets.Build, history *features.History) (request infer.Request, base string) {
	request = infer.Request{Commit: build.Commit, Line: build.Line(), Time: build.StartedAt, Own: build.Own}
	if build.PullRequest == 0 {
		request.Protected = infer.OnlyPullRequests
	}
	commit := t.commits[build.Commit]
	if commit == nil {
		return request, ""
	}
	request.Tip = features.Tip{
		Commit:  commit.ID,
		Parents: commit.Parents,
		Author:  commit.Author,
		Time:    commit.Time,
		Tree:    commit.Tree,
	}
	if request.Time.IsZero() {
		request.Time = commit.Time
	}
	nearest, failures := history.NearestBase(t.ancestors(commit), request.Line)
	if nearest.Subject != "" {
		request.Change = t.change(nearest.Subject, build.Commit)
		request.BaseRanAt = nearest.RanAt
		request.FailuresSinceBase = failures
	}
	return request, nearest.Subject
}

// ancestors yields the IDs of a commit's first parents, nearest first, as far back as a base may lie.
func (t *timeline) ancestors(of *datasets.Commit) iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(t.lineage) == 0 || t.lineage[0] != of {
			t.lineage = append(t.lineage[:0], of)
		}
		for distance := range datasets.MaxBaseDistance {
			if distance == len(t.lineage) {
				t.lineage = append(t.lineage, t.commits[t.lineage[distance-1].FirstParent()])
			}
			commit := t.lineage[distance]
			if commit == nil || !yield(commit.FirstParent()) {
				return
			}
		}
	}
}

// commitsSince returns the first parents after base, up to and including head, oldest first.
func (t *timeline) commitsSince(base, head string) []*datasets.Commit {
	var commits []*datasets.Commit
	commit := t.commits[head]
	for commit != nil && commit.ID != base && len(commits) < datasets.MaxBaseDistance {
		commits = append(commits, commit)
		commit = t.commits[commit.FirstParent()]
	}
	slices.Reverse(commits)
	return commits
}

// change folds the commits after base, which must be a first-parent ancestor of head.
func (t *timeline) change(base, head string) *features.Change {
	change := t.origin
	var unfolded []*datasets.Commit
	for id := head; id != base; id = t.commits[id].FirstParent() {
		if known := t.recall(commitRange{base: base, head: id}); known != nil {
			change = known
			break
		}
		unfolded = append(unfolded, t.commits[id])
	}
	for _, commit := range slices.Backward(unfolded) {
		change = change.With(commit)
		// The parent's change is kept too, since a branch and its trunk may both continue from the parent.
		if commit.ID == head || commit.ID == t.commits[head].FirstParent() {
			t.remember(commitRange{base: base, head: commit.ID}, change)
		}
	}
	return change
}

func (t *timeline) recall(commits commitRange) *features.Change {
	return cmp.Or(t.recent[commits], t.older[commits])
}

func (t *timeline) remember(commits commitRange, change *features.Change) {
	if len(t.recent) >= maxRecentChanges {
		t.older = t.recent
		t.recent = map[commitRange]*features.Change{}
	}
	t.recent[commits] = change
}
