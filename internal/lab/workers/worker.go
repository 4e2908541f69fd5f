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

// Serve does up to so many tasks at once, until the context ends.
func (c Cluster) Serve(ctx context.Context, tasks int, logger *slog.Logger, notef func(format string, args ...any)) error {
	// The file may be replaced later, while this code goes on running.
	program, err := cache.Program()
	if err != nil {
		return err
	}
	connected, err := c.connect(ctx, logger)
	if err != nil {
		return err
	}
	defer connected.Close()
	fatal := make(chan error, 1)
	w := worker.New(connected, c.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: tasks, MaxHeartbeatThrottleInterval: silence / 5, OnFatalError: func(err error) { fatal <- err },
		DisableEagerActivities:   true,    // The worker that runs the workflow would otherwise help itself first.
		DeadlockDetectionTimeout: silence, // Tasks may keep every processor busy.
	})
	w.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions((&desk{program: program, notef: notef}).do, activity.RegisterOptions{Name: activityName})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	notef("waiting for tasks on the queue %s", c.Queue)
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// desk keeps the latest job in hand, so that its tasks share the data that it has read.
type desk struct {
	program string
	notef   func(format string, args ...any)

	lock   sync.Mutex
	folder cache.Dir
	job    storedJob
}

func (d *desk) take(a assignment) (storedJob, error) {
	if a.Program != d.program {
		return nil, fmt.Errorf("it runs another build of cisave-lab (%.12s, not %.12s); give every worker the same file", d.program, a.Program)
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.folder != a.Folder {
		o, found := cache.Load[order](a.Folder, orderName)
		if !found {
			return nil, fmt.Errorf("it cannot read %s; share that folder with every worker, under the same path", a.Folder)
		}
		d.folder = a.Folder
		d.job = o.Job
	}
	return d.job, nil
}

func (d *desk) do(ctx context.Context, a assignment) error {
	beating, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for beating.Err() == nil {
			activity.RecordHeartbeat(ctx)
			time.Sleep(time.Second)
		}
	}()
	d.notef("task %d of %s: started, attempt %d", a.From, a.Folder, activity.GetInfo(ctx).Attempt)
	job, err := d.take(a)
	if err == nil {
		err = job.do(ctx, a.Folder, a.From)
	}
	switch {
	case err == nil:
		d.notef("task %d of %s: done", a.From, a.Folder)
		return nil
	case ctx.Err() != nil: // This worker is stopping, and another may go on.
		return err
	}
	d.notef("task %d of %s: %v", a.From, a.Folder, err)
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}
