package features

import (
	"math"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Build is what features are made from: all that is known of a build that is about to be decided.
type Build struct {
	Line string
	Time time.Time
	Tip  Tip
	// Change is nil without a base.
	Change *Change
	// FailuresSinceBase counts the commits between the base and the tip that failed.
	FailuresSinceBase int
}

// GateFeatures describes a build by what became of the builds like it. It reads the history that it was made from,
// so it must be used before that observes another run.
type GateFeatures struct {
	Build
	// Passed, Failed and Untried count the footprint's files by what earlier runs have shown of their new content.
	Passed, Failed, Untried int

	records      *buildRecords
	footprint    Footprint
	line, author tally
	// usualRate and usualFirstRate are the suite's long-run rates, which stand in for rates of few runs.
	usualRate, usualFirstRate float64
	unproven                  unprovenFiles
}

// unprovenFiles sums up the changed files whose content has never passed, and which no rule excuses.
type unprovenFiles struct {
	// These count changed lines.
	lines, sourceLines, testLines float64
	// These count files.
	infrastructure, usedByTest, added, neverBuilt float64
	// folderFirstRates adds up, for each file, the rate of new failures in its folder.
	folderFirstRates float64
	// These are the highest of any file.
	fileRate, fileFirstRate, folderRate float64
	lastFileFailure, lastFolderFailure  int32
}

// A suite with no history is taken to be like the average public project.
const (
	priorRate      = 0.15
	priorFirstRate = 0.08
)

// GateFeatures extracts the features of cisave's own gate.
func (h *History) GateFeatures(build Build) *GateFeatures {
	records := &h.state.Builds
	footprint := NewFootprint(build.Tip, build.Change)
	g := &GateFeatures{
		Build:          build,
		records:        records,
		footprint:      footprint,
		line:           h.state.Lines.get(build.Line).Tally,
		author:         records.Authors.get(footprint.Author),
		usualRate:      records.Usual.All.smoothed(priorRate, 2),
		usualFirstRate: records.Usual.First.smoothed(priorFirstRate, 2),
	}
	for i, file := range markedFilesOf(build.Change).files {
		g.addFile(file, footprint.Files[i])
	}
	return g
}

func (g *GateFeatures) addFile(file *datasets.FileChange, mark FileMark) {
	switch g.records.Contents.get(mark.Content) {
	case Passed:
		g.Passed++
		return
	case Failed:
		g.Failed++
	default:
		g.Untried++
	}
	if RulesFor(file) == NoRule {
		g.addUnproven(file, g.records.Files.get(mark.Path), g.records.Folders.get(mark.Folder))
	}
}

func (g *GateFeatures) addUnproven(change *datasets.FileChange, file, folder tally) {
	sums := &g.unproven
	lines := float64(churn(change))
	sums.lines += lines
	sums.sourceLines += lines * Bit(change.Kind == datasets.Source)
	sums.testLines += lines * Bit(change.Kind == datasets.Test)

	sums.infrastructure += Bit(classOf(change) == Infrastructure)
	sums.usedByTest += Bit(change.UsedByTest)
	sums.added += Bit(!change.Old.Exists())
	sums.neverBuilt += Bit(file.LastRun == 0)

	sums.folderFirstRates += g.firstRate(folder, 3)
	sums.fileRate = max(sums.fileRate, g.rate(file, 2))
	sums.folderRate = max(sums.folderRate, g.rate(folder, 2))
	sums.fileFirstRate = max(sums.fileFirstRate, g.firstRate(file, 3))
	sums.lastFileFailure = max(sums.lastFileFailure, file.LastFailure)
	sums.lastFolderFailure = max(sums.lastFolderFailure, folder.LastFailure)
}

// rate is a tally's share of failures, as if it had priorRuns more runs at the suite's usual rate.
func (g *GateFeatures) rate(of tally, priorRuns float64) float64 {
	return of.All.smoothed(g.usualRate, priorRuns)
}

// firstRate is like rate, but counts only the runs whose line was not failing already.
func (g *GateFeatures) firstRate(of tally, priorRuns float64) float64 {
	return of.First.smoothed(g.usualFirstRate, priorRuns)
}

// parentOutcome returns the outcome of the tip's first parent for 0, and of the parent that it merged for 1.
func (g *GateFeatures) parentOutcome(parent int) Outcome {
	if parent >= len(g.Tip.Parents) {
		return NotRun
	}
	return g.records.Commits.get(markOf(g.Tip.Parents[parent]))
}

// hoursSince is NaN if either time is unknown.
func (g *GateFeatures) hoursSince(then int64) float64 {
	if then == 0 || g.footprint.Time == 0 {
		return math.NaN()
	}
	return float64(g.footprint.Time-then) / secondsPerHour
}

// SameTree returns the outcome of the last run of exactly these files.
func (g *GateFeatures) SameTree() Outcome { return g.records.Trees.get(g.footprint.Tree) }

// LineStreak counts the line's latest runs that failed.
func (g *GateFeatures) LineStreak() int { return int(g.line.Streak) }

// RecentRate is the share of the suite's last ten or so runs that failed, or NaN before the first.
func (g *GateFeatures) RecentRate() float64 { return g.records.Recent.All.value() }

// UnprovenLines counts the changed lines of files whose content has never passed, and which no rule excuses.
func (g *GateFeatures) UnprovenLines() int { return int(g.unproven.lines) }
