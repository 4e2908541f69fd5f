package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
)

// featuredArm is cisave's cut whose recall is nearest the target, or else the first that leaves tests out, or else the first.
func (o overview) featuredArm() int {
	distance := func(a int) float64 {
		switch arm := o.Arms[a]; {
		case arm.Cut.Kind == infer.ByRecall:
			return math.Abs(arm.Cut.Value - o.target)
		case arm.Cut.Kind != infer.NoCut || arm.Strategy.Selects():
			return 2
		}
		return 3
	}
	arms := make([]int, len(o.Arms))
	for a := range arms {
		arms[a] = a
	}
	return slices.MinFunc(arms, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
}

func (o overview) tests() Section {
	settings := o.metrics.Tests.Settings
	featured := settings[o.featuredArm()]
	type miss struct{ project, build string }
	var misses []miss
	failing := 0
	for _, project := range featured.Projects {
		failing += project.FailingBuilds
		for _, build := range project.MissedBuilds {
			misses = append(misses, miss{project.Project, fmt.Sprint(build)})
		}
	}
	saved := featured.SavedTime.Percent() + " of test time"
	if math.IsNaN(float64(featured.SavedTime)) {
		saved = featured.SkippedTests.Percent() + " of test runs"
	}
	section := Section{ID: "tests", Short: "Tests", Title: "Ordering and cutting tests", Charts: []Chart{o.orderCurves()}}
	section.Finding = fmt.Sprintf("By leaving tests out, %s would have saved %s and caught %s of failing builds, missing %s of %s.",
		featured.Setting, saved, featured.Caught.Value.Percent(), Count(float64(len(misses))), Count(float64(failing)))
	if featured.SkippedTests == 0 {
		section.Finding = fmt.Sprintf("%s would have run every test, and so missed nothing, in an order with an APFD of %s.", featured.Setting, featured.APFD.Value.Decimal())
	}
	if len(featured.Projects) > 1 {
		section.Notes = []string{fmt.Sprintf("Shares are means over the %d projects with per-test results.", len(featured.Projects))}
	}
	if chart := o.selectionCurves(); len(chart.Series) > 0 {
		section.Charts = append(section.Charts, chart)
	}
	figures := func(f eval.TestFigures) []Cell {
		return []Cell{
			Number("Time saved", Share, f.SavedTime), Number("Tests skipped", Share, f.SkippedTests), Interval("Failing builds caught", Share, f.Caught),
			Interval("APFD", Decimal, f.APFD), Interval("APFDc", Decimal, f.APFDc), Interval("APFDc of new failures", Decimal, f.APFDcNew),
		}
	}
	section.Tables = []Table{
		NewTable("test_settings", "APFD and APFDc are the areas under failures found, against tests and against time.", settings, func(s eval.TestSettingFigures) []Cell {
			return append([]Cell{Text("Setting", s.Setting)}, figures(s.TestFigures)...)
		}),
		NewTable("test_projects", "Each project at "+featured.Setting+".", featured.Projects, func(p eval.ProjectTestFigures) []Cell {
			return append([]Cell{Text("Project", p.Project), Number("Failing builds", Count, p.FailingBuilds)}, figures(p.TestFigures)...)
		}),
		NewTable("test_missed", "Failing builds in which "+featured.Setting+" ran no failing test.", misses, func(m miss) []Cell { return []Cell{Text("Project", m.project), Text("Build", m.build)} }),
	}
	return section
}

func (o overview) orderCurves() Chart {
	const most = 6
	chart := Chart{
		Name: "test-order", Title: "How soon each order finds failures", Diagonal: true, X: Axis{Label: "Test time spent", Max: 1}, Y: Axis{Label: "A build's failing tests found", Max: 1},
		Caption: "Means over failing builds. Tests that were left out come last. Where tests have no durations, each counts the same.",
	}
	for _, onlyOrders := range []bool{true, false} {
		for a, arm := range o.Arms {
			// Focusing changes only the queue, so its order is another's.
			if (arm.Cut.Kind == infer.NoCut && !arm.Strategy.Selects() && !arm.Strategy.Focuses()) != onlyOrders || len(chart.Series) == most {
				continue
			}
			series := Series{Name: arm.Name()}
			for step, found := range o.metrics.Tests.Settings[a].FoundByTime {
				series.Points = append(series.Points, Point{eval.Figure(step) / eval.FoundSteps, found})
			}
			chart.Series = append(chart.Series, series)
		}
		if len(chart.Series) > 0 {
			break
		}
	}
	return chart
}

func (o overview) selectionCurves() Chart {
	chart := Chart{
		Name: "test-savings", Title: "Savings against safety, by leaving tests out", X: Axis{Label: "Failing builds caught", Tight: true}, Y: Axis{Label: "Test time saved"},
		Caption: "Each point is a setting; up and to the right is better.",
	}
	for a, arm := range o.Arms {
		s := o.metrics.Tests.Settings[a]
		point := Point{s.Caught.Value, s.SavedTime}
		last := len(chart.Series) - 1
		if math.IsNaN(float64(s.SavedTime)) {
			point.Y = s.SkippedTests
			chart.Y.Label = "Test runs saved"
		}
		switch {
		case arm.Strategy.TakesCut() && last >= 0 && chart.Series[last].Name == string(arm.Strategy):
			chart.Series[last].Style, chart.Series[last].Points = Steps, append(chart.Series[last].Points, point)
		case arm.Strategy.TakesCut() && arm.Cut.Kind != infer.NoCut:
			chart.Series = append(chart.Series, Series{string(arm.Strategy), Dots, []Point{point}})
		case s.SkippedTests > 0 && !slices.ContainsFunc(chart.Series, func(other Series) bool { return other.Points[0] == point }):
			chart.Series = append(chart.Series, Series{arm.Name(), Marks, []Point{point}})
		}
	}
	return chart
}
