// Package tasks does the numbered tasks of an evaluation or a study in this process.
package tasks

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Run does the tasks from 0 to count-1, one on each processor, and returns their results in that order.
// It starts no more once one has failed or the context has ended. progress may be nil.
func Run[Result any](
	ctx context.Context,
	progress func(label string, total int) (taskDone func()),
	label string,
	count int,
	task func(number int) (Result, error),
) ([]Result, error) {
	taskDone := func() {}
	if progress != nil {
		taskDone = progress(label, count)
	}

	results := make([]Result, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for number := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			defer taskDone()
			var err error
			results[number], err = task(number)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}
