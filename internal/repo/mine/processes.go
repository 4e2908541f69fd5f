package mine

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// itemsPerProcess is the number of commits or blobs that pay for starting another git.
const itemsPerProcess = 100

// splitAmongProcesses divides the items 0..count-1 into ranges, and calls work on all of the ranges at once.
// Each call is expected to start git, so there is at most one for each processor, and fewer if items are few.
func splitAmongProcesses(count int, work func(from, to int) error) error {
	worthStarting := (count + itemsPerProcess - 1) / itemsPerProcess
	processes := min(runtime.GOMAXPROCS(0), worthStarting)

	var group errgroup.Group
	for i := range processes {
		from := i * count / processes
		to := (i + 1) * count / processes
		group.Go(func() error { return work(from, to) })
	}
	return group.Wait()
}
