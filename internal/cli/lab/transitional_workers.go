package lab

import (
	"context"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
)

// spreadOver forwards to runTasks.
func spreadOver[Result any](
	ctx context.Context, env cli.Env, cluster workers.Cluster, shared, what string, job workers.Job[Result], tasks int,
) ([]Result, error) {
	return runTasks(ctx, env, job, tasks, taskOptions{cluster: cluster, shared: shared, label: what})
}
