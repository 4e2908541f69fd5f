// Package culprit finds the commit that broke a suite, among those that have not passed it in full.
//
// Start reading at [Find]. It visits commits in the user's checkout, and a [prober] runs the failing tests at each.
// search.go chooses those tests, follow.go follows each through the runs, and bisect.go says which commit to run next.
package culprit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/git"
)

// Options are those of [Find].
type Options struct {
	job.Job
	Command []string
	// Base, unless empty, is a revision at which the tests are thought to pass.
	Base string
	// Setup, unless empty, is a shell command that runs after each commit has been checked out.
	Setup string
	// RestoreCommand, unless empty, calls [Restore]. It is run if this process is killed.
	RestoreCommand []string
}

// Verdict is the kind of an answer.
type Verdict string

// The verdicts, from the one that matters most.
const (
	// Commit means that one commit has broken the tests.
	Commit Verdict = "commit"
	// Uncommitted means that edits which are not committed have.
	Uncommitted Verdict = "uncommitted"
	// Several means that one of a few commits has, at which the tests cannot be run.
	Several Verdict = "several"
	// Before means that the tests fail at the base too.
	Before Verdict = "before"
	// Flaky means that the tests both fail and pass on the same files.
	Flaky Verdict = "flaky"
	// Mended means that the tests pass, and that the failure on record was of other files.
	Mended Verdict = "mended"
)

var verdictsByWeight = []Verdict{Commit, Uncommitted, Several, Before, Flaky, Mended}

// Cause is why some tests fail.
type Cause struct {
	Verdict Verdict `json:"verdict"`
	// Commit is nil unless the verdict is Commit. Subject is the first line of its message.
	Commit  *string `json:"commit"`
	Subject string  `json:"subject,omitempty"`
	// Candidates holds the commits of the verdict Several, oldest first.
	Candidates []string `json:"candidates,omitempty"`
	// Tests holds those that were followed. It is empty if the command fails without naming any.
	Tests []string `json:"tests"`
}

// Result is the answer of a search.
type Result struct {
	// Cause is the one that matters most. Others holds those of any other tests.
	Cause
	Others []Cause `json:"others"`
	// Flaky means that every failure was.
	Flaky bool   `json:"flaky"`
	Base  string `json:"base"`
	// Runs counts the runs of the command, which took Seconds in all.
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"`
}

// Find searches the commits since the suite's base. It records nothing, and leaves the checkout as it found it.
// The error may be a [job.UsageError], a [job.StartError] or [job.ErrInterrupted].
func Find(ctx context.Context, options Options) (result *Result, err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()

	s, err := newSearch(ctx, options)
	if err != nil {
		return nil, err
	}
	if len(options.RestoreCommand) > 0 {
		defer cleanup.RunIfOrphaned(options.RestoreCommand...)()
	}
	s.visit, err = s.workspace.Repo.StartVisit(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.leave(ctx)) }()

	if head := s.chain[len(s.chain)-1]; s.visit.Start != head {
		s.uncommitted = s.visit.Start
		s.chain = append(s.chain, s.uncommitted)
	}
	causes, err := s.run(ctx)
	if ctx.Err() != nil {
		return nil, job.ErrInterrupted
	}
	if err != nil {
		return nil, err
	}
	return &Result{
		Cause:   causes[0],
		Others:  causes[1:],
		Flaky:   causes[0].Verdict == Flaky,
		Base:    s.chain[0],
		Runs:    s.runs,
		Seconds: s.seconds,
	}, nil
}

// Restore puts back a checkout whose search was killed. It reports whether there was one.
func Restore(ctx context.Context, dir string) (bool, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return false, err
	}
	return repo.EndAbandonedVisit(ctx)
}

// newSearch reads the checkout and the history, and changes nothing.
func newSearch(ctx context.Context, options Options) (*search, error) {
	w, err := options.Open(ctx, options.Command, nil)
	if err != nil {
		return nil, err
	}
	inspection, err := w.Inspect(ctx, workspace.InspectOptions{
		Base: options.Base, Now: options.Now(), NeedsAncestry: func() bool { return false },
	})
	if err != nil {
		return nil, err
	}
	if inspection.Base == "" {
		return nil, fmt.Errorf("there is no commit to search from: %s", inspection.Request.NoBase)
	}

	s := &search{
		prober:         newProber(options, w),
		traced:         inspection.Traced,
		weights:        map[string]float64{},
		beforeRenaming: map[string]*probe{},
	}
	subject := inspection.Snapshot.Subject
	s.chain, err = chainSince(ctx, w.Repo, inspection.Base, subject.Commit)
	if err != nil {
		return nil, err
	}
	if options.Setup == "" {
		if err := checkSubmodules(ctx, w.Repo, s.chain); err != nil {
			return nil, err
		}
	}

	past := inspection.History
	s.recorded = slices.SortedStableFunc(slices.Values(past.OpenTests(subject.Line)), func(a, b string) int {
		return cmp.Compare(past.TestState(a).Seconds, past.TestState(b).Seconds)
	})
	_, outcome := past.TreeOutcome(subject.Tree, subject.Line)
	s.failedOnOtherFiles = past.IsFailing(subject.Line) && outcome != features.Failed
	return s, nil
}

// chainSince returns the first parents of a tip, oldest first, from the newest one that the base has in its history.
func chainSince(ctx context.Context, repo *git.Repo, base, tip string) ([]string, error) {
	ancestors, err := repo.FirstParents(ctx, tip, maxCommits)
	if err != nil {
		return nil, err
	}
	// A pull request's base may be an earlier merge, which no clone has. The search then starts from the target.
	if _, err := repo.ResolveCommit(ctx, base); err != nil && len(ancestors) > 1 {
		base = ancestors[1].Commit
	}

	isBase := func(ancestor git.Snapshot) bool { return ancestor.Commit == base }
	oldest := slices.IndexFunc(ancestors, isBase)
	if oldest < 0 {
		precedesBase := func(ancestor git.Snapshot) bool { return repo.IsAncestor(ctx, ancestor.Commit, base) }
		oldest = slices.IndexFunc(ancestors, precedesBase)
	}
	if oldest < 0 {
		const text = "%.12s is not among the last %d commits in this clone; pass a nearer --base, or fetch more history"
		return nil, fmt.Errorf(text, base, maxCommits)
	}

	var chain []string
	for _, ancestor := range slices.Backward(ancestors[:oldest+1]) {
		chain = append(chain, ancestor.Commit)
	}
	return chain, nil
}

// maxCommits is the longest chain that is searched.
const maxCommits = 5 * datasets.MaxBaseDistance

// checkSubmodules refuses a search in which the tests would run with another commit's submodule.
func checkSubmodules(ctx context.Context, repo *git.Repo, chain []string) error {
	deltas, err := repo.Diff(ctx, chain[0], chain[len(chain)-1])
	if err != nil {
		return err
	}
	for _, delta := range deltas {
		if delta.Old.Mode == git.SubmoduleMode || delta.New.Mode == git.SubmoduleMode {
			const text = "the submodule %q has changed since the base; pass --setup 'git submodule update --init'"
			return fmt.Errorf(text, delta.Path)
		}
	}
	return nil
}
