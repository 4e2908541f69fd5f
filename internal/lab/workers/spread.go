// Package workers runs the numbered tasks of a job, in this process or on Temporal's workers.
// Either way the same function does each task. Only paths on shared storage go through Temporal.
package workers

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"strconv"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/parallel"
)

// Job is work in independent parts. Its exported fields are all that a worker gets, so they hold settings and absolute paths.
type Job[Result any] interface {
	// Task may be called from many threads, and again after a worker has died. Its result can be stored with encoding/gob.
	Task(ctx context.Context, number int) (Result, error)
}

// Register lets workers take jobs of a type. It is called from an init function.
func Register[Result any](job Job[Result]) {
	gob.Register(job)
	gob.Register(storing[Result]{})
}

// storedJob is a Job as a worker sees it, whatever its results.
type storedJob interface {
	do(ctx context.Context, folder cache.Dir, number int) error
}

type storing[Result any] struct{ Job Job[Result] }

func (s storing[Result]) do(ctx context.Context, folder cache.Dir, number int) error {
	_, err := cache.LoadOrCompute(folder, strconv.Itoa(number), func() (Result, error) { return s.Job.Task(ctx, number) })
	return err
}

// order is what a job's folder holds besides results.
type order struct{ Job storedJob }

const orderName = "order"

// Place is where tasks run: in this process, unless Address is set.
type Place struct {
	Cluster
	// Shared is a folder that the workers also see, under the same path.
	Shared string
	// Notef tells the user something, and TaskDone is called, from any thread, after each task.
	Notef    func(format string, args ...any)
	TaskDone func()
}

// Run returns the results of the tasks from 0 to count - 1.
func Run[Result any](ctx context.Context, place Place, job Job[Result], count int) ([]Result, error) {
	results := make([]Result, count)
	if place.Address == "" {
		return results, parallel.Try(count, func(number int) (err error) {
			defer place.TaskDone()
			results[number], err = job.Task(ctx, number)
			return err
		})
	}
	folder, err := cache.Temporary(place.Shared)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(string(folder))
	if err := folder.Put(orderName, order{storing[Result]{job}}); err != nil {
		return nil, err
	}
	if err := place.dispatch(ctx, folder, count); err != nil {
		return nil, err
	}
	for number := range results {
		var found bool
		results[number], found = cache.Load[Result](folder, strconv.Itoa(number))
		if !found {
			return nil, fmt.Errorf("a worker finished task %d, but its result is not in %s; share that folder with every worker, under the same path", number, folder)
		}
	}
	return results, nil
}
