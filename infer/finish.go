package infer

import (
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// schedule says when each build of a project was decided and when it finished,
// in Unix seconds. The zero value finishes each before the next is decided.
type schedule struct{ decided, finished []int64 }

// newSchedule allows for restarts, which move a build's recorded start: it was
// decided no later than any build after it, and its outcome dates from the restart.
func newSchedule(builds []datasets.Build, awaitFinish bool) schedule {
	if !awaitFinish {
		return schedule{}
	}
	s := schedule{make([]int64, len(builds)), make([]int64, len(builds))}
	earliest := int64(math.MaxInt64)
	for i, build := range slices.Backward(builds) {
		if !build.StartedAt.IsZero() {
			earliest = min(earliest, build.StartedAt.Unix())
		}
		s.decided[i] = earliest
	}
	var seconds float64 // A build of unknown duration takes that of the one before.
	for i, build := range builds {
		if !math.IsNaN(build.Seconds) {
			seconds = build.Seconds
		}
		s.finished[i] = s.decided[i]
		if !build.StartedAt.IsZero() {
			s.finished[i] = build.StartedAt.Add(time.Duration(seconds * float64(time.Second))).Unix()
		}
	}
	return s
}

// course is one way that a project's history may go.
type course struct {
	history *History
	// unfinished holds the builds that are running, the first to finish first.
	unfinished []runningBuild
}

type runningBuild struct {
	finishes int64
	Observation
}

// reach shows the history the builds that had finished when one was decided.
func (c *course) reach(build int, s schedule) {
	for len(c.unfinished) > 0 && c.unfinished[0].finishes <= s.decided[build] {
		c.history.Observe(c.unfinished[0].Observation)
		c.unfinished = c.unfinished[1:]
	}
}

func (c *course) add(build int, s schedule, o Observation) {
	if s.finished == nil || o.Action == Skip {
		c.history.Observe(o)
		return
	}
	place := len(c.unfinished)
	for place > 0 && c.unfinished[place-1].finishes > s.finished[build] {
		place--
	}
	c.unfinished = slices.Insert(c.unfinished, place, runningBuild{s.finished[build], o})
}

func (c *course) clone() course { return course{c.history.clone(), slices.Clone(c.unfinished)} }
