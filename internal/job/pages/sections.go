// Package pages makes the reports that `cisave status` and `cisave try` write with --out. Start at [Status] or [Try].
//
// Both have the same sections, which are in this file. One is of recorded runs, and the other an estimate.
package pages

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/htmlpage"
	"github.com/cisave/cisave/internal/job"
)

// maxRows keeps a page light.
const maxRows = 100

func text(heading, value string) htmlpage.Cell {
	return htmlpage.Cell{Heading: heading, Kind: htmlpage.Text, Text: value}
}

func count(heading string, value int) htmlpage.Cell {
	return htmlpage.Cell{Heading: heading, Text: strconv.Itoa(value)}
}

func duration(heading string, seconds float64) htmlpage.Cell {
	return htmlpage.Cell{Heading: heading, Text: job.FormatSeconds(seconds)}
}

// share returns a percentage and its bar.
func share(heading string, part, whole float64) []htmlpage.Cell {
	length := 0.0
	if whole > 0 {
		length = math.Max(-1, math.Min(part/whole, 1))
	}
	return []htmlpage.Cell{{Heading: heading, Text: percent(part, whole)}, {Kind: htmlpage.Bar, Length: length}}
}

func percent(part, whole float64) string {
	if whole <= 0 {
		return "-"
	}
	return fmt.Sprintf("%d%%", int(math.Round(100*part/whole)))
}

// newTable has a row for each of the first few items.
func newTable[Item any](caption string, items []Item, row func(Item) []htmlpage.Cell) htmlpage.Table {
	table := htmlpage.Table{Caption: caption}
	if len(items) > maxRows {
		table.Remark = fmt.Sprintf("The first %d of %d", maxRows, len(items))
	}
	for _, item := range items[:min(len(items), maxRows)] {
		table.Rows = append(table.Rows, row(item))
	}
	return table
}

// timeSection takes the seconds of each test file in a full run.
func timeSection(fileSeconds map[string]float64) htmlpage.Section {
	const slowest = 5
	section := htmlpage.Section{ID: "time", Title: "Where test time goes", ShortTitle: "Test time"}
	files := slices.SortedFunc(maps.Keys(fileSeconds), func(a, b string) int {
		return cmp.Or(cmp.Compare(fileSeconds[b], fileSeconds[a]), cmp.Compare(a, b))
	})
	var total, ofSlowest float64
	for place, file := range files {
		total += fileSeconds[file]
		if place < slowest {
			ofSlowest = total
		}
	}
	if total == 0 {
		section.Finding = "No full run has reported the times of its tests."
		return section
	}

	section.Finding = fmt.Sprintf("The tests of a full run take %s, in %s.",
		job.FormatSeconds(total), job.Count(len(files), "file"))
	if len(files) > slowest {
		section.Finding += fmt.Sprintf(" The slowest %d files take %s of that.", slowest, percent(ofSlowest, total))
	}
	table := newTable("Test files, the slowest first", files, func(file string) []htmlpage.Cell {
		seconds := htmlpage.Cell{Heading: "Seconds", Text: fmt.Sprintf("%.2f", fileSeconds[file])}
		return append([]htmlpage.Cell{text("File", file), seconds}, share("Share", fileSeconds[file], total)...)
	})
	section.Tables = []htmlpage.Table{table}
	return section
}

// weeksSection takes the weeks oldest first, and the word for what they count.
func weeksSection(title, counted string, weeks []status.Week) htmlpage.Section {
	newestFirst := slices.Clone(weeks)
	slices.Reverse(newestFirst)
	table := newTable("Weeks, the latest first", newestFirst, func(week status.Week) []htmlpage.Cell {
		cells := []htmlpage.Cell{
			text("Week of", week.Start.Format(time.DateOnly)),
			count(counted, week.Builds),
			count("Partial or skipped", week.Reduced),
			duration("Spent", week.SpentSeconds),
			duration("Saved", week.SavedSeconds),
		}
		return append(cells, share("Share saved", week.SavedSeconds, week.SpentSeconds+week.SavedSeconds)...)
	})
	return htmlpage.Section{
		ID: "weeks", Title: title, ShortTitle: "Week by week", Tables: []htmlpage.Table{table},
		Notes: []string{"Spent includes deciding and tracing. Saved is negative in a week that lost time."},
	}
}

// causesSection takes the causes, the most costly first, and the time of all runs.
func causesSection(counted string, causes []status.Cause, spent float64) htmlpage.Section {
	section := htmlpage.Section{ID: "causes", Title: "What forces full runs", ShortTitle: "Full runs"}
	if len(causes) == 0 {
		section.Finding = "Nothing has run in full."
		return section
	}
	largest := percent(causes[0].Seconds, spent)
	section.Finding = fmt.Sprintf("The most costly cause takes %s of all the time spent.", largest)
	table := newTable("Causes of full runs", causes, func(cause status.Cause) []htmlpage.Cell {
		cells := []htmlpage.Cell{
			text("Cause", cause.Cause),
			count(counted, cause.Builds),
			duration("Time", cause.Seconds),
		}
		return append(cells, share("Share of time spent", cause.Seconds, spent)...)
	})
	section.Tables = []htmlpage.Table{table}
	return section
}

func flakySection(tests []status.FlakyTest, builds int) htmlpage.Section {
	section := htmlpage.Section{ID: "flaky", Title: "Flaky tests", ShortTitle: "Flaky tests"}
	section.Finding = fmt.Sprintf("In %s, %s both failed and passed on the same files.",
		job.Count(builds, "recorded build"), job.Count(len(tests), "test"))
	table := newTable("The most frequent first", tests, func(test status.FlakyTest) []htmlpage.Cell {
		lastFailed := text("Last failed", test.LastFailedAt.Format(time.DateOnly))
		return []htmlpage.Cell{text("Test", test.ID), count("Times", test.Trees), lastFailed}
	})
	section.Tables = []htmlpage.Table{table}
	return section
}

// describeSaving continues a sentence such as "cisave has".
func describeSaving(saved, spent float64) string {
	if saved < 0 {
		const text = "added about %s to the %s that the tests take without it"
		return fmt.Sprintf(text, job.FormatSeconds(-saved), job.FormatSeconds(spent+saved))
	}
	const text = "saved about %s, or %s of the time without it"
	return fmt.Sprintf(text, job.FormatSeconds(saved), percent(saved, spent+saved))
}
