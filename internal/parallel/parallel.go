// Package parallel spreads numbered jobs over the processors. Jobs write to
// their own slots, so results do not depend on the number of threads.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers calls newWorker once per thread and hands each of the jobs 0..n-1 to
// one of the returned functions, which may therefore keep scratch memory.
func Workers(n int, newWorker func() func(job int)) {
	var next atomic.Int64
	drain := func() {
		work := newWorker()
		for job := int(next.Add(1)) - 1; job < n; job = int(next.Add(1)) - 1 {
			work(job)
		}
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(drain)
	}
	drain()
	wg.Wait()
}

// Each runs the jobs 0..n-1.
func Each(n int, work func(job int)) {
	Workers(n, func() func(int) { return work })
}

// Shares parts 0..n-1 into a stretch for each thread, or fewer if those would have under least items, and is Try on them.
func Shares(n, least int, work func(from, to int) error) error {
	shares := min(runtime.GOMAXPROCS(0), (n+least-1)/least)
	return Try(shares, func(share int) error { return work(share*n/shares, (share+1)*n/shares) })
}

// Try runs the jobs 0..n-1, starts no more once one has failed, and returns
// the error of the lowest-numbered job that failed.
func Try(n int, work func(job int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	Each(n, func(job int) {
		if failed.Load() {
			return
		}
		errs[job] = work(job)
		if errs[job] != nil {
			failed.Store(true)
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
