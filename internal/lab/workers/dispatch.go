package workers

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/cisave/cisave/internal/cache"
)

const (
	// progressInterval is how often the command counts the results in the job's folder.
	progressInterval = time.Second
	// terminateTimeout is how long an interrupted command tries to stop its workflow.
	terminateTimeout = 5 * time.Second
)

// dispatch has workers do the tasks of the job in the folder. It returns once they have stored every result.
func (p Place) dispatch(ctx context.Context, folder cache.Dir, count int) error {
	program, err := cache.Program()
	if err != nil {
		return err
	}
	server, err := p.connect(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer server.Close()

	options := client.StartWorkflowOptions{ID: "cisave" + filepath.Base(string(folder)), TaskQueue: p.Queue}
	allTasks := assignment{Folder: folder, Program: program, From: 0, To: count}
	run, err := server.ExecuteWorkflow(ctx, options, workflowName, allTasks)
	if err != nil {
		return fmt.Errorf("starting the job on Temporal: %w", err)
	}
	p.noteMissingWorkers(ctx, server)

	progress := &progressReporter{taskDone: p.TaskDone}
	err = await(ctx, run, func() { progress.advanceTo(countResults(folder)) })
	if ctx.Err() != nil {
		return terminate(ctx, server, options.ID)
	}
	progress.advanceTo(count)
	return explainFailure(err)
}

// noteMissingWorkers tells the user if nobody is waiting on the queue. It is silent if the server cannot tell.
func (p Place) noteMissingWorkers(ctx context.Context, server client.Client) {
	queue, err := server.DescribeTaskQueue(ctx, p.Queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err == nil && len(queue.GetPollers()) == 0 {
		const format = "waiting for a worker; start one with `cisave-lab worker --temporal %s --queue %s`"
		p.Notef(format, p.Address, p.Queue)
	}
}

// await waits until the workflow or the context ends, and meanwhile calls tick at every progressInterval.
func await(ctx context.Context, run client.WorkflowRun, tick func()) error {
	ended := make(chan error, 1)
	go func() { ended <- run.Get(ctx, nil) }()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(progressInterval):
			tick()
		}
	}
}

// terminate stops the workflow of a command whose context has ended, since the workers would otherwise go on.
// If that succeeds, it returns the context's error.
func terminate(interrupted context.Context, server client.Client, workflowID string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interrupted), terminateTimeout)
	defer cancel()
	const latestRun = ""
	if err := server.TerminateWorkflow(ctx, workflowID, latestRun, "interrupted"); err != nil {
		return err
	}
	return interrupted.Err()
}

// progressReporter turns a growing count of finished tasks into one call for each.
type progressReporter struct {
	taskDone func()
	reported int
}

func (r *progressReporter) advanceTo(finished int) {
	for r.reported < finished {
		r.taskDone()
		r.reported++
	}
}
