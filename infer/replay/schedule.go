package replay

import (
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// schedule says when each build of a project was decided and when it finished, in Unix seconds.
type schedule struct {
	decided, finished []int64
	// seconds holds each build's duration. One that is unknown is that of the build before.
	seconds []int64
}

// newSchedule allows for restarts, which move a build's recorded start. Such a build was decided no later than any
// build after it, but its outcome dates from the restart.
func newSchedule(builds []datasets.Build) schedule {
	count := len(builds)
	s := schedule{decided: make([]int64, count), finished: make([]int64, count), seconds: make([]int64, count)}
	earliest := int64(never)
	for i, build := range slices.Backward(builds) {
		if !build.StartedAt.IsZero() {
			earliest = min(earliest, build.StartedAt.Unix())
		}
		s.decided[i] = earliest
	}

	var seconds int64
	for i, build := range builds {
		if !math.IsNaN(build.Seconds) {
			seconds = int64(build.Seconds)
		}
		s.seconds[i] = seconds
		s.finished[i] = s.decided[i]
		if !build.StartedAt.IsZero() {
			s.finished[i] = build.StartedAt.Unix() + seconds
		}
	}
	return s
}

// DecidedAt returns the time at which a replay decides each build, which allows for restarts.
// It is zero for a build from which on no start is known.
func DecidedAt(project *datasets.Project) []time.Time {
	times := make([]time.Time, len(project.Builds))
	for i, decided := range newSchedule(project.Builds).decided {
		if decided != never {
			times[i] = time.Unix(decided, 0)
		}
	}
	return times
}

// never is later than any time. A build is decided then if neither it nor any later one has a start.
const never = math.MaxInt64

// past is a history that, with awaitFinish, learns of each run only once that has finished.
type past struct {
	history     *features.History
	awaitFinish bool
	// unfinished holds the builds that are running, the first to finish first.
	unfinished []unfinishedRun
}

type unfinishedRun struct {
	finishes int64
	run      features.Run
}

func newPast(awaitFinish bool) past {
	return past{history: &features.History{}, awaitFinish: awaitFinish}
}

// advanceTo shows the history the runs that had finished by a time.
func (p *past) advanceTo(now int64) {
	for len(p.unfinished) > 0 && p.unfinished[0].finishes <= now {
		p.history.Observe(p.unfinished[0].run)
		p.unfinished = p.unfinished[1:]
	}
}

// add takes a run that has just been decided, and the time at which it finishes. A skip is known at once.
func (p *past) add(run features.Run, finishes int64) {
	if !p.awaitFinish || run.Skipped {
		p.history.Observe(run)
		return
	}
	place := len(p.unfinished)
	for place > 0 && p.unfinished[place-1].finishes > finishes {
		place--
	}
	p.unfinished = slices.Insert(p.unfinished, place, unfinishedRun{finishes: finishes, run: run})
}

func (p *past) clone() past {
	return past{history: p.history.Clone(), awaitFinish: p.awaitFinish, unfinished: slices.Clone(p.unfinished)}
}
