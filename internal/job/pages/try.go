package pages

import (
	"fmt"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/htmlpage"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
)

// Try returns the page of an estimate. recorded has the runs that the history holds, for the flaky tests.
func Try(estimate *insight.Estimate, recorded status.Report) htmlpage.Page {
	page := htmlpage.Page{
		Title:  "cisave try: " + estimate.Suite.Label,
		Answer: "There is no estimate, since no commit here has a parent to be compared with.",
		Conditions: append([]string{
			"This is an estimate from one traced run. " +
				"Runs of the default branch are not in it: they run in full, and tracing makes them slower.",
		}, estimate.Caveats()...),
	}

	var weeks []status.Week
	var causes []status.Cause
	var spent float64
	for _, commit := range estimate.Commits {
		seconds := commit.Cost * estimate.Seconds
		spent += seconds
		week := status.WeekOf(&weeks, commit.CommittedAt)
		week.Builds++
		week.SpentSeconds += seconds
		week.SavedSeconds += estimate.Seconds - seconds
		if commit.Action == infer.Run {
			causes = status.AddCause(causes, causeOf(commit), seconds)
		} else {
			week.Reduced++
		}
	}
	status.SortCauses(causes)

	if commits := len(estimate.Commits); commits > 0 {
		saving := describeSaving(float64(commits)*estimate.Seconds-spent, spent)
		const answer = "On the last %s as pull requests, cisave would have %s."
		page.Answer = fmt.Sprintf(answer, job.Count(commits, "commit"), saving)
		page.Sections = []htmlpage.Section{
			weeksSection("What would have been saved, week by week", "Commits", weeks),
			causesSection("Commits", causes, spent),
		}
	}
	page.Sections = append(page.Sections, obstaclesSection(estimate.Obstacles), timeSection(estimate.FileSeconds))
	for _, suite := range recorded.Suites {
		if suite.Suite.ID == estimate.Suite.ID {
			page.Sections = append(page.Sections, flakySection(suite.Flaky, suite.Builds()))
		}
	}
	return page
}

// causeOf takes a commit that runs in full.
func causeOf(commit insight.Commit) string {
	switch {
	case commit.IsUnknown:
		return "Today's trace cannot judge the commit, as its code has been moved or removed since"
	case len(commit.Chain) > 0 && commit.Chain[0].Path != "":
		return "A change to " + commit.Chain[0].Path
	default:
		return status.CauseOf(&history.PlanSummary{Action: commit.Action, Guards: commit.Guards})
	}
}

func obstaclesSection(obstacles []insight.Obstacle) htmlpage.Section {
	section := htmlpage.Section{ID: "obstacles", Title: "What else is in the way", ShortTitle: "In the way"}
	if len(obstacles) == 0 {
		section.Finding = "Nothing else makes many tests run needlessly."
	}
	section.Tables = []htmlpage.Table{newTable("Obstacles", obstacles, func(obstacle insight.Obstacle) []htmlpage.Cell {
		examples := text("Examples", strings.Join(obstacle.Examples, "\n"))
		return []htmlpage.Cell{text("Problem", obstacle.Problem), examples, text("Remedy", obstacle.Remedy)}
	})}
	return section
}
