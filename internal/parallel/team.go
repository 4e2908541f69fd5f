package parallel

import (
	"runtime"
	"sync/atomic"
)

// Team is for many short rounds of jobs. Its threads stay awake between rounds,
// since waking one takes about as long as a round. A nil Team starts new threads for each round.
type Team struct {
	current atomic.Pointer[round]
	closed  atomic.Bool
}

// round is one call of [Team.Each].
type round struct {
	count       int64
	work        func(job int)
	taken, done atomic.Int64
}

// takeJobs does the round's jobs until none is left to start.
func (r *round) takeJobs() {
	for r.taken.Load() < r.count {
		if job := r.taken.Add(1) - 1; job < r.count {
			r.work(int(job))
			r.done.Add(1)
		}
	}
}

// NewTeam starts a team, which keeps every processor busy until it is closed.
func NewTeam() *Team {
	team := &Team{}
	team.current.Store(&round{})
	for range runtime.GOMAXPROCS(0) - 1 {
		go team.helpUntilClosed()
	}
	return team
}

func (t *Team) helpUntilClosed() {
	for !t.closed.Load() {
		t.current.Load().takeJobs()
		runtime.Gosched()
	}
}

// Each is like the function [Each]. Only one goroutine may call it at a time.
func (t *Team) Each(count int, work func(job int)) {
	if t == nil {
		Each(count, work)
		return
	}
	next := &round{count: int64(count), work: work}
	t.current.Store(next)
	next.takeJobs()
	for next.done.Load() < next.count {
		runtime.Gosched()
	}
}

// Close ends the team's threads.
func (t *Team) Close() { t.closed.Store(true) }
