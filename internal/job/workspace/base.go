package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/repo/git"
)

// base is a tree that passed in full.
type base struct {
	// commit holds that tree. It may exist only in the scratch view of the repository.
	commit string
	// name is the ID of the commit that was tested. It differs from commit if that had to be made again.
	name string
	// pass is zero for a base that the user vouches for, and that the history does not know.
	pass features.Base
}

func baseAt(commit string, pass features.Base) base {
	return base{commit: commit, name: commit, pass: pass}
}

// baseSearch looks for the base of the files on disk.
type baseSearch struct {
	scratch *git.Scratch
	// subject names the files on disk.
	subject history.Subject
	// chain is HEAD and its first parents, newest first.
	chain []git.Snapshot
	past  history.Past
	now   time.Time
}

// asserted checks a base that the user vouches for.
func (s baseSearch) asserted(ctx context.Context, revision string) (base, error) {
	commit, err := s.scratch.ResolveCommit(ctx, revision)
	if err != nil {
		const text = "the base %q is not a commit in this clone; " +
			"correct it, or check out with full history (fetch-depth: 0)"
		return base{}, fmt.Errorf(text, revision)
	}
	if !s.leadsHere(ctx, commit) {
		const text = "the base %.12s is not an ancestor of HEAD; " +
			"pass a tested commit that is, such as `git merge-base HEAD %.12[1]s`"
		return base{}, fmt.Errorf(text, commit)
	}
	pass, _ := s.past.History.Passed(commit, s.subject.Line)
	return baseAt(commit, pass), nil
}

// leadsHere reports whether a commit is an ancestor of HEAD. A shallow clone cannot tell, so there any commit that is
// present counts. That is safe, since the change is the whole difference between two trees.
func (s baseSearch) leadsHere(ctx context.Context, commit string) bool {
	if s.scratch.Shallow {
		_, err := s.scratch.ResolveCommit(ctx, commit)
		return err == nil
	}
	return s.scratch.IsAncestor(ctx, commit, s.subject.Commit)
}

// recorded returns, of the bases in the history, the one from which least has changed.
func (s baseSearch) recorded(ctx context.Context) (base, error) {
	ancestor, hasAncestor := s.nearestAncestor()

	var commits []string
	if s.subject.Head != "" {
		// HEAD is the CI service's merge of a pull request, and either side of it may have passed.
		commits = slices.Clone(s.subject.Parents)
	}
	if !hasAncestor && s.scratch.Shallow {
		// As a last resort, the pipeline may have fetched a tested commit by itself.
		commits = append(commits, s.recentlyTested()...)
	}
	candidates := s.passedAndPresent(ctx, commits)
	if merge, ok := s.earlierMerge(ctx); ok {
		candidates = append(candidates, merge)
	}

	if hasAncestor && len(candidates) == 0 {
		return ancestor, nil
	}
	if hasAncestor {
		candidates = slices.Insert(candidates, 0, ancestor)
	}
	return s.leastChanged(ctx, candidates)
}

// nearestAncestor looks along the first parents, as a replay does. It also tries the tree of each commit, which may
// have been tested before it was committed. HEAD counts only if the files on disk differ from it.
func (s baseSearch) nearestAncestor() (base, bool) {
	ancestors := s.chain
	if s.subject.Uncommitted == "" && len(ancestors) > 0 {
		ancestors = ancestors[1:]
	}
	// The history stops at the first subject that passed, so the last commit to be offered is the one that it found.
	var offered string
	subjects := func(yield func(string) bool) {
		for _, ancestor := range ancestors {
			offered = ancestor.Commit
			if !yield(ancestor.Commit) || !yield(history.TreeKey(ancestor.Tree)) {
				return
			}
		}
	}
	pass, _ := s.past.History.NearestBase(subjects, s.subject.Line)
	return baseAt(offered, pass), pass.Subject != ""
}

// recentlyTested returns the commits of the suite's latest builds, newest first.
func (s baseSearch) recentlyTested() []string {
	recent := s.past.Recent
	recent = recent[max(0, len(recent)-datasets.MaxBaseDistance):]
	var commits []string
	for _, tested := range slices.Backward(recent) {
		commits = append(commits, tested.Commit)
	}
	return commits
}

// passedAndPresent returns the first few of some commits that have passed and that the clone has, other than HEAD.
func (s baseSearch) passedAndPresent(ctx context.Context, commits []string) []base {
	// Each candidate costs a comparison of two trees.
	const maxCandidates = 3

	objects, _ := s.scratch.Objects(ctx, commits) // If git fails, no commit counts as present.
	var candidates []base
	for _, commit := range commits {
		pass, passed := s.past.History.Passed(commit, s.subject.Line)
		if !passed || objects[commit].Type != "commit" || commit == s.subject.Commit {
			continue
		}
		candidates = append(candidates, baseAt(commit, pass))
		if len(candidates) == maxCandidates {
			break
		}
	}
	return candidates
}

