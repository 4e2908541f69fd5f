package infer

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// timeline turns a project's recorded builds back into the requests that CI would have made.
type timeline struct {
	commits map[string]*datasets.Commit
	// A carried change grows by a commit at a time, so recent folds are kept.
	// When recent fills up it becomes older, and the rest is forgotten.
	recent, older map[span]*features.Change
}

type span struct{ base, head string }

const keptFolds = 512

func newTimeline(project *datasets.Project) *timeline {
	return &timeline{commits: project.Commits, recent: map[span]*features.Change{}}
}

// request reads only those fields of the build that were known before it ran.
// Its base is the nearest first-parent ancestor that history has seen pass.
func (t *timeline) request(build datasets.Build, history *History) Request {
	request, _ := t.requestAndBase(build, history)
	return request
}

func (t *timeline) requestAndBase(build datasets.Build, history *History) (Request, Base) {
	request := Request{Commit: build.Commit, Line: build.Line(), Time: build.StartedAt}
	if build.PullRequest == 0 {
		request.Protected = OnlyPullRequests
	}
	commit := t.commits[build.Commit]
	if commit != nil {
		request.Tip = features.Tip{Commit: commit.ID, Parents: commit.Parents, Author: commit.Author, Time: commit.Time, Tree: commit.Tree}
		if request.Time.IsZero() {
			request.Time = commit.Time
		}
	}
	ancestors := func(yield func(string) bool) {
		for steps := 0; commit != nil && steps < datasets.MaxCarry && yield(commit.FirstParent()); steps++ {
			commit = t.commits[commit.FirstParent()]
		}
	}
	base, failures := history.NearestBase(ancestors, request.Line)
	if base.Subject != "" {
		request.Change = t.fold(base.Subject, build.Commit)
		request.BaseRanAt = base.RanAt
		request.FailuresSinceBase = failures
	}
	return request, base
}

// OnlyPullRequests is the reason why a push is protected in CI.
const OnlyPullRequests = "in CI only pull requests are reduced"

// chain returns the first parents from head back to, but without, base, oldest first.
func (t *timeline) chain(base, head string) (commits []*datasets.Commit) {
	for commit := t.commits[head]; commit != nil && commit.ID != base && len(commits) < datasets.MaxCarry; commit = t.commits[commit.FirstParent()] {
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits
}

func (t *timeline) fold(base, head string) *features.Change {
	change := &features.Change{}
	var unfolded []*datasets.Commit
	for id := head; id != base; id = t.commits[id].FirstParent() {
		if known := cmp.Or(t.recent[span{base, id}], t.older[span{base, id}]); known != nil {
			change = known
			break
		}
		unfolded = append(unfolded, t.commits[id])
	}
	for _, commit := range slices.Backward(unfolded) {
		change = change.With(commit)
		// A branch and its trunk both continue from the parent.
		if commit.ID == head || commit.ID == t.commits[head].FirstParent() {
			t.remember(span{base, commit.ID}, change)
		}
	}
	return change
}

func (t *timeline) remember(s span, change *features.Change) {
	if len(t.recent) >= keptFolds {
		t.recent, t.older = map[span]*features.Change{}, t.recent
	}
	t.recent[s] = change
}
