package job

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
	// commit holds that tree. It may exist only in the scratch view, and then name is the original's ID.
	commit, name string
	// pass is zero for a base that the user vouches for, and that the history does not know.
	pass features.Base
}

// baseSearch looks for the base of the files on disk.
type baseSearch struct {
	scratch *git.Scratch
	subject history.Subject
	// chain is HEAD and its first parents.
	chain []git.Snapshot
	past  history.Past
	now   time.Time
}

// ancestors yields what a replay would try, and also the tree of each, which
// may have been tested before it was committed. found learns the commit.
func (s baseSearch) ancestors(found *string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for i, step := range s.chain {
			*found = step.Commit
			if (i > 0 || s.subject.Uncommitted != "") && (!yield(step.Commit) || !yield(history.TreeKey(step.Tree))) {
				return
			}
		}
	}
}

// failuresSince counts the commits that failed, from HEAD back to the nearest base.
func (s baseSearch) failuresSince(asserted string) int {
	var subjects []string
	for _, step := range s.chain {
		subjects = append(subjects, step.Commit, history.TreeKey(step.Tree))
		if step.Commit == asserted {
			break
		}
	}
	_, failures := s.past.History.NearestBase(slices.Values(subjects), s.subject.Line)
	return failures
}

// asserted checks a base that the user vouches for.
func (s baseSearch) asserted(ctx context.Context, revision string) (base, error) {
	commit, err := s.scratch.ResolveCommit(ctx, revision)
	if err != nil {
		return base{}, fmt.Errorf("the base %q is not a commit in this clone; correct it, or check out with full history (fetch-depth: 0)", revision)
	}
	if !s.leadsHere(ctx, commit) {
		return base{}, fmt.Errorf("the base %.12s is not an ancestor of HEAD; pass a tested commit that is, such as `git merge-base HEAD %.12[1]s`", commit)
	}
	known, _ := s.past.History.Passed(commit, s.subject.Line)
	return base{commit, commit, known}, nil
}

// leadsHere takes any commit that a shallow clone has, since it cannot tell.
// That is safe: the change is the whole difference between two trees.
func (s baseSearch) leadsHere(ctx context.Context, commit string) bool {
	if s.scratch.Shallow {
		_, err := s.scratch.ResolveCommit(ctx, commit)
		return err == nil
	}
	return s.scratch.IsAncestor(ctx, commit, s.subject.Commit)
}

// recorded returns, of the bases in the history, the one from which least has changed.
func (s baseSearch) recorded(ctx context.Context) (base, error) {
	var candidates []base
	var commit string
	if nearest, _ := s.past.History.NearestBase(s.ancestors(&commit), s.subject.Line); nearest.Subject != "" {
		candidates = append(candidates, base{commit, commit, nearest})
	}
	candidates = append(candidates, s.mergedOrCutOff(ctx, len(candidates) == 0)...)
	candidates = append(candidates, s.earlierMerge(ctx)...)

	if len(candidates) == 1 && candidates[0].commit == commit {
		return candidates[0], nil
	}
	var best base
	var fewest int
	for _, candidate := range candidates {
		// Of two that are as near, the later in the list is the fresher.
		if changed, err := s.scratch.Diff(ctx, candidate.commit, s.subject.Tree); err == nil && (best.commit == "" || len(changed) <= fewest) {
			best = candidate
			fewest = len(changed)
		}
	}
	if best.commit == "" {
		return best, s.whyNone()
	}
	return best, nil
}

// mergedOrCutOff offers the parents of the service's own merge and, as a last
// resort in a shallow clone, a tested commit that was fetched by itself.
func (s baseSearch) mergedOrCutOff(ctx context.Context, lastResort bool) (candidates []base) {
	var commits []string
	if s.subject.Head != "" {
		commits = slices.Clone(s.subject.Parents)
	}
	if lastResort && s.scratch.Shallow {
		for _, tested := range slices.Backward(s.past.Recent[max(0, len(s.past.Recent)-datasets.MaxCarry):]) {
			commits = append(commits, tested.Commit)
		}
	}
	present, _ := s.scratch.Objects(ctx, commits) // If git fails, none is.
	for _, commit := range commits {
		if known, passed := s.past.History.Passed(commit, s.subject.Line); passed && present[commit].Type == "commit" && commit != s.subject.Commit && len(candidates) < 3 {
			candidates = append(candidates, base{commit, commit, known})
		}
	}
	return candidates
}

// earlierMerge offers the last merge that passed on this pull request. That
// commit is gone, but its parents are not, and merging them again gives its tree.
func (s baseSearch) earlierMerge(ctx context.Context) []base {
	for _, run := range slices.Backward(s.past.Recent) {
		known, passed := s.past.History.Passed(run.Key(), s.subject.Line)
		if !passed || run.PullRequest == 0 || run.Line != s.subject.Line || run.Commit == s.subject.Commit {
			continue
		}
		if len(run.Parents) != 2 || !s.leadsHere(ctx, run.Parents[0]) || !s.leadsHere(ctx, run.Parents[1]) {
			return nil
		}
		// Another merge driver or version of git may give another tree, which was never tested.
		if tree, err := s.scratch.MergeTree(ctx, run.Parents[0], run.Parents[1]); err != nil || tree != run.Tree {
			return nil
		}
		if commit, err := s.scratch.NewCommit(ctx, run.Tree, s.now, run.Parents...); err == nil {
			return []base{{commit, run.Commit, known}}
		}
		return nil
	}
	return nil
}

func (s baseSearch) whyNone() error {
	const none = "there is no tested base to compare with"
	switch {
	case s.past.LastPassed == nil:
		return errors.New(none + "; record a full run of this suite that passes, or pass --base with a commit that did")
	case !s.past.CommitPassed:
		return fmt.Errorf(none+": the runs that passed had uncommitted files, such as %q; commit or ignore them", s.past.LastPassed.Uncommitted)
	case s.scratch.Shallow:
		return errors.New(none + " in this shallow clone; check out with full history (fetch-depth: 0)")
	}
	return fmt.Errorf(none+": none of the last %d commits before this one passed this suite in full; a full run that passes mends that", datasets.MaxCarry)
}

// steps returns a chain of first parents, newest first, from the files on disk to a child of the base.
func (s baseSearch) steps(ctx context.Context, from base) ([]string, error) {
	var steps []string
	head := s.chain[0]
	if count := slices.IndexFunc(s.chain, func(step git.Snapshot) bool { return step.Commit == from.commit }); count >= 0 {
		for _, step := range s.chain[:count] {
			steps = append(steps, step.Commit)
		}
	} else {
		// One step, like a merge of HEAD into the base, then holds the whole difference.
		merge, err := s.scratch.NewCommit(ctx, head.Tree, s.now, from.commit, head.Commit)
		if err != nil {
			return nil, err
		}
		steps = []string{merge}
		head.Commit = merge
	}
	if s.subject.Uncommitted == "" {
		return steps, nil
	}
	uncommitted, err := s.scratch.NewCommit(ctx, s.subject.Tree, s.now, head.Commit)
	return append([]string{uncommitted}, steps...), err
}
