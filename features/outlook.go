package features

import (
	"math"

	"github.com/cisave/cisave/datasets"
)

// Upcoming is a build that is about to be decided.
type Upcoming struct {
	Line string
	Tip  Tip
	// Change is nil without a base.
	Change *Change
	// FailuresSinceBase counts the commits between the base and the tip that failed.
	FailuresSinceBase int
}

// Outlook is an upcoming build beside a track record.
type Outlook struct {
	Upcoming
	// Passed, Failed and Untried count the marked files by what runs have shown of their new content.
	Passed, Failed, Untried int

	record       *TrackRecord
	footprint    Footprint
	line, author tally
	// usual and usualFirst are the suite's long-run rates, which stand in for those of few runs.
	usual, usualFirst float64
	unproven          unprovenFiles
}

// unprovenFiles sums up those whose content has never passed, and which no rule excuses.
type unprovenFiles struct {
	lines, sourceLines, testLines                 float64
	infrastructure, usedByTest, added, neverBuilt float64
	folderFirstRates                              float64
	fileRate, fileFirstRate, folderRate           float64 // the highest
	lastFileFailure, lastFolderFailure            int32
}

// With no history, a suite is taken to be like the average public project.
const (
	priorRate      = 0.15
	priorFirstRate = 0.08
)

// LookAt describes a build by what has become of those like it.
func (r *TrackRecord) LookAt(build Upcoming) *Outlook {
	o := &Outlook{
		Upcoming: build, record: r, footprint: NewFootprint(build.Tip, build.Change),
		usual: r.usual.all.towards(priorRate, 2), usualFirst: r.usual.first.towards(priorFirstRate, 2),
	}
	o.line = r.lines[build.Line]
	o.author = r.authors[o.footprint.Author]
	for i, file := range traceOf(build.Change).files {
		mark := o.footprint.Files[i]
		switch r.contents[mark.Content] {
		case Passed:
			o.Passed++
			continue
		case Failed:
			o.Failed++
		default:
			o.Untried++
		}
		if RulesFor(file) == NoRule {
			o.addUnproven(file, r.files[mark.Path], r.folders[mark.Folder])
		}
	}
	return o
}

func (o *Outlook) addUnproven(change *datasets.FileChange, file, folder tally) {
	u := &o.unproven
	lines := float64(churn(change))
	u.lines += lines
	u.sourceLines += lines * Bit(change.Kind == datasets.Source)
	u.testLines += lines * Bit(change.Kind == datasets.Test)
	u.infrastructure += Bit(classOf(change) == Infrastructure)
	u.usedByTest += Bit(change.UsedByTest)
	u.added += Bit(!change.Old.Exists())
	u.neverBuilt += Bit(file.lastRun == 0)
	u.folderFirstRates += folder.first.towards(o.usualFirst, 3)
	u.fileRate = max(u.fileRate, file.all.towards(o.usual, 2))
	u.folderRate = max(u.folderRate, folder.all.towards(o.usual, 2))
	u.fileFirstRate = max(u.fileFirstRate, file.first.towards(o.usualFirst, 3))
	u.lastFileFailure = max(u.lastFileFailure, file.lastFailure)
	u.lastFolderFailure = max(u.lastFolderFailure, folder.lastFailure)
}

// SameTree returns the outcome of the last run of exactly these files.
func (o *Outlook) SameTree() Outcome { return o.record.trees[o.footprint.Tree] }

// LineStreak counts the line's latest runs that failed.
func (o *Outlook) LineStreak() int { return int(o.line.streak) }

// RecentRate is the share of the suite's last ten or so runs that failed, or NaN before the first.
func (o *Outlook) RecentRate() float64 { return o.record.recent.all.value() }

// UnprovenLines counts the changed lines of files whose content has never passed, and which no rule excuses.
func (o *Outlook) UnprovenLines() int { return int(o.unproven.lines) }

func (o *Outlook) parent(n int) Outcome {
	if n >= len(o.Tip.Parents) {
		return NotRun
	}
	return o.record.commits[markOf(o.Tip.Parents[n])]
}

func (o *Outlook) hoursSince(then int64) float64 {
	if then == 0 || o.footprint.Time == 0 {
		return math.NaN()
	}
	return float64(o.footprint.Time-then) / 3600
}
