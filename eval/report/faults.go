package report

import (
	"fmt"

	"github.com/cisave/cisave/eval"
)

// Faults returns the page for a replay of recorded faults. It is mostly about one cut, which is given by its index.
// The caller sets its provenance.
func Faults(metrics *eval.Metrics, featuredCut int) Page {
	faults := metrics.Faults
	featured := faults.Cuts[featuredCut]
	const answer = "%s would have caught %s of the undone fixes and %s of the seeded faults, " +
		"in %s of the time of the tests that evidence selects."
	page := Page{
		Title: fmt.Sprintf("cisave: %s breaking faults", countOf(featured.All.Faults)),
		Answer: fmt.Sprintf(answer, featured.Setting, featured.UndoneFix, featured.Seeded,
			featured.Time.Value.Percent()),
		Conditions: []string{
			"Model: " + metrics.Model + ". An undone fix takes back a real commit's changes to source. " +
				"A seeded fault changes one token. Faults that fail the command without failing a test are left out.",
			"Times are those that the runners give for their tests, without starting and loading.",
			"Each recall is the cut's own. In a pipeline, the gate gets half of the misses, so --recall 0.95 cuts " +
				"at 0.975.",
		},
		Sections: []Section{faultCutsSection(faults, featured), faultOrderSection(faults)},
	}
	if leak := metrics.LeakWarning(); leak != "" {
		page.Warnings = []string{capitalise(leak) + "."}
	}
	return page
}

func faultCutsSection(faults *eval.FaultMetrics, featured eval.FaultCutMetrics) Section {
	undone := Series{Name: "undone fixes", Style: LineWithDots}
	seeded := Series{Name: "seeded faults", Style: LineWithDots}
	for _, cut := range faults.Cuts {
		undone.Points = append(undone.Points, Point{X: cut.UndoneFix.Share.Value, Y: 1 - cut.Time.Value})
		seeded.Points = append(seeded.Points, Point{X: cut.Seeded.Share.Value, Y: 1 - cut.Time.Value})
	}
	chart := Chart{
		Name:     "fault-savings",
		Title:    "Savings against safety",
		Caption:  "Each point is a cut; up and to the right is better.",
		X:        Axis{Label: "Breaking faults caught", Tight: true},
		Y:        Axis{Label: "Selected tests' time saved"},
		Series:   []Series{undone, seeded},
		Headline: &Point{X: featured.UndoneFix.Share.Value, Y: 1 - featured.Time.Value},
	}

	const caption = "The last column has each fault again, among other edits that are taken to be harmless."
	cutRow := func(cut eval.FaultCutMetrics) []Cell {
		cells := []Cell{Text("Cut", cut.Setting), Interval("Test time", Share, cut.Time)}
		return append(cells, caughtCells(cut.FaultsCaught)...)
	}
	projectRow := func(project eval.ProjectFaultMetrics) []Cell {
		row := []Cell{Text("Project", project.Project), Number("Test time", Share, project.Time)}
		return append(row, caughtCells(project.FaultsCaught)...)
	}
	return Section{
		ID:         "cuts",
		ShortTitle: "Cuts",
		Title:      "Cutting the tests that evidence selects",
		Charts:     []Chart{chart},
		Tables: []Table{
			NewTable("fault_cuts", caption, faults.Cuts, cutRow),
			NewTable("fault_projects", "Each project at "+featured.Setting+".", featured.Projects, projectRow),
		},
	}
}

func caughtCells(caught eval.FaultsCaught) []Cell {
	return []Cell{
		Number("Undone fixes", Count, caught.UndoneFix.Faults),
		Interval("Undone fixes caught", Share, caught.UndoneFix.Share),
		Number("Seeded faults", Count, caught.Seeded.Faults),
		Interval("Seeded faults caught", Share, caught.Seeded.Share),
		Interval("Caught among other edits", Share, caught.AmongEdits.Share),
	}
}

func faultOrderSection(faults *eval.FaultMetrics) Section {
	const finding = "In cisave's order, the first failure takes %s of its time under the better simple rule."
	const caption = "Seconds until a test has failed, summed over the breaking faults. Files, or packages, are ordered."
	row := func(order eval.FaultOrder) []Cell {
		return []Cell{
			Text("Project", order.Project),
			Number("cisave", Significant, order.CISave),
			Number("Shortest first", Significant, order.ShortestFirst),
			Number("Recently failed per second", Significant, order.RecentlyFailed),
			Number("Share of the better rule", Share, order.FirstFailure),
			Number("With hindsight", Share, order.Hindsight),
		}
	}
	return Section{
		ID:         "order",
		ShortTitle: "Order",
		Title:      "How soon a fault is found",
		Finding:    fmt.Sprintf(finding, faults.FirstFailure.Percent()),
		Tables:     []Table{NewTable("fault_orders", caption, faults.Orders, row)},
	}
}
