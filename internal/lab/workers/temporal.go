package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/cisave/cisave/internal/cache"
)

// Cluster names a Temporal server, and the queue there on which workers wait.
type Cluster struct{ Address, Queue string }

// connect takes the namespace, TLS and any key from Temporal's own variables and profiles.
func (c Cluster) connect(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("reading Temporal's settings: %w", err)
	}
	options.HostPort = c.Address
	options.Logger = log.NewStructuredLogger(logger)
	connected, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no Temporal server answers at %s (%w); give its host and port, such as localhost:7233", c.Address, err)
	}
	return connected, nil
}

// assignment is all that Temporal sees of a job: the tasks from From up to To.
type assignment struct {
	Folder cache.Dir
	// Program identifies the executable. Another could compute other figures.
	Program  string
	From, To int
}

const (
	workflowName, activityName = "cisave-job", "cisave-task"
	// A worker that is silent for this long is taken for dead, and its task goes to another.
	silence = 15 * time.Second
	// attempts keeps a task that kills its workers, as by exhausting memory, from doing so for ever.
	attempts = 5
	// tasksPerRun keeps a workflow's history within Temporal's limits.
	tasksPerRun = 1000
)

func jobWorkflow(ctx workflow.Context, a assignment) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 7 * 24 * time.Hour, HeartbeatTimeout: silence, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: attempts},
	})
	selector := workflow.NewSelector(ctx)
	end := min(a.To, a.From+tasksPerRun)
	var err error
	for number := a.From; number < end; number++ {
		task := workflow.ExecuteActivity(ctx, activityName, assignment{a.Folder, a.Program, number, number + 1})
		selector.AddFuture(task, func(done workflow.Future) { err = done.Get(ctx, nil) })
	}
	for ; a.From < end && err == nil; a.From++ {
		selector.Select(ctx)
	}
	if err == nil && a.From < a.To {
		return workflow.NewContinueAsNewError(ctx, workflowName, a)
	}
	return err
}

// dispatch returns once workers have stored every task's result.
func (p Place) dispatch(ctx context.Context, folder cache.Dir, count int) error {
	program, err := cache.Program()
	if err != nil {
		return err
	}
	c, err := p.connect(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer c.Close()
	id := "cisave" + filepath.Base(string(folder))
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: p.Queue}, workflowName, assignment{folder, program, 0, count})
	if err != nil {
		return fmt.Errorf("starting the job on Temporal: %w", err)
	}
	if queue, err := c.DescribeTaskQueue(ctx, p.Queue, enums.TASK_QUEUE_TYPE_ACTIVITY); err == nil && len(queue.GetPollers()) == 0 {
		p.Notef("waiting for a worker; start one with `cisave-lab worker --temporal %s --queue %s`", p.Address, p.Queue)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Get(ctx, nil) }()
	for reported := 0; ; {
		select {
		case <-time.After(time.Second):
			for done := folder.Count() - 1; reported < done; reported++ { // One is the order.
				p.TaskDone()
			}
		case err := <-ended:
			if ctx.Err() != nil {
				stopping, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
				defer stop()
				return cmp.Or(c.TerminateWorkflow(stopping, id, "", "interrupted"), ctx.Err())
			}
			for ; reported < count; reported++ {
				p.TaskDone()
			}
			return cause(err)
		}
	}
}

// cause leaves out Temporal's wrapping.
func cause(err error) error {
	if _, timedOut := errors.AsType[*temporal.TimeoutError](err); timedOut {
		return fmt.Errorf("%d workers in turn fell silent on one task, perhaps for lack of memory; give each more, or fewer --tasks", attempts)
	}
	if failure, failed := errors.AsType[*temporal.ApplicationError](err); failed {
		return fmt.Errorf("on a worker: %s", failure.Message())
	}
	return err
}
