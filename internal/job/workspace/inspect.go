package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/repo/source"
)

// InspectOptions say what an inspection is to find out.
type InspectOptions struct {
	// Base, unless empty, is a revision that the user vouches for.
	Base string
	Now  time.Time
	// Select must be [config.Dependencies] for the request to say which tests the change can affect.
	Select config.Selection
	// ListTests asks for the test files even if there is no base. That costs a scan of the tree.
	ListTests bool
	// NeedsAncestry reports whether the decision needs the past of the changed files and of their author, which is
	// slow to read. It is called as late as possible. If it is nil, that past is read.
	NeedsAncestry func() bool
}

// Inspection is all that a decision and its plan are made from.
type Inspection struct {
	Request infer.Request
	History *features.History

	Snapshot Snapshot
	// Base is the commit that the change starts from. It is empty if there is none.
	Base string
	// Followers identifies the jobs that passed at the base by following a plan. It is nil if any job followed none.
	Followers []string
	// TreeFollowers is like Followers, for the earlier run of the very same files.
	TreeFollowers []string
	// Wraps and PassSeconds are as in [history.Past].
	Wraps       bool
	PassSeconds float64
	// Nearest is empty unless the suite is new. It then says which known suite is most like it, if there is any.
	Nearest string
	// Traced holds the passes whose traces can vouch for this job, newest first.
	Traced []history.TracedBuild
	// TestCounts holds the number of tests that the base's pass reported in each file.
	TestCounts map[string]int
	// Tests are the files of Request.Tests.
	Tests []*datasets.TestFile
	// Graph is of the whole tree, whatever the suite. It is nil if the tests were not listed.
	Graph *graph.Graph
}

// inspector holds the state of one call of Inspect.
type inspector struct {
	*Workspace
	options InspectOptions
	scratch *git.Scratch
	// awaitPast and awaitScanCache return what is being read in the background.
	awaitPast      func() (history.Past, error)
	awaitScanCache func() *mine.ScanCache

	// basePass is zero if there is no base, or if the history does not know it.
	basePass features.Base
	result   Inspection
}

// Inspect reads the checkout and the history. Whatever keeps it from knowing the change is in Request.NoBase.
// It fails only if it cannot name the files on disk.
func (w *Workspace) Inspect(ctx context.Context, options InspectOptions) (*Inspection, error) {
	in := &inspector{Workspace: w, options: options}

	// The history and the cache are read while git looks at the files.
	userCache := cache.ForUser(w.Getenv("CISAVE_CACHE"))
	in.awaitScanCache = sync.OnceValue(func() *mine.ScanCache { return mine.OpenScanCache(userCache, w.Repo) })
	in.awaitPast = sync.OnceValues(func() (history.Past, error) { return w.Store.Past(ctx, w.Suite(), w.Line()) })
	var background sync.WaitGroup
	background.Go(func() { _, _ = in.awaitPast() })
	defer background.Wait()
	go in.awaitScanCache()

	scratch, err := w.Repo.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	in.scratch = scratch
	snapshot, err := w.snapshotIn(ctx, scratch, w.OwnView())
	if err != nil {
		return nil, err
	}

	in.result = Inspection{Snapshot: snapshot, Request: in.newRequest(ctx, snapshot), History: &features.History{}}
	if err := in.findChange(ctx); err != nil {
		in.result.Request.NoBase = err.Error()
	}
	in.offerTree(ctx)
	if in.result.Request.Tests == nil && options.ListTests {
		in.listTests(ctx)
	}
	return &in.result, nil
}

// newRequest returns a request that has all but the change and the tests.
func (in *inspector) newRequest(ctx context.Context, snapshot Snapshot) infer.Request {
	header := in.headerOfTip(ctx, snapshot)
	request := infer.Request{
		Commit:     snapshot.Commit,
		Tip:        in.tip(snapshot, header),
		MarkedFull: mine.AsksForFullRun(header.Message),
		Line:       snapshot.Line,
		Time:       in.options.Now,
		Rerun:      in.CI.Rerun,
		Off:        in.IsOff(),
		UnitOf:     source.TestUnit,
	}
	in.describeLine(ctx, &request)
	if snapshot.Uncommitted != "" {
		request.Uncommitted = snapshot.Key()
	}
	return request
}

// tip describes the newest work. As in a replay, that is a pull request's own commit and not the CI service's merge.
// Uncommitted work counts as a child of that commit.
func (in *inspector) tip(snapshot Snapshot, header git.Header) features.Tip {
	tip := features.Tip{Commit: cmp.Or(snapshot.Head, snapshot.Commit), Tree: snapshot.Tree}
	if !header.CommittedAt.IsZero() {
		tip.Parents = header.Parents
		tip.Author = mine.Pseudonym(header.AuthorEmail)
		tip.Time = header.CommittedAt
	}
	if snapshot.Uncommitted != "" {
		tip.Parents = []string{tip.Commit}
		tip.Commit = snapshot.Key()
		tip.Time = in.options.Now
	}
	return tip
}

// headerOfTip returns zero if the clone is too shallow to have the pull request's own commit.
func (in *inspector) headerOfTip(ctx context.Context, snapshot Snapshot) git.Header {
	if snapshot.Head == "" {
		return snapshot.header
	}
	header, _ := in.Repo.Header(ctx, snapshot.Head)
	return header
}