// earlierMerge offers the last merge that passed on this pull request.
func (s baseSearch) earlierMerge(ctx context.Context) (base, bool) {
	for _, tested := range slices.Backward(s.past.Recent) {
		if tested.PullRequest == 0 || tested.Line != s.subject.Line || tested.Commit == s.subject.Commit {
			continue
		}
		if pass, ok := s.past.History.Passed(tested.Key(), s.subject.Line); ok {
			commit, remade := s.remakeMerge(ctx, tested)
			return base{commit: commit, name: tested.Commit, pass: pass}, remade
		}
	}
	return base{}, false
}

// remakeMerge returns a commit with the tree of a CI service's merge. That commit is gone, but its parents are not.
func (s baseSearch) remakeMerge(ctx context.Context, tested history.Subject) (commit string, ok bool) {
	parents := tested.Parents
	if len(parents) != 2 || !s.leadsHere(ctx, parents[0]) || !s.leadsHere(ctx, parents[1]) {
		return "", false
	}
	// Another merge driver or version of git may give another tree, which was never tested.
	tree, err := s.scratch.MergeTree(ctx, parents[0], parents[1])
	if err != nil || tree != tested.Tree {
		return "", false
	}
	commit, err = s.scratch.NewCommit(ctx, tree, s.now, parents...)
	return commit, err == nil
}

// leastChanged returns the candidate that differs from the files on disk in the fewest files.
// Of two that are as near it takes the later, which is the fresher.
func (s baseSearch) leastChanged(ctx context.Context, candidates []base) (base, error) {
	var best base
	var fewest int
	for _, candidate := range candidates {
		changed, err := s.scratch.Diff(ctx, candidate.commit, s.subject.Tree)
		if err != nil {
			continue
		}
		if best.commit == "" || len(changed) <= fewest {
			best = candidate
			fewest = len(changed)
		}
	}
	if best.commit == "" {
		return base{}, s.whyNone()
	}
	return best, nil
}

// whyNone says why the history offers no base, and how to mend that.
func (s baseSearch) whyNone() error {
	const none = "there is no tested base to compare with"
	switch {
	case s.past.LastPassed == nil:
		return errors.New("this suite has not passed in full yet, so " + none)
	case !s.past.CommitPassed:
		const text = none + ": the runs that passed had uncommitted files, such as %q; commit or ignore them"
		return fmt.Errorf(text, s.past.LastPassed.Uncommitted)
	case s.scratch.Shallow:
		return errors.New(none + " in this shallow clone; check out with full history (fetch-depth: 0)")
	default:
		const text = none + ": none of the last %d commits before this one passed this suite in full; " +
			"a full run that passes mends that"
		return fmt.Errorf(text, datasets.MaxBaseDistance)
	}
}

// failuresSince counts the commits that failed, from HEAD back to the base, or to a nearer commit that passed.
func (s baseSearch) failuresSince(from base) int {
	var subjects []string
	for _, ancestor := range s.chain {
		subjects = append(subjects, ancestor.Commit, history.TreeKey(ancestor.Tree))
		if ancestor.Commit == from.commit {
			break
		}
	}
	_, failures := s.past.History.NearestBase(slices.Values(subjects), s.subject.Line)
	return failures
}

// stepsSince returns a chain of first parents, newest first, from the files on disk to a child of the base.
// It is empty if the base is HEAD, and nothing is uncommitted.
func (s baseSearch) stepsSince(ctx context.Context, from base) ([]string, error) {
	steps, err := s.committedStepsSince(ctx, from)
	if err != nil || s.subject.Uncommitted == "" {
		return steps, err
	}

	parent := from.commit
	if len(steps) > 0 {
		parent = steps[0]
	}
	uncommitted, err := s.scratch.NewCommit(ctx, s.subject.Tree, s.now, parent)
	if err != nil {
		return nil, err
	}
	return slices.Insert(steps, 0, uncommitted), nil
}

func (s baseSearch) committedStepsSince(ctx context.Context, from base) ([]string, error) {
	var steps []string
	for _, ancestor := range s.chain {
		if ancestor.Commit == from.commit {
			return steps, nil
		}
		steps = append(steps, ancestor.Commit)
	}

	// The base is no first parent. One step, like a merge of HEAD into the base, then holds the whole difference.
	head := s.chain[0]
	merge, err := s.scratch.NewCommit(ctx, head.Tree, s.now, from.commit, head.Commit)
	if err != nil {
		return nil, err
	}
	return []string{merge}, nil
}
