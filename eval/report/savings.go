package report

import (
	"slices"

	"github.com/cisave/cisave/eval"
)

// papersPoints are HybridCISave's own results for RQ1.
var papersPoints = []Point{{1, 0.14}, {0.96, 0.16}, {0.87, 0.28}, {0.81, 0.343}}

// leastSeen is where the curves end, unless nothing is safer. Few would choose to see less.
const leastSeen = 0.7

// Curves draws each technique's savings against some measure of safety: as a curve or, if it has one setting, as a mark.
func Curves(chart Chart, settings []eval.SettingFigures, safety func(eval.SettingFigures) eval.Figure) Chart {
	var curves []Series
	safest := eval.Figure(0)
	for _, s := range settings {
		point := Point{safety(s), s.SavedDuration}
		if point.X > safest {
			safest = point.X
		}
		if last := len(curves) - 1; last < 0 || curves[last].Name != string(s.Gate) {
			curves = append(curves, Series{Name: string(s.Gate), Style: Marks, Points: []Point{point}})
		} else {
			curves[last].Style, curves[last].Points = Steps, append(curves[last].Points, point)
		}
	}
	chart.X.Min, chart.X.Max, chart.Y.Label, chart.Y.Max = leastSeen, 1, "Build time saved", 0.01
	if safest < leastSeen {
		chart.X.Min = 0
	}
	slices.SortStableFunc(curves, func(a, b Series) int { return int(a.Style) - int(b.Style) })
	chart.Series = append(curves, chart.Series...)
	for s, series := range chart.Series {
		chart.Series[s].Points = slices.Compact(series.Points)
		for _, point := range series.Points {
			if float64(point.X) >= chart.X.Min && float64(point.Y)*1.05 > chart.Y.Max {
				chart.Y.Max = min(1, float64(point.Y)*1.05)
			}
		}
	}
	chart.Series = slices.DeleteFunc(chart.Series, func(s Series) bool {
		return !slices.ContainsFunc(s.Points, func(p Point) bool { return float64(p.X) >= chart.X.Min })
	})
	return chart
}

// Seen is the median project's share of failing builds that ran.
func Seen(s eval.SettingFigures) eval.Figure { return s.ObservedBuildFailures }

func (o overview) savings() Section {
	chart := Chart{
		Name: "savings", Title: "Savings against safety", X: Axis{Label: "Failing builds seen"},
		Series:  []Series{{"the paper's hybridcisave", Rings, papersPoints}},
		Caption: "Each point is a setting; up and to the right is better. The rings are from the paper's own projects, which are smaller.",
	}
	section := Section{ID: "savings", Short: "Savings", Title: "What safety costs"}
	if !o.single() {
		chart.Title = "Savings against safety, in the median project"
		section.Charts = []Chart{Curves(Chart{
			Name: "savings-p10", Title: "The same savings, and who pays for them", X: Axis{Label: "Failing builds seen by the tenth-percentile project"},
			Caption: "One project in ten sees less than this. A median can hide projects that a technique gives up on.",
		}, o.metrics.Settings, func(s eval.SettingFigures) eval.Figure { return s.P10Observed })}
	}
	section.Charts = slices.Insert(section.Charts, 0, Curves(chart, o.metrics.Settings, Seen))
	section.Tables = []Table{NewTable("settings", "The usual recalls, and the settings that save most at each level of safety, picked with hindsight.", o.metrics.Headline(), func(s eval.SettingFigures) []Cell {
		cells := []Cell{
			Text("Setting", s.Setting), Interval("Saved", Share, eval.Estimate{Value: s.SavedDuration, Interval: s.SavedInterval}),
			Interval("Failures seen", Share, eval.Estimate{Value: s.ObservedBuildFailures, Interval: s.ObservedInterval}),
			Number("First failures seen", Share, s.ObservedFirstFailures), Number("Missed", Count, s.FoundLate+s.NeverFound), Number("Never found", Count, s.NeverFound),
		}
		if o.single() {
			return cells
		}
		return append(cells, Number("Tenth percentile sees", Share, s.P10Observed), Number("Mean saved", Share, s.MeanSaved), Number("Mean seen", Share, s.MeanObserved))
	})}
	return section
}
