package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
)

// assignment is a plan, and one job's part in it.
type assignment struct {
	// workspace is nil outside a checkout, and then nothing is recorded.
	workspace *workspace.Workspace
	plan      plans.Plan
	share     plans.Share
	// shard is what the run is recorded as. If the plan has no shards, it may be the CI service's own parallel job.
	shard pipeline.Shard
	// follower is empty unless the job follows a plan from a file. See [workspace.Workspace.FollowerID].
	follower string

	// checkout is nil if the job can leave no evidence.
	checkout *evidence.Checkout
	// traced holds the passes that have left traces, and findings what one of those says. Either may be nil.
	// A follower has neither.
	traced   []history.TracedBuild
	findings *Findings
	// situation is nil unless the job has made the plan itself.
	situation *infer.Situation
}

// repeatsFailure reports whether a scheduled run fails at once. The plan may be older than the wish to run it again.
func (a assignment) repeatsFailure() bool {
	return a.plan.AlreadyFailed && !a.workspace.IsOff() && !a.workspace.CI.Rerun
}

// withoutCheckout returns the assignment of a job whose checkout cannot be opened.
func withoutCheckout(problem error) assignment {
	return assignment{plan: planInDoubt(problem, 1, workspace.Snapshot{})}
}

// follow reads a plan, and finds this job's part in it. A plan that cannot be read, or does not fit, is replaced by
// one to run everything. It fails only if the job's shard is not one of the plan's.
func (j Job) follow(
	ctx context.Context, w *workspace.Workspace, planFile string, given pipeline.Shard,
) (assignment, error) {
	plan, err := plans.Read(planFile)
	if err != nil {
		return withoutPlan(ctx, w, err), nil
	}
	snapshot, err := checkFit(ctx, w, plan)
	if err != nil {
		return withoutPlan(ctx, w, err), nil
	}
	shard, err := shardOf(plan, given, w.CI)
	if err != nil {
		return assignment{}, err
	}

	work := assignment{workspace: w, plan: plan, shard: shard, follower: w.FollowerID()}
	if plan.Shards > 1 {
		work.share.Shard = shard
	}
	if snapshot.Commit != "" && (len(w.Command) > 0 || plan.Evidence != nil) {
		work.checkout, _ = j.checkout(ctx, w, snapshot, j.startInspecting(ctx, w)) // Without it, there is no evidence.
	}
	reason := whyRunEverything(w, plan)
	if reason == "" && plan.Action != infer.Run && plan.Evidence != nil {
		reason = whyNotAsAssumed(ctx, work.checkout, plan.Evidence.Assumptions)
		work.share.CollectAll = reason == "" && work.checkout.Command != plan.Evidence.Assumptions.Command
	}
	if reason != "" {
		work.share.Everything = true
		j.Log.notef("the tests that the plan leaves out run too: %s", reason)
	}
	return work, nil
}

// whyNotAsAssumed says how this job differs from the one that a plan's trace was recorded in, or returns "".
func whyNotAsAssumed(ctx context.Context, checkout *evidence.Checkout, assumptions evidence.Assumptions) string {
	tracer := tracerNamed(assumptions.Runner)
	if checkout == nil || tracer == nil {
		return "this job cannot check what the plan assumes"
	}
	if checkout.Command == "" {
		checkout.Tracer = tracer
		checkout.Installation = installationOf(ctx, checkout.Process, tracer, nil)
	}
	if checkout.Tracer != tracer {
		return fmt.Sprintf("the plan is for %s, and this command is not", tracer.Name())
	}
	return cmp.Or(checkout.Installation.CannotTrace, checkout.Check(assumptions))
}

// withoutPlan returns the assignment of a job that cannot follow the plan that it was given.
// The other shards may be in the same state, so it leaves nothing to them.
func withoutPlan(ctx context.Context, w *workspace.Workspace, problem error) assignment {
	snapshot, _ := w.Snapshot(ctx, w.OwnView()) // After an error it is zero, and recording tries again.
	return assignment{workspace: w, plan: planInDoubt(problem, 1, snapshot), shard: w.CI.Shard}
}

// checkFit fails unless a plan was made for this suite, and for the files on disk.
// It returns a snapshot of those, which is zero if the plan is for any files.
func checkFit(ctx context.Context, w *workspace.Workspace, plan plans.Plan) (workspace.Snapshot, error) {
	var none workspace.Snapshot
	planned := plan.Subject
	switch {
	case planned.Commit == "" && plan.Action == infer.Run && plan.Shards > 0:
		return none, nil // It runs everything, whatever the files.
	case planned.Commit == "" || plan.Shards < 1:
		const text = "the plan does not say which files it is for; pass on the whole file that `decide` wrote"
		return none, errors.New(text)
	case w.NamesOtherSuite(planned.Suite):
		const text = "the plan is for the suite %q, and not for %q; give `decide` the same --suite"
		return none, fmt.Errorf(text, planned.Suite.Label, w.SuiteName)
	}

	now, err := w.Snapshot(ctx, workspace.View{Ignore: plan.Ignore})
	switch {
	case err != nil:
		return none, err
	case now.Commit != planned.Commit:
		return none, fmt.Errorf("the plan is for commit %.12s, but %.12s is checked out", planned.Commit, now.Commit)
	case now.Tree != planned.Tree:
		const text = "the files on disk are not those that the plan was made for; commit or ignore files such as %q"
		return none, fmt.Errorf(text, cmp.Or(now.Uncommitted, planned.Uncommitted))
	default:
		return now, nil
	}
}

// shardOf returns the shard that a job is: the one that the user has given, or else the CI service's.
// The service may split the job of a plan without shards in its own way.
func shardOf(plan plans.Plan, given pipeline.Shard, ci pipeline.Context) (pipeline.Shard, error) {
	shard := cmp.Or(given, ci.Shard)
	mustFitPlan := !given.IsWhole() || (plan.Shards > 1 && !shard.IsWhole())
	if mustFitPlan && shard.Count != plan.Shards {
		const text = "this is shard %s, but the plan is for %d; pass --shards %d to decide"
		return pipeline.Shard{}, usageErrorf(text, &shard, plan.Shards, shard.Count)
	}
	return shard, nil
}

// whyRunEverything says why this job must run what its plan leaves out, or returns "".
// The plan was made before these facts were known, and perhaps by another job.
func whyRunEverything(w *workspace.Workspace, plan plans.Plan) string {
	if plan.Action == infer.Run {
		return ""
	}
	guards := w.Config.Guards.Setting()
	if reason := guards.WhyOverrule(w.IsOff(), w.CI.Rerun); reason != "" {
		return reason
	}
	return whyNotVouchedFor(w, plan)
}

// whyNotVouchedFor says why a plan's base may have been passed by another job than this one, or returns "".
func whyNotVouchedFor(w *workspace.Workspace, plan plans.Plan) string {
	// The matrix of a sharded plan's jobs is taken to be that of the shards.
	unsharded := plan.Shards == 1
	hasOwnMatrix := w.HasMatrixValues() && w.Suite().ID != plan.Subject.Suite.ID
	switch {
	case unsharded && w.CI.Service != pipeline.UnknownService && w.WhyUnidentified() != "":
		return w.WhyUnidentified()
	case len(plan.Followers) > 0 && !slices.Contains(plan.Followers, w.FollowerID()):
		return "other jobs or commands passed the base (if this one only looks different, give `run` --suite)"
	case len(plan.Followers) == 0 && unsharded && hasOwnMatrix:
		return "the base was not passed with this job's matrix values"
	default:
		return ""
	}
}
