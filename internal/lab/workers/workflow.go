package workers

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/cisave/cisave/internal/cache"
)

const (
	workflowName = "cisave-job"
	activityName = "cisave-task"

	// heartbeatTimeout is how long a worker may be silent before it is taken for dead, and its task goes to another.
	heartbeatTimeout = 15 * time.Second
	// taskTimeout is longer than any task should take. Temporal requires a limit.
	taskTimeout = 7 * 24 * time.Hour
	// maxAttempts keeps a task that kills its workers, for example by exhausting memory, from doing so for ever.
	maxAttempts = 5
	// tasksPerRun keeps the event history of one run of the workflow within Temporal's limits.
	tasksPerRun = 1000
)

// assignment is all that Temporal sees of a job. The workflow's covers many tasks, and an activity's covers one.
type assignment struct {
	// Folder holds the job and its results.
	Folder cache.Dir
	// Program identifies the command's executable. A worker of another build could compute other results.
	Program string
	// The tasks are those from From to To-1.
	From, To int
}

func (a assignment) withTasks(from, to int) assignment {
	a.From = from
	a.To = to
	return a
}

// jobWorkflow runs the assigned tasks as activities, and fails as soon as one of them does.
func jobWorkflow(ctx workflow.Context, assigned assignment) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: taskTimeout,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: maxAttempts},
	})
	end := min(assigned.To, assigned.From+tasksPerRun)

	var taskErr error
	selector := workflow.NewSelector(ctx)
	for number := assigned.From; number < end; number++ {
		task := workflow.ExecuteActivity(ctx, activityName, assigned.withTasks(number, number+1))
		selector.AddFuture(task, func(ended workflow.Future) { taskErr = ended.Get(ctx, nil) })
	}
	for range end - assigned.From {
		selector.Select(ctx) // This waits for the next task to end, and runs its callback.
		if taskErr != nil {
			return taskErr
		}
	}

	if end < assigned.To {
		return workflow.NewContinueAsNewError(ctx, workflowName, assigned.withTasks(end, assigned.To))
	}
	return nil
}

// explainFailure turns the workflow's error, which may be nil, into one for the user, without Temporal's wrapping.
func explainFailure(err error) error {
	if _, timedOut := errors.AsType[*temporal.TimeoutError](err); timedOut {
		const advice = "give each more, or fewer --tasks"
		const format = "%d workers in turn fell silent on one task, perhaps for lack of memory; %s"
		return fmt.Errorf(format, maxAttempts, advice)
	}
	if failure, failed := errors.AsType[*temporal.ApplicationError](err); failed {
		return fmt.Errorf("on a worker: %s", failure.Message())
	}
	return err
}
