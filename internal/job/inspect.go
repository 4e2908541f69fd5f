package job

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/evidence/impact"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/repo/source"
)

// Question is what a caller asks of a workspace.
type Question struct {
	// Base, unless empty, is a revision that the user vouches for.
	Base   string
	Now    time.Time
	Select config.Selection
	// ListTests asks for the test files even if there is no base. That costs a scan of the tree.
	ListTests bool
	// SkipsAncestry, unless nil, reports whether the decision can do without the past of the changed files and their author, which is slow to read.
	SkipsAncestry func() bool
}

// Inspection is all that a decision is made from.
type Inspection struct {
	Request infer.Request
	History *features.History

	snapshot snapshot
	base     string
	// followers is as in a [Plan].
	followers []string
	// testCounts holds the number of tests that the base's pass reported in each file.
	testCounts map[string]int
	// tests are the files of Request.Tests.
	tests []*datasets.TestFile
	// graph is nil if the tests were not listed.
	graph *graph.Graph
}

// Inspect reads the checkout and the history. Whatever keeps it from knowing
// the change is in Request.NoBase. It fails only if it cannot name the files on disk.
func (w *Workspace) Inspect(ctx context.Context, question Question) (*Inspection, error) {
	// These are read while git looks at the files.
	userCache := cache.ForUser(w.Getenv("CISAVE_CACHE"))
	past := parallel.Start(func() (history.Past, error) { return w.Store.Past(ctx, w.Suite(), w.line(ctx)) })
	scans := parallel.Start(func() (*mine.ScanCache, error) { return mine.OpenScanCache(userCache, w.Repo), nil })
	defer past.Wait()
	scratch, err := w.Repo.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	now, err := w.snapshot(ctx, scratch, w.scope(), allFiles)
	if err != nil {
		return nil, err
	}
	in := &Inspection{snapshot: now, History: &features.History{}, Request: infer.Request{
		Commit: now.Commit, Tip: w.tip(ctx, now, question.Now), Line: now.Line, Time: question.Now, Protected: w.Protected(ctx), Rerun: w.CI.Rerun, Off: w.Off(),
		UnitOf: source.TestUnit,
	}}
	if now.Uncommitted != "" {
		in.Request.Uncommitted = now.Key()
	}
	if err := w.findChange(ctx, scratch, question, past, scans, in); err != nil {
		in.Request.NoBase = err.Error()
	}
	// Shards of a full run still need the list. Without one, the first runs it all.
	if in.Request.Tests == nil && question.ListTests {
		in.Request.Tests = []datasets.TestID{}
		if tree, err := mine.GraphOf(ctx, scratch.Repo, now.Tree, scans.Wait().Value); err == nil {
			in.graph = tree
			in.tests = w.ownTests(tree.Tests())
			in.Request.Tests = idsOf(in.tests)
		}
	}
	return in, nil
}

// tip looks through the service's merge, as a replay does, and takes uncommitted work for a child of HEAD.
func (w *Workspace) tip(ctx context.Context, s snapshot, now time.Time) features.Tip {
	tip := features.Tip{Commit: cmp.Or(s.Head, s.Commit), Tree: s.Tree}
	// A shallow clone may lack the pull request's own commit, whose author and parents are then unknown.
	header := s.header
	err := error(nil)
	if s.Head != "" {
		header, err = w.Repo.Header(ctx, s.Head)
	}
	if err == nil {
		tip.Parents = header.Parents
		tip.Author = mine.Pseudonym(header.AuthorEmail)
		tip.Time = header.CommittedAt
	}
	if s.Uncommitted != "" {
		tip.Commit, tip.Parents, tip.Time = s.Key(), []string{tip.Commit}, now
	}
	return tip
}

