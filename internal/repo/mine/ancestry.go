package mine

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
)

const (
	secondsPerDay = 24 * 60 * 60
	daysPerYear   = 365
	// teamDays is how long after a commit its author counts as one of the team.
	teamDays = 90
)

// ancestry describes the past of a commit's files and author. It looks only at
// the commit's window of ancestors, which a checkout of that commit also has.
func (l *commitLog) ancestry(commit commitIndex) *datasets.Ancestry {
	projectSeconds := l.commits[commit].Time - l.projectStart[commit]
	ancestry := &datasets.Ancestry{
		ProjectDays: float64(projectSeconds) / secondsPerDay,
		TeamSize:    l.teamSize(commit),
	}
	l.addAuthorsPast(ancestry, commit)
	l.addFilesPast(ancestry, commit)
	return ancestry
}

// daysBetween is never negative, although a wrong clock can put an ancestor after its descendant.
func (l *commitLog) daysBetween(earlier, later commitIndex) float64 {
	seconds := max(0, l.commits[later].Time-l.commits[earlier].Time)
	return float64(seconds) / secondsPerDay
}

func (l *commitLog) teamSize(commit commitIndex) int {
	team := map[int64]bool{l.authors[commit]: true}
	for _, earlier := range l.windows[commit] {
		if l.daysBetween(earlier, commit) <= teamDays {
			team[l.authors[earlier]] = true
		}
	}
	return len(team)
}

// addAuthorsPast fills in the fields about the earlier commits of the same author.
func (l *commitLog) addAuthorsPast(ancestry *datasets.Ancestry, commit commitIndex) {
	subsystems := map[string]bool{}
	for _, delta := range l.deltas[commit] {
		subsystems[datasets.Subsystem(delta.Path)] = true
	}
	isInSameSubsystem := func(delta git.Delta) bool { return subsystems[datasets.Subsystem(delta.Path)] }

	for _, earlier := range l.windows[commit] {
		if l.authors[earlier] != l.authors[commit] {
			continue
		}
		ancestry.AuthorCommits++
		yearsAgo := l.daysBetween(earlier, commit) / daysPerYear
		ancestry.AuthorRecentCommits += 1 / (1 + yearsAgo)
		if slices.ContainsFunc(l.deltas[earlier], isInSameSubsystem) {
			ancestry.AuthorSubsystemCommits++
		}
	}
}

// addFilesPast fills in the fields about the earlier commits that changed any of the same files.
func (l *commitLog) addFilesPast(ancestry *datasets.Ancestry, commit commitIndex) {
	changes, meanIdleDays := l.earlierChanges(commit)
	ancestry.FileChanges = len(changes)
	ancestry.FileIdleDays = meanIdleDays

	authors := map[int64]bool{}
	for earlier := range changes {
		authors[l.authors[earlier]] = true
		daysAgo := l.daysBetween(earlier, commit)
		if daysAgo <= 3 {
			ancestry.FileChanges3++
		}
		if daysAgo <= 14 {
			ancestry.FileChanges14++
		}
		if daysAgo <= 56 {
			ancestry.FileChanges56++
		}
	}
	ancestry.FileAuthors = len(authors)
}

// earlierChanges returns the commits in a commit's window that changed any of its files, and the mean number
// of days since each file's last change. Files without one are left out of the mean, which is NaN if all are.
func (l *commitLog) earlierChanges(commit commitIndex) (changes map[commitIndex]bool, meanIdleDays float64) {
	l.marked.clear()
	for _, earlier := range l.windows[commit] {
		l.marked.add(earlier)
	}

	changes = map[commitIndex]bool{}
	var totalIdleDays, filesWithPast float64
	for _, delta := range l.deltas[commit] {
		idleDays := math.Inf(1)
		for _, earlier := range l.changedBy[delta.Path] {
			if l.marked.has(earlier) {
				changes[earlier] = true
				idleDays = min(idleDays, l.daysBetween(earlier, commit))
			}
		}
		if !math.IsInf(idleDays, 1) {
			totalIdleDays += idleDays
			filesWithPast++
		}
	}
	return changes, totalIdleDays / filesWithPast
}
