package ci

import (
	"context"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// work is a plan, and this job's part in it.
type work struct {
	// workspace is nil outside a checkout, and then nothing is recorded.
	workspace *job.Workspace
	plan      job.Plan
	// share is this job's shard of the plan. shard is that too, or else the service's own parallel job.
	share, shard pipeline.Shard
	// everything overrides a plan that was made before this job was known to need a full run.
	everything bool
	// follower is as in a history.Run.
	follower string
}

// follow reads a plan. One that cannot be read, or does not fit, becomes a plan to run everything.
func (w *work) follow(ctx context.Context, env cli.Env, file string, shard pipeline.Shard) (err error) {
	w.plan, err = job.ReadPlan(file)
	if err == nil {
		err = w.workspace.CheckPlan(ctx, w.plan)
	}
	if err != nil {
		// The other shards may be in the same state, so this one leaves nothing to them.
		w.plan = w.workspace.RunEverything(ctx, err)
		w.shard = w.workspace.CI.Shard
		return nil
	}
	w.shard, err = shardOf(w.plan, shard, w.workspace.CI)
	if err != nil {
		return err
	}
	if w.plan.Shards > 1 {
		w.share = w.shard
	}
	w.follower = w.workspace.Follower()
	if reason := w.whyEverything(); reason != "" {
		w.everything = true
		env.Notef("cisave: the tests that the plan leaves out run too: %s", reason)
	}
	return nil
}

// whyEverything says why this job must run what its plan leaves out, or returns "".
func (w *work) whyEverything() string {
	guardsReruns := !slices.Contains(w.workspace.Config.Guards.Off, infer.GuardRerun)
	switch {
	case w.plan.Action == infer.Run:
		return ""
	case w.workspace.Off():
		return "CISAVE=off is set"
	case w.workspace.CI.Rerun && guardsReruns: // A retried job reuses the plan of the first attempt.
		return "this is a re-run"
	default:
		return w.workspace.WhyNotVouchedFor(w.plan)
	}
}

// shardOf returns the shard that a job is: the flag's, or else the CI service's.
func shardOf(plan job.Plan, flag pipeline.Shard, ci pipeline.Context) (pipeline.Shard, error) {
	shard := flag
	if shard.Count == 0 {
		shard = ci.Shard
	}
	if (flag.Count > 0 || (plan.Shards > 1 && shard.Count > 0)) && shard.Count != plan.Shards {
		return shard, cli.Usagef("this is shard %s, but the plan is for %d; pass --shards %d to decide", &shard, plan.Shards, shard.Count)
	}
	return shard, nil
}
