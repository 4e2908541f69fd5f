package report

import (
	"fmt"
	"strconv"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
)

// projectsSection lists what the featured setting did to each project.
func (o overview) projectsSection() Section {
	featured := o.featured()
	table := NewTable("projects", "At "+featured.Setting+".", featured.Projects, projectRow)
	return Section{ID: "projects", ShortTitle: "Projects", Title: "Projects", Tables: []Table{table}}
}

func projectRow(project eval.ProjectMetrics) []Cell {
	return []Cell{
		Text("Project", project.Project),
		Number("Saved", Share, project.SavedDuration),
		Number("Failures seen", Share, project.ObservedBuildFailures),
		Number("Builds", Count, project.Builds),
		Number("Skipped", Count, project.Skipped),
		Number("Failed", Count, project.Failed),
		Number("Missed", Count, project.Missed),
		Number("Never found", Count, project.NeverFound),
	}
}

// missedSection lists each failing build that the featured setting skipped.
func (o overview) missedSection() Section {
	featured := o.featured()
	var missed []missedBuild
	for p, project := range featured.Projects {
		for _, miss := range o.Misses(p, o.featuredIndex) {
			build := o.Projects[p].Builds[miss.Build]
			missed = append(missed, missedBuild{project: project.Project, build: build, buildsLate: miss.BuildsLate})
		}
	}

	finding := "No failing build was skipped."
	if len(missed) > 0 {
		const format = "Of %s skipped builds that would have failed, %s were found by a later build on their line. " +
			"The other %s were fixed, or their line ended, first."
		finding = fmt.Sprintf(format, countOf(len(missed)), countOf(featured.FoundLate), countOf(featured.NeverFound))
	}
	return Section{
		ID:         "missed",
		ShortTitle: "Missed failures",
		Title:      "Missed failures",
		Finding:    finding,
		Tables:     []Table{NewTable("missed", "At "+featured.Setting+".", missed, missedBuild.row)},
	}
}

type missedBuild struct {
	project string
	build   datasets.Build
	// buildsLate is as in an [eval.Miss].
	buildsLate int
}

func (m missedBuild) row() []Cell {
	date := ""
	if !m.build.StartedAt.IsZero() {
		date = m.build.StartedAt.UTC().Format(time.DateOnly)
	}
	found := "never"
	if m.buildsLate > 0 {
		found = fmt.Sprintf("%d later", m.buildsLate)
	}
	return []Cell{
		Text("Project", m.project),
		Text("Build", strconv.FormatInt(m.build.ID, 10)),
		Text("Date", date),
		Text("Line", m.build.Line()),
		Text("Commit", fmt.Sprintf("%.10s", m.build.Commit)),
		Text("Found", found),
		Text("Failed tests", firstAndCount(m.build.FailedTests)),
	}
}

// firstAndCount shortens a list to "a and 2 more".
func firstAndCount(names []string) string {
	switch len(names) {
	case 0:
		return ""
	case 1:
		return names[0]
	default:
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
}
