package features

import (
	"maps"
	"math"

	"github.com/cisave/cisave/datasets"
)

// Outcome is what a build showed.
type Outcome uint8

// The outcomes. A partial pass counts towards rates, but vouches for no content.
const (
	NotRun Outcome = iota
	PartlyPassed
	Passed
	Failed
)

// rate is a share of failures, in which each run counts a little less than the next.
type rate struct{ failures, runs float64 }

func (r rate) with(failed bool, span float64) rate {
	keep := 1 - 1/span
	return rate{r.failures*keep + Bit(failed), r.runs*keep + 1}
}

func (r rate) value() float64 { return r.failures / r.runs }

// towards pulls a rate of few runs to a prior, which counts as some more.
func (r rate) towards(prior, runs float64) float64 {
	return (r.failures + prior*runs) / (r.runs + runs)
}

// tally follows the runs that had something in common, such as a line, an author or a file.
type tally struct {
	// all has every run, and first those whose line was not failing.
	all, first rate
	// lastRun and lastFailure number the builds from 1. streak counts the failures in a row.
	lastRun, lastFailure, streak int32
}

func (t tally) with(build int32, failed, wasFailing bool, span float64) tally {
	t.all = t.all.with(failed, span)
	t.lastRun = build
	if !wasFailing {
		t.first = t.first.with(failed, span)
	}
	if failed {
		t.lastFailure = build
		t.streak++
	} else {
		t.streak = 0
	}
	return t
}

// Rates are taken over about this many runs.
const (
	latestSpan = 3
	recentSpan = 10
	tallySpan  = 15
	sortSpan   = 40
	usualSpan  = 200
)

// TrackRecord is how a suite's builds have fared: in all, and by line, author,
// file, folder and content. The zero value has seen none.
type TrackRecord struct {
	builds, lastFirstFailure     int32
	lastRunTime, lastFailureTime int64
	latest, recent, usual        tally
	// skipped is the share of builds that did not run, and repeats how often a failing line failed again.
	skipped, repeats rate
	// unexplained is how often a run failed though all that mattered in it had passed before.
	unexplained, unexplainedLately rate

	pushes, pullRequests     tally
	classes                  [Infrastructure + 1]tally
	lines                    map[string]tally
	authors, files, folders  map[Mark]tally
	commits, trees, contents map[Mark]Outcome
}

// Observe adds a build, whose footprint may be zero.
func (r *TrackRecord) Observe(line string, footprint Footprint, outcome Outcome) {
	if r.lines == nil {
		r.lines = map[string]tally{}
		r.authors = map[Mark]tally{}
		r.files = map[Mark]tally{}
		r.folders = map[Mark]tally{}
		r.commits = map[Mark]Outcome{}
		r.trees = map[Mark]Outcome{}
		r.contents = map[Mark]Outcome{}
	}
	r.builds, r.skipped = r.builds+1, r.skipped.with(outcome == NotRun, tallySpan)
	if outcome == NotRun {
		return
	}
	failed := outcome == Failed
	wasFailing := r.lines[line].streak > 0
	count := func(t tally, span float64) tally { return t.with(r.builds, failed, wasFailing, span) }
	r.latest = count(r.latest, latestSpan)
	r.recent = count(r.recent, recentSpan)
	r.usual = count(r.usual, usualSpan)
	r.lines[line], *r.sortOf(line) = count(r.lines[line], tallySpan), count(*r.sortOf(line), sortSpan)
	if wasFailing {
		r.repeats = r.repeats.with(failed, sortSpan)
	} else if failed {
		r.lastFirstFailure = r.builds
	}

	if footprint.Time != 0 {
		r.lastRunTime = footprint.Time
		r.authors[footprint.Author] = count(r.authors[footprint.Author], tallySpan)
		if failed {
			r.lastFailureTime = footprint.Time
		}
	}
	if r.isProven(footprint) {
		r.unexplained, r.unexplainedLately = r.unexplained.with(failed, sortSpan), r.unexplainedLately.with(failed, recentSpan)
	}
	if footprint.Class <= Infrastructure { // A later release may store others.
		r.classes[footprint.Class] = count(r.classes[footprint.Class], sortSpan)
	}
	for _, file := range footprint.Files {
		r.files[file.Path] = count(r.files[file.Path], tallySpan)
		if r.folders[file.Folder].lastRun != r.builds {
			r.folders[file.Folder] = count(r.folders[file.Folder], tallySpan)
		}
	}
	if outcome != PartlyPassed {
		r.remember(footprint, outcome)
	}
}

func (r *TrackRecord) remember(footprint Footprint, outcome Outcome) {
	if footprint.Commit != 0 {
		r.commits[footprint.Commit] = outcome
	}
	if footprint.Tree != 0 {
		r.trees[footprint.Tree] = outcome
	}
	for _, file := range footprint.Files {
		// One pass clears a content: a later failure beside it is more likely another file's.
		if r.contents[file.Content] != Passed {
			r.contents[file.Content] = outcome
		}
	}
}

func (r *TrackRecord) sortOf(line string) *tally {
	if datasets.IsPullRequestLine(line) {
		return &r.pullRequests
	}
	return &r.pushes
}

func (r *TrackRecord) isProven(footprint Footprint) bool {
	if footprint.Class <= Excused {
		return footprint.Class == Excused
	}
	for _, file := range footprint.Files {
		if r.contents[file.Content] != Passed {
			return r.trees[footprint.Tree] == Passed
		}
	}
	return true
}

// buildsSince is NaN if there was no such build.
func (r *TrackRecord) buildsSince(build int32) float64 {
	if build == 0 {
		return math.NaN()
	}
	return float64(r.builds - build)
}

// Clone returns a record that goes on independently.
func (r *TrackRecord) Clone() *TrackRecord {
	clone := *r
	clone.lines = maps.Clone(r.lines)
	clone.authors = maps.Clone(r.authors)
	clone.files = maps.Clone(r.files)
	clone.folders = maps.Clone(r.folders)
	clone.commits = maps.Clone(r.commits)
	clone.trees = maps.Clone(r.trees)
	clone.contents = maps.Clone(r.contents)
	return &clone
}
