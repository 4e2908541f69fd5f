package workers

import (
	"context"
	"encoding/gob"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/internal/cache"
)

// Job is work that falls into independent, numbered tasks.
//
// A worker gets only the job's exported fields, through encoding/gob. They should hold settings and absolute paths.
type Job[Result any] interface {
	// Task does one task. It may be called from many goroutines at once, and again for a task whose worker has died.
	// Its result must be fit for encoding/gob.
	Task(ctx context.Context, number int) (Result, error)
}

// Register lets workers take jobs of the given job's type. Call it from an init function.
func Register[Result any](job Job[Result]) {
	gob.Register(job)
	gob.Register(typedJob[Result]{})
}

// Place says where tasks run. That is in this process, unless the cluster has an address.
type Place struct {
	Cluster
	// Shared is a folder that the workers also see, under the same path. Only a cluster needs it.
	Shared string
	// Notef tells the user something. Only a cluster needs it.
	Notef func(format string, args ...any)
	// TaskDone is called once for each task that ends, from any goroutine.
	TaskDone func()
}

// Run does the tasks from 0 to count-1, and returns their results in that order. It fails if any task does.
func Run[Result any](ctx context.Context, place Place, job Job[Result], count int) ([]Result, error) {
	if place.Address == "" {
		return runInProcess(ctx, place, job, count)
	}
	return runOnWorkers(ctx, place, job, count)
}

// runInProcess starts no more tasks once one has failed, but lets the running ones finish. It returns the error of
// the lowest-numbered task that failed, so that the message does not depend on which of them ended first.
func runInProcess[Result any](ctx context.Context, place Place, job Job[Result], count int) ([]Result, error) {
	results := make([]Result, count)
	errs := make([]error, count)
	group, untilFailure := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for number := range count {
		group.Go(func() error {
			if untilFailure.Err() == nil {
				results[number], errs[number] = job.Task(ctx, number)
				place.TaskDone()
			}
			return errs[number]
		})
	}
	_ = group.Wait() // Its error is among errs.

	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func runOnWorkers[Result any](ctx context.Context, place Place, job Job[Result], count int) ([]Result, error) {
	folder, err := cache.Temporary(place.Shared)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(string(folder))

	if err := writeJob(folder, job); err != nil {
		return nil, err
	}
	if err := place.dispatch(ctx, folder, count); err != nil {
		return nil, err
	}
	return readResults[Result](folder, count)
}
