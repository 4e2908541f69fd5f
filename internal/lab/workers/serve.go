package workers

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/cisave/cisave/internal/cache"
)

// Worker does the tasks that commands send to a cluster.
type Worker struct {
	Cluster
	// MaxTasks is the most tasks that it does at once.
	MaxTasks int
	// Logger gets the messages of Temporal's library.
	Logger *slog.Logger
	// Notef tells the user when the worker is ready, and when each task starts and ends.
	Notef func(format string, args ...any)
}

// Serve does tasks until the context ends, and then returns nil.
func (w Worker) Serve(ctx context.Context) error {
	// The executable is identified now, because its file may be replaced while this process goes on running.
	program, err := cache.Program()
	if err != nil {
		return err
	}
	server, err := w.connect(ctx, w.Logger)
	if err != nil {
		return err
	}
	defer server.Close()

	fatal := make(chan error, 1)
	poller := worker.New(server, w.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.MaxTasks,
		MaxHeartbeatThrottleInterval:       heartbeatTimeout / 5,
		OnFatalError:                       func(err error) { fatal <- err },
		// The worker that runs the workflow would otherwise take the tasks before the others can.
		DisableEagerActivities: true,
		// Tasks may keep every processor busy, which delays the workflow.
		DeadlockDetectionTimeout: heartbeatTimeout,
	})
	runner := &taskRunner{program: program, notef: w.Notef}
	poller.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: workflowName})
	poller.RegisterActivityWithOptions(runner.taskActivity, activity.RegisterOptions{Name: activityName})
	if err := poller.Start(); err != nil {
		return err
	}
	defer poller.Stop()

	w.Notef("waiting for tasks on the queue %s", w.Queue)
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// taskRunner does a worker's tasks. It keeps the latest job in memory, so that the job's tasks share what it has read.
type taskRunner struct {
	// program identifies the worker's executable.
	program string
	notef   func(format string, args ...any)

	// lock guards the latest job and its folder.
	lock   sync.Mutex
	folder cache.Dir
	job    storedJob
}

// taskActivity is the activity that the workflow schedules for each task.
func (r *taskRunner) taskActivity(ctx context.Context, task assignment) error {
	running, stopHeartbeats := context.WithCancel(ctx)
	defer stopHeartbeats()
	go sendHeartbeats(running)

	name := fmt.Sprintf("task %d of %s", task.From, task.Folder)
	r.notef("%s: started, attempt %d", name, activity.GetInfo(ctx).Attempt)
	err := r.run(ctx, task)
	if err == nil {
		r.notef("%s: done", name)
		return nil
	}
	if ctx.Err() != nil {
		// This worker is stopping, so another may try the task again.
		return err
	}
	// The task would fail in the same way on any worker.
	r.notef("%s: %v", name, err)
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}

// sendHeartbeats tells the server that an activity's worker is alive, until the context ends.
func sendHeartbeats(ctx context.Context) {
	for ctx.Err() == nil {
		activity.RecordHeartbeat(ctx)
		time.Sleep(time.Second)
	}
}

func (r *taskRunner) run(ctx context.Context, task assignment) error {
	if task.Program != r.program {
		const format = "it runs another build of cisave-lab (%.12s, not %.12s); give every worker the same file"
		return fmt.Errorf(format, r.program, task.Program)
	}
	job, err := r.jobIn(task.Folder)
	if err != nil {
		return err
	}
	return job.storeResult(ctx, task.Folder, task.From)
}

func (r *taskRunner) jobIn(folder cache.Dir) (storedJob, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.folder == folder {
		return r.job, nil
	}
	job, err := readJob(folder)
	if err != nil {
		return nil, err
	}
	r.folder = folder
	r.job = job
	return job, nil
}
