package insight

// This file decides each past commit as a pull request whose base is its parent.

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/repo/source"
)

// replay holds what all commits are decided with.
type replay struct {
	checkout *evidence.Checkout
	scope    config.Scope
	trace    *trace.Trace
	judge    *evidence.Judge
	engine   *infer.Engine
	policy   infer.Policy
	prices   prices
	// blobs must be set before the first commit is decided.
	blobs blobs
	// tree is that of the next commit to be decided. The commits are taken newest first.
	tree map[string]string
	// codeFolders holds the folders from which the suite has loaded code.
	codeFolders map[string]bool
}

func newReplay(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout, pass *Pass, tip string,
) (*replay, error) {
	r := &replay{
		checkout:    checkout,
		scope:       w.Scope(),
		trace:       pass.Trace,
		judge:       evidence.NewJudge(pass.Trace, w.Config.WhyDeclared),
		prices:      newPrices(pass, checkout.Installation),
		tree:        map[string]string{},
		codeFolders: map[string]bool{},
	}
	for file := range pass.Trace.Sources {
		r.codeFolders[path.Dir(file)] = true
	}
	files, err := w.Repo.Tree(ctx, tip)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		r.tree[file.Path] = evidence.TreeDigest(file.New)
	}

	settings, err := w.Config.With(config.Overrides{})
	if err != nil {
		return nil, err
	}
	decider, err := settings.Load(w.Repo.Root())
	if err != nil {
		return nil, err
	}
	// An estimate is of evidence alone, since a prediction needs a history that these commits never had.
	r.engine = decider.Engine
	r.policy = infer.Policy{Guards: decider.Policy.Guards}
	return r, nil
}

// judgeNext says what a commit reaches, which must be the parent of the one before. If the trace cannot tell, the
// verdict is that everything runs, and unknown says why.
func (r *replay) judgeNext(
	commit *pastCommit,
) (difference evidence.Difference, verdict evidence.Verdict, unknown *reach.Step) {
	difference = r.checkout.CompareRevision(r.trace, r.stepBack(commit))
	unknown = r.whyUnknown(commit)
	if unknown != nil {
		return difference, evidence.Verdict{Everything: unknown}, unknown
	}
	return difference, r.judge.Of(difference), nil
}

// next decides and prices a commit, which must be the parent of the one before.
func (r *replay) next(commit *pastCommit) (Commit, bill) {
	difference, verdict, unknown := r.judgeNext(commit)
	plan := r.decide(commit, verdict)
	charged := r.prices.bill(plan, verdict, difference)

	subject, _, _ := strings.Cut(commit.header.Message, "\n")
	return Commit{
		Commit:          commit.id,
		Subject:         subject,
		CommittedAt:     commit.header.CommittedAt,
		Action:          plan.Action,
		Guards:          plan.Guards,
		Cost:            r.prices.shareOf(charged),
		Tests:           charged.tests,
		NewTests:        charged.newTests,
		CollectsAll:     charged.collectsAll,
		ChangesManifest: slices.ContainsFunc(difference.Files, isManifest),
		IsUnknown:       unknown != nil,
		Chain:           linksOf(charged.dearestChain()),
	}, charged
}

func isManifest(file evidence.ChangedFile) bool {
	return source.KindOf(file.Path, nil) == datasets.BuildFile
}

// stepBack moves the tree to the commit's parent.
func (r *replay) stepBack(commit *pastCommit) evidence.Revision {
	revision := evidence.Revision{After: r.tree, Before: maps.Clone(r.tree)}
	for _, delta := range commit.deltas {
		revision.Versions = append(revision.Versions, r.blobs.versionsOf(delta))
		if delta.Old.Exists() {
			revision.Before[delta.Path] = evidence.TreeDigest(delta.Old)
		} else {
			delete(revision.Before, delta.Path)
		}
	}
	r.tree = maps.Clone(revision.Before)
	for from, to := range commit.moves {
		r.tree[to] = r.tree[from]
		delete(r.tree, from)
	}
	return revision
}

// whyUnknown says why today's trace cannot tell what a commit reached, or returns nil. Such a commit counts as full.
func (r *replay) whyUnknown(commit *pastCommit) *reach.Step {
	for _, delta := range commit.deltas {
		file := delta.Path
		isCode := r.checkout.Tracer != nil && r.checkout.Tracer.IsSource(file) && !evidence.IsTestFile(file)
		predicate := ""
		switch {
		case r.checkout.Ignores(file):
		case r.blobs.lacks(delta):
			predicate = "changed, and this clone lacks that version"
		case isCode && r.trace.Sources[commit.moves[file]] != nil:
			predicate = "was moved, so the trace cannot tell who used its old name"
		case isCode && delta.Old.Exists() && r.trace.Tree[file] == "" && r.codeFolders[path.Dir(file)]:
			predicate = "no longer exists, so the trace cannot tell who used it"
		}
		if predicate != "" {
			return &reach.Step{Path: file, Text: fmt.Sprintf("%q %s", file, predicate)}
		}
	}
	return nil
}

func (r *replay) decide(commit *pastCommit, verdict evidence.Verdict) infer.Plan {
	request := infer.Request{
		Commit:     commit.id,
		Line:       datasets.PullRequestLine(1),
		Time:       r.trace.FullRunAt,
		Change:     commit.change,
		MarkedFull: mine.AsksForFullRun(commit.header.Message),
		UnitOf:     source.TestUnit,
	}
	if change := commit.change; change != nil {
		request.OutsideInputs = len(change.Files) > 0 && !slices.ContainsFunc(change.Files, r.scope.Concerns)
	}
	found := job.Findings{Trace: r.trace, Verdict: verdict}
	found.ApplyTo(&request)
	return infer.Decide(r.engine.Situation(request, &features.History{}), r.policy).Plan()
}
