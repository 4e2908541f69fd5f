package mine

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
)

const secondsPerDay = 24 * 60 * 60

// history describes the past of a commit's files and author. It looks only at
// ancestors, which a checkout of that commit also has.
func (a *ancestry) history(commit int32) *datasets.Ancestry {
	now := a.commits[commit].Time
	// Clocks are sometimes wrong, and put an ancestor after its descendant.
	daysAgo := func(index int32) float64 { return float64(max(0, now-a.commits[index].Time)) / secondsPerDay }
	history := &datasets.Ancestry{ProjectDays: float64(now-a.born[commit]) / secondsPerDay}

	subsystems := map[string]bool{}
	for _, delta := range a.deltas[commit] {
		subsystems[datasets.Subsystem(delta.Path)] = true
	}
	const teamDays = 90
	team := map[int64]bool{a.authors[commit]: true}
	a.mark++
	for _, earlier := range a.windows[commit] {
		a.marks[earlier] = a.mark
		if daysAgo(earlier) <= teamDays {
			team[a.authors[earlier]] = true
		}
		if a.authors[earlier] != a.authors[commit] {
			continue
		}
		history.AuthorCommits++
		history.AuthorRecentCommits += 1 / (1 + daysAgo(earlier)/365)
		if slices.ContainsFunc(a.deltas[earlier], func(d git.Delta) bool { return subsystems[datasets.Subsystem(d.Path)] }) {
			history.AuthorSubsystemCommits++
		}
	}
	history.TeamSize = len(team)

	changes := map[int32]bool{}
	var idleDays, filesWithPast float64
	for _, delta := range a.deltas[commit] {
		idle := math.Inf(1)
		for _, earlier := range a.touched[delta.Path] {
			if a.marks[earlier] == a.mark {
				changes[earlier] = true
				idle = min(idle, daysAgo(earlier))
			}
		}
		if !math.IsInf(idle, 1) {
			idleDays += idle
			filesWithPast++
		}
	}
	history.FileIdleDays = idleDays / filesWithPast

	authors := map[int64]bool{}
	within := func(earlier int32, days float64) int {
		if daysAgo(earlier) <= days {
			return 1
		}
		return 0
	}
	for earlier := range changes {
		authors[a.authors[earlier]] = true
		history.FileChanges3 += within(earlier, 3)
		history.FileChanges14 += within(earlier, 14)
		history.FileChanges56 += within(earlier, 56)
	}
	history.FileChanges = len(changes)
	history.FileAuthors = len(authors)
	return history
}
