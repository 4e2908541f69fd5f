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

// Workers is like [Each], for jobs that need scratch memory. It calls newWorker once for each thread,
// and gives that thread's jobs to the function that it returns.
func Workers(count int, newWorker func() func(job int)) {
	var taken atomic.Int64
	workUntilNoneIsLeft := func() {
		work := newWorker()
		for {
			job := int(taken.Add(1)) - 1
			if job >= count {
				return
			}
			work(job)
		}
	}
	// The caller's own thread works too, so a single job starts no other.
	var others sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(workUntilNoneIsLeft)
	}
	workUntilNoneIsLeft()
	others.Wait()
}
