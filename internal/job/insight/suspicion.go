package insight

// This file says how likely each of some commits is to have broken some tests.

import (
	"context"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner"
)

// These multiply a commit's weight. None is zero, since a weight only orders a search and must rule nothing out.
const (
	whenHarmless    = 0.1
	whenNotImported = 0.3
	whenNotReached  = 0.02
	// A commit for which everything runs, such as one to a build file, is less suspect than one that reaches the test.
	whenUnbounded = 0.3
)

// Suspects are the newest first parents of a commit, and the tests that one of them has broken.
type Suspects struct {
	Tip     string
	Commits int
	Failing []runner.CaseResult
	// Traced holds the passes whose traces may be used, newest first.
	Traced []history.TracedBuild
}

// Suspicion returns a weight for each commit, by its ID. It goes by the gate's risk, and by a trace or else by the
// imports. It returns what it could find out, which may be nothing.
func Suspicion(ctx context.Context, j job.Job, w *workspace.Workspace, suspects Suspects) map[string]float64 {
	commits, _ := readCommits(ctx, w.Repo, suspects.Tip, suspects.Commits)
	decider, err := config.Defaults().Load(w.Repo.Root())
	if err != nil {
		return nil
	}
	byTrace := suspects.weighByTrace(ctx, j, w, commits)

	weights := map[string]float64{}
	for i, commit := range commits {
		weight := riskOf(decider.Engine, commit.change)
		if byTrace != nil {
			weight *= byTrace[i]
		} else {
			weight *= suspects.weighByImports(commit.change)
		}
		weights[commit.id] = weight
	}
	return weights
}

// riskOf judges the change alone. The suite's history now holds the failure, which says the same of every commit.
func riskOf(engine *infer.Engine, change *features.Change) float64 {
	const usualRisk = 0.1
	situation := engine.Situation(infer.Request{Change: change}, &features.History{})
	risk := infer.Decide(situation, infer.Policy{Gate: infer.GateSetting{Gate: infer.GateCISave}}).Risk
	if math.IsNaN(risk) {
		return usualRisk
	}
	return risk
}

func (s Suspects) weighByImports(change *features.Change) float64 {
	isImportedBy := func(test runner.CaseResult) bool {
		_, reaches := change.Distance(test.File)
		return reaches
	}
	switch {
	case !change.Known() || slices.ContainsFunc(s.Failing, isImportedBy):
		return 1
	case features.Abdalkareem19(change).Skip():
		return whenHarmless * whenNotImported
	default:
		return whenNotImported
	}
}

// weighByTrace returns a weight for each of the commits, or nil if there is no trace of the failing tests' runner.
func (s Suspects) weighByTrace(
	ctx context.Context, j job.Job, w *workspace.Workspace, commits []*pastCommit,
) []float64 {
	if len(s.Traced) == 0 || len(s.Failing) == 0 {
		return nil
	}
	t, err := job.StoredTrace(ctx, w.Store, s.Traced[0])
	if err != nil || t.Runner == "" || t.Problem != "" {
		return nil
	}
	checkout, err := j.Checkout(ctx, w)
	if err != nil || checkout.Tracer == nil || checkout.Tracer.Name() != t.Runner {
		return nil
	}
	r, err := newReplay(ctx, w, checkout, &Pass{Trace: t}, s.Tip)
	if err != nil {
		return nil
	}
	r.blobs, err = readBlobs(ctx, w.Repo, checkout, t, commits)
	if err != nil {
		return nil
	}

	weights := make([]float64, len(commits))
	for i, commit := range commits {
		_, verdict, _ := r.judgeNext(commit)
		switch {
		case verdict.Everything != nil:
			weights[i] = whenUnbounded
		case slices.ContainsFunc(s.Failing, func(test runner.CaseResult) bool { return isReached(test, verdict) }):
			weights[i] = 1
		default:
			weights[i] = whenNotReached
		}
	}
	return weights
}

// isReached goes by the test's file if the trace does not know the test itself.
func isReached(test runner.CaseResult, verdict evidence.Verdict) bool {
	place := slices.IndexFunc(verdict.Files, func(file *reach.TestFile) bool { return file.Path == test.File })
	if place < 0 {
		return true
	}
	file := verdict.Files[place]
	for _, traced := range file.Cases {
		if traced.Name == test.Name {
			return traced.Runs != nil
		}
	}
	return file.Collect != nil
}
