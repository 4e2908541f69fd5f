package lab

import (
	"context"
	"log/slog"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
)

func clusterFlags(cmd *cobra.Command, cluster *workers.Cluster, usage string) {
	cmd.Flags().StringVar(&cluster.Address, "temporal", "", usage)
	cmd.Flags().StringVar(&cluster.Queue, "queue", "cisave", "Temporal's task queue")
}

func spreadFlags(cmd *cobra.Command, cluster *workers.Cluster) {
	clusterFlags(cmd, cluster, "a Temporal server's host and port, through which workers get the tasks (default: work in this process)")
}

// spreadOver runs a job's tasks where the flags say. Workers must see the folder shared.
func spreadOver[Result any](ctx context.Context, env cli.Env, cluster workers.Cluster, shared, what string, job workers.Job[Result], tasks int) ([]Result, error) {
	if cluster.Address != "" { // Workers would go on without this process.
		var stop context.CancelFunc
		ctx, stop = cli.Interruptible(ctx)
		defer stop()
	}
	return workers.Run(ctx, workers.Place{Cluster: cluster, Shared: shared, Notef: env.Notef, TaskDone: progress(env, what, tasks)}, job, tasks)
}

func workerCommand(env cli.Env) *cobra.Command {
	var cluster workers.Cluster
	var tasks int
	cmd := &cobra.Command{
		Use:   "worker --temporal ADDRESS",
		Short: "Do the tasks of mine, eval and study that come through Temporal",
		Long: `A worker runs until it is interrupted. It must be the same build as the command
that it serves, and see the dataset, the repositories and the results' folder
under the same paths. If it dies, its tasks go to another.`,
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			if tasks < 1 || cluster.Address == "" {
				return cli.Usagef("--tasks must be at least 1, and --temporal a host and port")
			}
			ctx, stop := cli.Interruptible(ctx)
			defer stop()
			return cluster.Serve(ctx, tasks, slog.New(slog.NewTextHandler(env.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})), env.Notef)
		}),
	}
	clusterFlags(cmd, &cluster, "the Temporal server's host and port")
	cmd.Flags().IntVar(&tasks, "tasks", runtime.GOMAXPROCS(0), "how many projects or folds to work on at once")
	cli.Require(cmd, "temporal")
	return cmd
}
