package parallel

import (
	"runtime"
	"sync/atomic"
)

// Team is for many short rounds of jobs. Its threads stay awake between rounds,
// since waking one takes about as long as a round. A nil Team is [Each].
type Team struct {
	round    atomic.Pointer[round]
	finished atomic.Bool
}

type round struct {
	jobs        int64
	work        func(job int)
	taken, done atomic.Int64
}

func (r *round) help() {
	for r.taken.Load() < r.jobs {
		if job := r.taken.Add(1) - 1; job < r.jobs {
			r.work(int(job))
			r.done.Add(1)
		}
	}
}

// NewTeam keeps every processor busy until Close.
func NewTeam() *Team {
	t := &Team{}
	t.round.Store(&round{})
	for range runtime.GOMAXPROCS(0) - 1 {
		go func() {
			for ; !t.finished.Load(); runtime.Gosched() {
				t.round.Load().help()
			}
		}()
	}
	return t
}

// Each runs the jobs 0..n-1.
func (t *Team) Each(n int, work func(job int)) {
	if t == nil {
		Each(n, work)
		return
	}
	r := &round{jobs: int64(n), work: work}
	t.round.Store(r)
	for r.help(); r.done.Load() < r.jobs; {
		runtime.Gosched()
	}
}

// Close lets the threads go.
func (t *Team) Close() { t.finished.Store(true) }
