package lab

import (
	"context"
	"log/slog"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
)

func workerCommand(env cli.Env) *cobra.Command {
	worker := workers.Worker{
		Logger: slog.New(slog.NewTextHandler(env.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Notef:  env.Notef,
	}
	cmd := &cobra.Command{
		Use:   "worker --temporal ADDRESS",
		Short: "Do the tasks of mine, eval and study that come through Temporal",
		Long: `A worker runs until it is interrupted. It must be the same build as the command
that it serves, and see the dataset, the repositories and the results' folder
under the same paths. If it dies, its tasks go to another.`,
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			if worker.MaxTasks < 1 || worker.Address == "" {
				return cli.Usagef("--tasks must be at least 1, and --temporal a host and port")
			}
			collectSooner(env)
			ctx, stop := cli.Interruptible(ctx)
			defer stop()
			return worker.Serve(ctx)
		}),
	}
	clusterFlags(cmd, &worker.Cluster, "the Temporal server's host and port")
	const tasksUsage = "how many projects or folds to work on at once"
	cmd.Flags().IntVar(&worker.MaxTasks, "tasks", runtime.GOMAXPROCS(0), tasksUsage)
	cli.Require(cmd, "temporal")
	return cmd
}

// clusterFlags adds --temporal, with the given help text, and --queue.
func clusterFlags(cmd *cobra.Command, cluster *workers.Cluster, addressUsage string) {
	cmd.Flags().StringVar(&cluster.Address, "temporal", "", addressUsage)
	cmd.Flags().StringVar(&cluster.Queue, "queue", "cisave", "Temporal's task queue")
}

// optionalClusterFlags adds the flags with which a command sends its tasks to workers.
func optionalClusterFlags(cmd *cobra.Command, cluster *workers.Cluster) {
	const usage = "a Temporal server's host and port, through which workers get the tasks" +
		" (default: work in this process)"
	clusterFlags(cmd, cluster, usage)
}

// taskOptions says where a job's tasks run, and how their progress is shown.
type taskOptions struct {
	// cluster comes from the flags. Without an address, the tasks run in this process.
	cluster workers.Cluster
	// shared is a folder that the workers also see.
	shared string
	// label names the work on the progress bar.
	label string
}

// runTasks does the tasks from 0 to count-1 of a job, and returns their results.
func runTasks[Result any](
	ctx context.Context, env cli.Env, job workers.Job[Result], count int, options taskOptions,
) ([]Result, error) {
	if options.cluster.Address != "" {
		// An interrupt must end the context and not the process, or the workers would go on without it.
		var stop context.CancelFunc
		ctx, stop = cli.Interruptible(ctx)
		defer stop()
	}
	place := workers.Place{
		Cluster:  options.cluster,
		Shared:   options.shared,
		Notef:    env.Notef,
		TaskDone: progress(env, options.label, count),
	}
	return workers.Run(ctx, place, job, count)
}
