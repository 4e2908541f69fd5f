package history

import (
	"cmp"
	"slices"
	"time"
)

// These say which of a suite's traces are worth keeping.
const (
	// keptSharedPasses is the number of full passes outside pull requests.
	keptSharedPasses = 5
	// keptLines is the number of recent lines that also keep their newest passes, and their newest full one.
	keptLines = 30
	// keptPassesOfLine is the number of those newest passes, for each job that follows a plan.
	keptPassesOfLine = 2
	// mostPassesOfLine bounds a line however many jobs follow its plans.
	mostPassesOfLine = 24
	// staleAfter is how far a trace may lag behind the newest before it is the first to make room.
	// The traces of a suite that no longer runs go in this way.
	staleAfter = 30 * 24 * time.Hour
)

// worth is how much later decisions are likely to need a build's traces.
type worth int

const (
	worthless worth = iota
	stale
	// spare is for a pass that serves if a newer one does not.
	spare
	newestOfLine
	// newestShared is for the pass from which every new line starts.
	newestShared
)

// lineTally follows the passes of one line, from the newest back.
type lineTally struct {
	line string
	kept []*TracedBuild
}

// appraise takes the line's next older pass.
func (t *lineTally) appraise(build *TracedBuild) worth {
	newer := 0
	hasNewerFull := false
	for _, other := range t.kept {
		if slices.Equal(other.Followers, build.Followers) {
			newer++
			hasNewerFull = hasNewerFull || other.Full
		}
	}
	isNewest := newer == 0 || (build.Full && !hasNewerFull)
	if len(t.kept) == mostPassesOfLine || (!isNewest && newer >= keptPassesOfLine) {
		return worthless
	}
	t.kept = append(t.kept, build)
	if isNewest {
		return newestOfLine
	}
	return spare
}

// appraise returns the worth of each of a suite's builds, which are oldest first.
func appraise(builds []TracedBuild, sharedPasses int) []worth {
	worths := make([]worth, len(builds))
	lines := make([]lineTally, 0, keptLines)
	shared := 0
	for i := len(builds) - 1; i >= 0; i-- {
		build := &builds[i]
		position := slices.IndexFunc(lines, func(tally lineTally) bool { return tally.line == build.Line })
		if position < 0 && len(lines) < keptLines {
			position = len(lines)
			lines = append(lines, lineTally{line: build.Line})
		}
		if position >= 0 {
			worths[i] = lines[position].appraise(build)
		}

		if !build.isShared() {
			continue
		}
		shared++
		if shared == 1 {
			worths[i] = newestShared
		} else if shared <= sharedPasses {
			worths[i] = max(worths[i], spare)
		}
	}
	return worths
}

// TracedRun is a run whose trace a store holds, or is offered.
type TracedRun struct {
	Run
	TraceBytes int64
}

// KeepTraces returns the IDs of the runs whose traces are worth keeping, and together fit a budget.
// The runs may be of any suites, and in any order. The traces of a build stay or go together.
func KeepTraces(traced []TracedRun, budgetBytes int64) map[string]bool {
	var runs []Run
	sizes := map[string]int64{}
	for _, run := range traced {
		if run.HasUsableTrace() {
			runs = append(runs, run.Run)
			sizes[run.TraceID] = run.TraceBytes
		}
	}

	keep := map[string]bool{}
	for _, build := range worthiestFirst(OldestFirst(runs)) {
		needed := map[string]int64{}
		var bytes int64
		for _, run := range build.Runs {
			bytes += sizes[run.TraceID] - needed[run.TraceID]
			needed[run.TraceID] = sizes[run.TraceID]
		}
		if bytes > budgetBytes {
			continue
		}
		budgetBytes -= bytes
		for _, run := range build.Runs {
			keep[run.ID] = true
			sizes[run.TraceID] = 0 // Another run with the same trace takes no more room.
		}
	}
	return keep
}

type appraisedBuild struct {
	*Build
	worth worth
}

// worthiestFirst returns those builds of some passing runs, which are oldest first, that are worth anything.
func worthiestFirst(runs []Run) []appraisedBuild {
	var appraised []appraisedBuild
	add := func(builds []*Build) {
		traced := make([]TracedBuild, len(builds))
		for i, build := range builds {
			traced[i] = build.traced()
		}
		for i, worth := range appraise(traced, keptSharedPasses) {
			if runs[len(runs)-1].StartedAt.Sub(traced[i].RanAt) > staleAfter {
				worth = min(worth, stale)
			}
			if worth != worthless {
				appraised = append(appraised, appraisedBuild{Build: builds[i], worth: worth})
			}
		}
	}
	for _, suiteRuns := range BySuite(runs) {
		// A build whose other shards may yet come is appraised apart, so that it takes no complete one's place.
		complete, _ := Builds(suiteRuns)
		add(complete)
		add(incompleteBuilds(suiteRuns, complete))
	}

	slices.SortStableFunc(appraised, func(a, b appraisedBuild) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), compareRuns(b.First(), a.First()))
	})
	return appraised
}

// incompleteBuilds groups the runs whose builds are not among the complete ones.
func incompleteBuilds(runs []Run, complete []*Build) []*Build {
	isComplete := map[BuildKey]bool{}
	for _, build := range complete {
		isComplete[build.First().BuildKey()] = true
	}
	var builds []*Build
	byKey := map[BuildKey]*Build{}
	for _, run := range runs {
		key := run.BuildKey()
		if isComplete[key] {
			continue
		}
		if byKey[key] == nil {
			byKey[key] = &Build{}
			builds = append(builds, byKey[key])
		}
		byKey[key].Runs = append(byKey[key].Runs, run)
	}
	return builds
}