func (w *Workspace) findChange(ctx context.Context, scratch *git.Scratch, question Question, past *parallel.Pending[history.Past], scans *parallel.Pending[*mine.ScanCache], in *Inspection) (err error) {
	search := baseSearch{scratch: scratch, subject: in.snapshot.Subject, now: question.Now}
	search.chain, err = scratch.FirstParents(ctx, search.subject.Commit, datasets.MaxCarry)
	if past.Wait().Err != nil {
		return past.Err
	}
	search.past = past.Value
	in.History = past.Value.History
	if err != nil {
		return err
	}
	var from base
	switch {
	case question.Base != "":
		from, err = search.asserted(ctx, question.Base)
	case w.Unidentified() != "":
		err = errors.New(w.Unidentified())
	default:
		from, err = search.recorded(ctx)
	}
	if err != nil {
		return err
	}
	in.base = from.name
	in.followers = followersOf(from.pass)
	in.Request.BaseRanAt = from.pass.RanAt
	in.Request.FailuresSinceBase = search.failuresSince(from.commit)
	details := parallel.Start(func() ([]history.Details, error) { return w.readDetails(ctx, from.pass) })
	defer details.Wait()
	steps, err := search.steps(ctx, from)
	if err != nil || len(steps) == 0 {
		in.Request.Change = features.Fold()
		in.Request.Proofs = history.Proofs(details.Wait().Value...)
		return err
	}
	checkout, err := mine.Chain(ctx, scratch.Repo, steps, from.commit, question.SkipsAncestry == nil || !question.SkipsAncestry(), scans.Wait().Value)
	err = cmp.Or(err, details.Wait().Err)
	if err != nil {
		return err
	}
	// Where the history holds no results for it, the user's word for a base covers every test.
	if proofs := history.Proofs(details.Value...); question.Base == "" || len(proofs) > 0 {
		in.Request.Proofs = proofs
	}
	in.testCounts = history.TestCounts(details.Value...)
	in.graph = checkout.Graph
	in.tests = w.ownTests(checkout.Graph.Tests())
	w.describe(checkout, question, in.tests, &in.Request)
	return nil
}

// ownTests keeps those among the suite's inputs. A list of inputs without any has surely forgotten them.
func (w *Workspace) ownTests(tests []*datasets.TestFile) []*datasets.TestFile {
	scope := w.scope()
	if !slices.ContainsFunc(tests, func(test *datasets.TestFile) bool { return scope.Holds(test.Path) }) {
		scope.Inputs = nil
	}
	return slices.DeleteFunc(append([]*datasets.TestFile{}, tests...), func(test *datasets.TestFile) bool { return !scope.Holds(test.Path) })
}

// describe sets the change, cut down to what concerns the suite, and its impact.
func (w *Workspace) describe(checkout mine.Checkout, question Question, tests []*datasets.TestFile, request *infer.Request) {
	request.Tests = idsOf(tests)
	request.Commits = checkout.Steps
	scope := w.scope()
	isOwn := map[string]bool{}
	for _, test := range tests {
		isOwn[test.Path] = true
	}
	whole := features.Fold(checkout.Steps...)
	changes := make([]graph.Changed, len(whole.Files))
	for i, file := range whole.Files {
		changes[i] = graph.Changed{Path: file.Path, Previous: checkout.Previous[file.Path]}
	}
	usedByOwnTest := checkout.Graph.LooselyUsedBy(changes, func(user *graph.File) bool { return isOwn[user.Path] })
	files := slices.DeleteFunc(slices.Clone(whole.Files), func(file *datasets.FileChange) bool {
		return !scope.Concerns(file) && (scope.Ignores(file.Path) || !usedByOwnTest[file.Path])
	})
	reach := slices.DeleteFunc(slices.Clone(whole.Reach), func(reach datasets.Reach) bool { return !isOwn[reach.Test.Path] && !scope.Holds(reach.Test.Path) })
	change := whole.Narrowed(files, reach)
	request.Change = change
	request.OutsideInputs = len(change.Files) == 0 && len(whole.Files) > 0
	for _, file := range change.Files {
		if file.Kind.Harmless() && !file.UsedByTest && request.MayBeRead == "" && usedByOwnTest[file.Path] {
			request.MayBeRead = file.Path
		}
	}
	if question.Select == config.Dependencies {
		request.Impact = impact.Of(change.Files, impact.Tree{Graph: checkout.Graph, Previous: checkout.Previous, FS: os.DirFS(w.Repo.Root()), Command: w.Command, Folder: w.Folder})
		w.addLinkedTests(tests, request)
	}
}

// addLinkedTests takes a test that is a symbolic link to be affected by any change, since the graph has no imports for it.
func (w *Workspace) addLinkedTests(tests []*datasets.TestFile, request *infer.Request) {
	for _, test := range tests {
		// A link is never scanned, and so has no cases.
		if test.Cases > 0 || request.Impact.Unbounded != "" {
			continue
		}
		info, err := os.Lstat(filepath.Join(w.Repo.Root(), test.Path))
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			request.Impact.Tests[test.Path] = "is a link, whose imports are not followed"
		}
	}
}

func idsOf(files []*datasets.TestFile) []datasets.TestID {
	ids := make([]datasets.TestID, len(files))
	for i, file := range files {
		ids[i] = datasets.TestID{File: file.Path}
	}
	return ids
}
