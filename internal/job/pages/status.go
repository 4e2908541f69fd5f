package pages

import (
	"fmt"

	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/htmlpage"
	"github.com/cisave/cisave/internal/job"
)

// maxSuites is the most suites that get sections of their own.
const maxSuites = 20

// Status returns the page of a store's recorded runs.
func Status(report status.Report) htmlpage.Page {
	page := htmlpage.Page{Title: "cisave status", Answer: "No run has been recorded."}
	var suites []status.Summary
	var saved, spent float64
	var builds int
	for _, suite := range report.Suites {
		if suite.Builds() > 0 {
			suites = append(suites, suite)
		}
		// Its wrapper counts its time already.
		if suite.Wrapped {
			continue
		}
		builds += suite.Builds()
		saved += suite.SavedSeconds
		for _, week := range suite.Weeks {
			spent += week.SpentSeconds
		}
	}
	if len(suites) == 0 {
		return page
	}

	page.Answer = fmt.Sprintf("In %s, cisave has %s.", job.Count(builds, "build"), describeSaving(saved, spent))
	page.Conditions = []string{"Savings are estimates: a reduced run is compared with recent full passes."}
	for _, suite := range suites {
		if suite.Unpriced > 0 {
			const warning = "%s: no saving is counted for %s, since the runner's own cache may have saved as much."
			reduced := job.Count(suite.Unpriced, "reduced build")
			page.Warnings = append(page.Warnings, fmt.Sprintf(warning, suite.Name, reduced))
		}
	}
	page.Sections = []htmlpage.Section{suitesSection(suites)}
	for place, suite := range suites[:min(len(suites), maxSuites)] {
		for _, section := range sectionsOf(suite) {
			if len(suites) > 1 {
				section.ID = fmt.Sprint(section.ID, "-", place+1)
				section.Title += ": " + suite.Name
				section.ShortTitle = suite.Name + ": " + section.ShortTitle
			}
			page.Sections = append(page.Sections, section)
		}
	}
	return page
}

func sectionsOf(suite status.Summary) []htmlpage.Section {
	return []htmlpage.Section{
		weeksSection("What was saved, week by week", "Builds", suite.Weeks),
		causesSection("Builds", suite.FullRuns, suite.SpentSeconds),
		timeSection(suite.FileSeconds),
		flakySection(suite.Flaky, suite.Builds()),
	}
}

func suitesSection(suites []status.Summary) htmlpage.Section {
	table := newTable("Suites, the latest to run first", suites, func(suite status.Summary) []htmlpage.Cell {
		missed := fmt.Sprintf("%d of %d", suite.Misses.Missed, suite.Misses.Failed)
		return []htmlpage.Cell{
			text("Suite", suite.Name),
			count("Full", suite.Full), count("Partial", suite.Partial), count("Skipped", suite.Skipped),
			count("Failed", suite.Failed),
			duration("Saved", suite.SavedSeconds),
			{Heading: "Failures that audits show would have been missed", Text: missed},
		}
	})
	return htmlpage.Section{ID: "suites", Title: "Suites", ShortTitle: "Suites", Tables: []htmlpage.Table{table}}
}
