// Package tasks does the numbered tasks of an evaluation or a study in this process.
package tasks

import (
	"context"

	"github.com/cisave/cisave/internal/parallel"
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
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.Each(count, func(number int) {
		if ctx.Err() != nil {
			return
		}
		defer taskDone()
		var err error
		results[number], err = task(number)
		if err != nil {
			stop(err)
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return results, nil
}
