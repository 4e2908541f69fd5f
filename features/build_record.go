package features

import (
	"math"

	"github.com/cisave/cisave/datasets"
)

// Rates are taken over about this many runs.
const (
	latestSpan = 3
	recentSpan = 10
	// itemSpan is for one line, author, file or folder.
	itemSpan = 15
	// kindSpan is for a kind of run, such as those of pull requests.
	kindSpan  = 40
	usualSpan = 200
)

// buildRecords is how a suite's builds have fared: in all, and by author, file, folder and content.
// cisave's own gate reads it.
type buildRecords struct {
	// Count includes the skipped builds. LastFirstFailure numbers the last build that failed on a passing line.
	Count, LastFirstFailure int32
	// These are times of commits in Unix seconds, or zero.
	LastRunTime, LastFailureTime int64

	Latest, Recent, Usual tally
	Pushes, PullRequests  tally
	Classes               [Infrastructure + 1]tally
	// Skipped is the share of builds that did not run.
	Skipped rate
	// Repeats is how often a failing line failed again.
	Repeats rate
	// Unexplained is how often a run failed though all that mattered in it had passed before, which suggests flakiness.
	Unexplained, UnexplainedLately rate

	Authors, Files, Folders  recordMap[Mark, tally]
	Commits, Trees, Contents recordMap[Mark, Outcome]
}

// observe adds a build to these records, and to the tally of its line.
func (b *buildRecords) observe(run Run, line *tally) {
	b.Count++
	b.Skipped = b.Skipped.with(run.Skipped, itemSpan)
	if run.Skipped {
		return
	}

	counted := countedRun{build: b.Count, failed: run.Failed, lineWasFailing: line.Streak > 0}
	*line = line.with(counted, itemSpan)
	b.Latest = b.Latest.with(counted, latestSpan)
	b.Recent = b.Recent.with(counted, recentSpan)
	b.Usual = b.Usual.with(counted, usualSpan)
	kind := b.kindOfLine(run.Line)
	*kind = kind.with(counted, kindSpan)
	if counted.lineWasFailing {
		b.Repeats = b.Repeats.with(run.Failed, kindSpan)
	} else if run.Failed {
		b.LastFirstFailure = b.Count
	}

	b.countFootprint(run.Footprint, counted)
	if outcome := run.outcome(); outcome != PartlyPassed {
		b.rememberOutcome(run.Footprint, outcome)
	}
}

func (b *buildRecords) countFootprint(footprint Footprint, run countedRun) {
	if footprint.Time != 0 {
		author := b.Authors.at(footprint.Author)
		*author = author.with(run, itemSpan)
		b.LastRunTime = footprint.Time
		if run.failed {
			b.LastFailureTime = footprint.Time
		}
	}
	if b.hasPassedBefore(footprint) {
		b.Unexplained = b.Unexplained.with(run.failed, kindSpan)
		b.UnexplainedLately = b.UnexplainedLately.with(run.failed, recentSpan)
	}
	// A later release may have stored a class that this one does not know.
	if footprint.Class <= Infrastructure {
		b.Classes[footprint.Class] = b.Classes[footprint.Class].with(run, kindSpan)
	}
	for _, file := range footprint.Files {
		path := b.Files.at(file.Path)
		*path = path.with(run, itemSpan)
		if folder := b.Folders.at(file.Folder); folder.LastRun != run.build {
			*folder = folder.with(run, itemSpan)
		}
	}
}

func (b *buildRecords) rememberOutcome(footprint Footprint, outcome Outcome) {
	if footprint.Commit != 0 {
		b.Commits.set(footprint.Commit, outcome)
	}
	if footprint.Tree != 0 {
		b.Trees.set(footprint.Tree, outcome)
	}
	for _, file := range footprint.Files {
		// One pass clears a content for good, since a later failure beside it is more likely another file's.
		if content := b.Contents.at(file.Content); *content != Passed {
			*content = outcome
		}
	}
}

// kindOfLine returns the tally of all pull requests, or that of all pushes.
func (b *buildRecords) kindOfLine(line string) *tally {
	if datasets.IsPullRequestLine(line) {
		return &b.PullRequests
	}
	return &b.Pushes
}

// hasPassedBefore reports whether everything that matters in a change has already been seen to pass.
func (b *buildRecords) hasPassedBefore(footprint Footprint) bool {
	if footprint.Class <= Excused {
		return footprint.Class == Excused
	}
	for _, file := range footprint.Files {
		if b.Contents.get(file.Content) != Passed {
			return b.Trees.get(footprint.Tree) == Passed
		}
	}
	return true
}

// buildsSince counts the builds after the numbered one. It is NaN for zero, which stands for no build.
func (b *buildRecords) buildsSince(build int32) float64 {
	if build == 0 {
		return math.NaN()
	}
	return float64(b.Count - build)
}

func (b *buildRecords) clone() buildRecords {
	clone := *b
	clone.Authors = b.Authors.clone()
	clone.Files = b.Files.clone()
	clone.Folders = b.Folders.clone()
	clone.Commits = b.Commits.clone()
	clone.Trees = b.Trees.clone()
	clone.Contents = b.Contents.clone()
	return clone
}