// findChange adds the history, the base and the change to the result. After an error the result keeps what was found.
func (in *inspector) findChange(ctx context.Context) error {
	subject := in.result.Snapshot.Subject
	chain, chainErr := in.scratch.FirstParents(ctx, subject.Commit, datasets.MaxBaseDistance)
	past, err := in.awaitPast()
	if err != nil {
		return err
	}
	in.result.History = past.History
	in.result.Wraps = past.Wraps
	in.result.PassSeconds = past.PassSeconds()
	if !slices.ContainsFunc(past.Recent, func(tested history.Subject) bool { return tested.Suite.ID != "" }) {
		known, _ := in.Store.Suites(ctx) // They are only for a hint.
		in.result.Nearest = in.Traits().Nearest(known)
	}
	if in.options.Base == "" && in.WhyUnidentified() == "" {
		in.result.Traced = past.TracesFor(subject.Line)
	}
	if chainErr != nil {
		return chainErr
	}

	search := baseSearch{scratch: in.scratch, subject: subject, chain: chain, past: past, now: in.options.Now}
	from, err := in.findBase(ctx, search)
	if err != nil {
		return err
	}
	if in.options.Base != "" {
		isOfOther := func(build history.TracedBuild) bool { return build.Key() != from.name || !build.Full }
		in.result.Traced = slices.DeleteFunc(past.TracesFor(subject.Line), isOfOther)
	}
	in.basePass = from.pass
	in.result.Base = from.name
	in.result.Followers = followersOf(from.pass)
	in.result.Request.BaseRanAt = from.pass.RanAt
	in.result.Request.FailuresSinceBase = search.failuresSince(from)
	return in.readChange(ctx, search, from)
}

func (in *inspector) findBase(ctx context.Context, search baseSearch) (base, error) {
	if in.options.Base != "" {
		return search.asserted(ctx, in.options.Base)
	}
	if reason := in.WhyUnidentified(); reason != "" {
		return base{}, errors.New(reason)
	}
	return search.recorded(ctx)
}

// readChange adds what has changed since the base, and what the base's pass has shown of each test file.
func (in *inspector) readChange(ctx context.Context, search baseSearch, from base) error {
	request := &in.result.Request

	// The results of the base's runs are read while git is asked for the change.
	var details []history.Details
	var reading errgroup.Group
	reading.Go(func() (err error) {
		details, err = in.readDetails(ctx, from.pass)
		return err
	})

	steps, err := search.stepsSince(ctx, from)
	if err != nil || len(steps) == 0 {
		// An empty change is a doubt, so everything runs even if the results could not be read.
		_ = reading.Wait()
		request.Change = features.Fold()
		request.Proofs = history.Proofs(details...)
		return err
	}
	withAncestry := in.options.NeedsAncestry == nil || in.options.NeedsAncestry()
	checkout, err := mine.Chain(ctx, in.scratch.Repo, steps, from.commit, withAncestry, in.awaitScanCache())
	detailsErr := reading.Wait()
	if err != nil {
		return err
	}
	if detailsErr != nil {
		return detailsErr
	}

	// Where the history holds no results for it, the user's word for a base covers every test.
	proofs := history.Proofs(details...)
	if in.options.Base == "" || len(proofs) > 0 {
		request.Proofs = proofs
	}
	in.result.TestCounts = history.TestCounts(details...)
	in.setTests(checkout.Graph)
	in.describeChange(checkout)
	return nil
}

// readDetails returns the results of the runs in which a base passed.
func (in *inspector) readDetails(ctx context.Context, pass features.Base) ([]history.Details, error) {
	var ids []string
	for _, run := range pass.Runs {
		ids = append(ids, run.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return in.Store.Details(ctx, ids...)
}

// followersOf returns the jobs that made a pass by following a plan. It returns nil if any of them followed none.
func followersOf(pass features.Base) []string {
	var followers []string
	for _, run := range pass.Runs {
		if run.Follower == "" {
			return nil
		}
		followers = append(followers, run.Follower)
	}
	slices.Sort(followers)
	return slices.Compact(followers)
}

// listTests finds the tests when there is no change, since the shards of a full run still need them.
// If the tree cannot be scanned the list is empty, and the first shard runs everything.
func (in *inspector) listTests(ctx context.Context) {
	tree, err := mine.GraphOf(ctx, in.scratch.Repo, in.result.Snapshot.Tree, in.awaitScanCache())
	if err != nil {
		in.result.Request.Tests = []datasets.TestID{}
		return
	}
	in.setTests(tree)
}

// setTests adds those of a tree's tests that are among the suite's inputs.
func (in *inspector) setTests(tree *graph.Graph) {
	all := tree.Tests()
	scope := in.Scope()
	// A list of inputs without any test has surely forgotten them.
	if !slices.ContainsFunc(all, func(test *datasets.TestFile) bool { return scope.Holds(test.Path) }) {
		scope.Inputs = nil
	}

	in.result.Graph = tree
	in.result.Request.Tests = make([]datasets.TestID, 0, len(all))
	for _, test := range all {
		if scope.Holds(test.Path) {
			in.result.Tests = append(in.result.Tests, test)
			in.result.Request.Tests = append(in.result.Request.Tests, datasets.TestID{File: test.Path})
		}
	}
}
