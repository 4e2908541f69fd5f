package ci

import (
	"context"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/decision"
	"github.com/cisave/cisave/internal/pipeline"
)

// work is a plan, and this job's part in it.
type work struct {
	// workspace is nil outside a checkout, and then nothing is recorded.
	workspace *decision.Workspace
	plan      decision.Plan
	// share is this job's shard of the plan. shard is that too, or else the service's own parallel job.
	share, shard pipeline.Shard
	// everything overrides a plan that was made before this job was known to need a full run.
	everything bool
}

// follow reads a plan. One that cannot be read, or does not fit, becomes a plan to run everything.
func (w *work) follow(ctx context.Context, env cli.Env, file string, shard pipeline.Shard) (err error) {
	if w.plan, err = decision.ReadPlan(file); err == nil {
		if w.shard, err = shardOf(w.plan, shard, w.workspace.CI); err != nil {
			return err
		}
		err = w.workspace.CheckPlan(ctx, w.plan)
	}
	if err != nil {
		// The other shards may be in the same state, so this one leaves nothing to them.
		w.plan, w.shard = w.workspace.RunEverything(ctx, err), w.workspace.CI.Shard
		return nil
	}
	if w.plan.Shards > 1 {
		w.share = w.shard
	}
	if w.everything = mustRunEverything(w.workspace, w.plan); w.everything {
		env.Notef("cisave: this is a re-run, or CISAVE=off is set, so the tests that the plan leaves out run too")
	}
	return nil
}

// mustRunEverything covers a retried job, which reuses the plan of the first attempt.
func mustRunEverything(w *decision.Workspace, plan decision.Plan) bool {
	return plan.Action != infer.Run && (w.Off() || (w.CI.Rerun && !slices.Contains(w.Config.Guards.Off, infer.GuardRerun)))
}

// shardOf returns the shard that a job is: the flag's, or else the CI service's.
func shardOf(plan decision.Plan, flag pipeline.Shard, ci pipeline.Context) (pipeline.Shard, error) {
	shard := flag
	if shard.Count == 0 {
		shard = ci.Shard
	}
	if (flag.Count > 0 || (plan.Shards > 1 && shard.Count > 0)) && shard.Count != plan.Shards {
		return shard, cli.Usagef("this is shard %s, but the plan is for %d; pass --shards %d to decide", &shard, plan.Shards, shard.Count)
	}
	return shard, nil
}
