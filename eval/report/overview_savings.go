package report

import (
	"slices"

	"github.com/cisave/cisave/eval"
)

// papersResults are the savings that HybridCISave's paper reports for its first research question.
var papersResults = []Point{{X: 1, Y: 0.14}, {X: 0.96, Y: 0.16}, {X: 0.87, Y: 0.28}, {X: 0.81, Y: 0.343}}

// savingsSection sets what every setting saves against how safe it is.
func (o overview) savingsSection() Section {
	charts := []Chart{o.medianSavingsChart()}
	if !o.hasOneProject() {
		charts = append(charts, o.tenthPercentileSavingsChart())
	}
	const caption = "The usual recalls, and the settings that save most at each level of safety, picked with " +
		"hindsight. A recall is of the remaining failures: those in builds that evidence did not excuse."
	return Section{
		ID:         "savings",
		ShortTitle: "Savings",
		Title:      "What safety costs",
		Charts:     charts,
		Tables: []Table{
			NewTable("settings", caption, slices.Concat(o.metrics.Headline(), o.metrics.Baselines), o.settingRow),
		},
	}
}

func (o overview) medianSavingsChart() Chart {
	chart := Chart{
		Name:  "savings",
		Title: "Savings against safety",
		Caption: "Each point is a setting; up and to the right is better. " +
			"The rings are from the paper's own projects, which are smaller.",
		X:      Axis{Label: "Failing builds seen"},
		Series: []Series{{Name: "the paper's hybridcisave", Style: Rings, Points: papersResults}},
	}
	if !o.hasOneProject() {
		chart.Title += ", in the median project"
	}
	return o.savingsCurves(chart, MedianSeen)
}

func (o overview) savingsCurves(chart Chart, safety func(eval.SettingMetrics) eval.Number) Chart {
	chart.Headline = &Point{X: safety(o.featured()), Y: o.featured().SavedDuration}
	return SavingsCurves(chart, slices.Concat(o.metrics.Settings, o.metrics.Baselines), safety)
}

func (o overview) tenthPercentileSavingsChart() Chart {
	chart := Chart{
		Name:    "savings-p10",
		Title:   "The same savings, and who pays for them",
		Caption: "One project in ten sees less than this. A median can hide projects that a technique gives up on.",
		X:       Axis{Label: "Failing builds seen by the tenth-percentile project"},
	}
	safety := func(setting eval.SettingMetrics) eval.Number { return setting.P10Observed }
	return o.savingsCurves(chart, safety)
}

func (o overview) settingRow(setting eval.SettingMetrics) []Cell {
	saved := eval.Estimate{Value: setting.SavedDuration, Interval: setting.SavedInterval}
	seen := eval.Estimate{Value: setting.ObservedBuildFailures, Interval: setting.ObservedInterval}
	row := []Cell{
		Text("Setting", setting.Setting),
		Interval("Saved", Share, saved),
		Interval("Failures seen", Share, seen),
		Number("Remaining failures seen", Share, setting.ObservedRemainingFailures),
		Number("First failures seen", Share, setting.ObservedFirstFailures),
		Number("Missed", Count, setting.Missed()),
		Number("Never found", Count, setting.NeverFound),
	}
	if o.hasOneProject() {
		return row
	}
	return append(row,
		Number("Tenth percentile sees", Share, setting.P10Observed),
		Number("Mean saved", Share, setting.MeanSaved),
		Number("Mean seen", Share, setting.MeanObserved),
	)
}
