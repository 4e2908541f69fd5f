// Package parallel spreads numbered jobs that cannot fail over the processors.
//
// Each job writes to a slot of its own, so results do not depend on the number of threads.
// For jobs that can fail, use golang.org/x/sync/errgroup.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each runs the jobs numbered from 0 to count-1, and returns when all have ended.
func Each(count int, work func(job int)) {
	Workers(count, func() func(int) { return work })
}

// helpers counts the threads that this package keeps at work, less the callers that are only waiting for them.
//
// Jobs often start jobs of their own. More threads than processors would finish no sooner, and each would hold the
// memory of its job.
var helpers atomic.Int64

// claimProcessor reports whether one was idle.
func claimProcessor() bool {
	working := helpers.Load()
	return working < int64(runtime.GOMAXPROCS(0)-1) && helpers.CompareAndSwap(working, working+1)
}

// Workers is like [Each], for jobs that need scratch memory. It calls newWorker once for each thread,
// and gives that thread's jobs to the function that it returns.
func Workers(count int, newWorker func() func(job int)) {
	var taken atomic.Int64
	var others sync.WaitGroup
	// threads counts those that are still taking jobs. The last of them hands its processor back to the caller.
	var threads atomic.Int64

	var takeJobs func()
	takeJobs = func() {
		work := newWorker()
		for job := int(taken.Add(1)) - 1; job < count; job = int(taken.Add(1)) - 1 {
			if taken.Load() < int64(count) && claimProcessor() {
				threads.Add(1)
				others.Go(takeJobs)
			}
			work(job)
		}
		if threads.Add(-1) > 0 {
			helpers.Add(-1)
		}
	}

	// The caller's own thread works too, so a single job starts no other.
	threads.Add(1)
	takeJobs()
	others.Wait()
}
