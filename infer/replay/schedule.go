package replay

import (
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// schedule says when each build of a project was decided and when it finished, in Unix seconds.
// The zero value finishes each build before the next is decided.
type schedule struct{ decided, finished []int64 }

// newSchedule allows for restarts, which move a build's recorded start. Such a build was decided no later than any
// build after it, but its outcome dates from the restart.
func newSchedule(builds []datasets.Build, awaitFinish bool) schedule {
	if !awaitFinish {
		return schedule{}
	}
	s := schedule{decided: make([]int64, len(builds)), finished: make([]int64, len(builds))}
	earliest := int64(math.MaxInt64)
	for i, build := range slices.Backward(builds) {
		if !build.StartedAt.IsZero() {
			earliest = min(earliest, build.StartedAt.Unix())
		}
		s.decided[i] = earliest
	}

	// A build of unknown duration takes as long as the one before.
	var duration time.Duration
	for i, build := range builds {
		if !math.IsNaN(build.Seconds) {
			duration = time.Duration(build.Seconds * float64(time.Second))
		}
		s.finished[i] = s.decided[i]
		if !build.StartedAt.IsZero() {
			s.finished[i] = build.StartedAt.Add(duration).Unix()
		}
	}
	return s
}

// past is a history that learns of each run only once the schedule says that it has finished.
type past struct {
	history  *features.History
	schedule schedule
	// unfinished holds the builds that are running, the first to finish first.
	unfinished []unfinishedRun
}

type unfinishedRun struct {
	finishes int64
	run      features.Run
}

func newPast(schedule schedule) past { return past{history: &features.History{}, schedule: schedule} }

// advanceTo shows the history the runs that had finished when a build was decided.
func (p *past) advanceTo(build int) {
	for len(p.unfinished) > 0 && p.unfinished[0].finishes <= p.schedule.decided[build] {
		p.history.Observe(p.unfinished[0].run)
		p.unfinished = p.unfinished[1:]
	}
}

// add takes the run of a build that has just been decided. A skip is known at once.
func (p *past) add(build int, run features.Run) {
	if p.schedule.finished == nil || run.Skipped {
		p.history.Observe(run)
		return
	}
	finishes := p.schedule.finished[build]
	place := len(p.unfinished)
	for place > 0 && p.unfinished[place-1].finishes > finishes {
		place--
	}
	p.unfinished = slices.Insert(p.unfinished, place, unfinishedRun{finishes: finishes, run: run})
}

func (p *past) clone() past {
	return past{history: p.history.Clone(), schedule: p.schedule, unfinished: slices.Clone(p.unfinished)}
}
