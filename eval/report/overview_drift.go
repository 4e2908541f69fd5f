package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/eval"
)

// driftSections returns one on how cisave's gate and its features change over time, or none if too little was scored.
func (o overview) driftSections() []Section {
	drifts := o.metrics.Drift
	if len(drifts) == 0 {
		return nil
	}
	shifts := featureShifts(drifts)
	last := eval.DriftPeriods - 1
	expected, failed := overProjects(drifts, last, expectedRate), overProjects(drifts, last, failureRate)

	const finding = "In the last sixth of the builds, the gate expected %s to fail, and %s did. " +
		"The feature that has moved most is %s, with an index of %.2f."
	const note = "The population stability index compares a period's values with those of the first third. " +
		"Above 0.25 is a large shift. But features that count runs, or average over many, move in any history, " +
		"so judge each by its own index in the first two periods."
	section := Section{
		ID:         "drift",
		ShortTitle: "Drift",
		Title:      "Drift over time",
		Finding: fmt.Sprintf(finding, expected.Percent(), failed.Percent(),
			shifts[0].name, shifts[0].byPeriod[last]),
		Notes:  []string{note},
		Charts: []Chart{calibrationDriftChart(drifts), featureDriftChart(shifts)},
		Tables: []Table{
			NewTable("drift_features", "Each feature's index, by sixth of the builds.", shifts, featureShift.row),
			driftTable(drifts),
		},
	}
	if len(drifts) > 1 {
		section.Notes = append(section.Notes, "Figures are means over projects, each divided by its own builds.")
	}
	return []Section{section}
}

func expectedRate(period eval.DriftPeriod) eval.Number { return period.Expected }
func failureRate(period eval.DriftPeriod) eval.Number  { return period.Failed }

func overProjects(drifts []*eval.Drift, period int, value func(eval.DriftPeriod) eval.Number) eval.Number {
	return eval.Mean(eval.Values(drifts, func(drift *eval.Drift) eval.Number { return value(drift.Periods[period]) }))
}

var periodAxis = Axis{Label: "Sixth of the builds, oldest first", Plain: true, Min: 1, Max: eval.DriftPeriods}

func calibrationDriftChart(drifts []*eval.Drift) Chart {
	expected := Series{Name: "expected by the gate", Style: LineWithDots}
	failed := Series{Name: "really failed", Style: LineWithDots}
	for period := range eval.DriftPeriods {
		x := eval.Number(period + 1)
		expected.Points = append(expected.Points, Point{X: x, Y: overProjects(drifts, period, expectedRate)})
		failed.Points = append(failed.Points, Point{X: x, Y: overProjects(drifts, period, failureRate)})
	}
	return Chart{
		Name:    "drift-calibration",
		Title:   "Do the risks stay true?",
		Caption: "Where the lines part, the gate misjudges the builds of that period.",
		X:       periodAxis,
		Y:       Axis{Label: "Share of builds"},
		Series:  []Series{expected, failed},
	}
}

type featureShift struct {
	name     string
	byPeriod [eval.DriftPeriods]eval.Number
}

// featureShifts puts first the feature that has moved most by the last period.
func featureShifts(drifts []*eval.Drift) []featureShift {
	var shifts []featureShift
	for _, name := range slices.Sorted(maps.Keys(drifts[0].Periods[0].Shifts)) {
		shift := featureShift{name: name}
		for period := range shift.byPeriod {
			index := func(p eval.DriftPeriod) eval.Number { return eval.Number(p.Shifts[name]) }
			shift.byPeriod[period] = overProjects(drifts, period, index)
		}
		shifts = append(shifts, shift)
	}
	const last = eval.DriftPeriods - 1
	slices.SortStableFunc(shifts, func(a, b featureShift) int {
		return cmp.Compare(b.byPeriod[last], a.byPeriod[last])
	})
	return shifts
}

func (s featureShift) row() []Cell {
	row := []Cell{Text("Feature", s.name)}
	for period, index := range s.byPeriod {
		row = append(row, Number(fmt.Sprint("Period ", period+1), Decimal, index))
	}
	return row
}

func featureDriftChart(shifts []featureShift) Chart {
	const shown = 5
	chart := Chart{
		Name:    "drift-features",
		Title:   "The features that have moved most",
		Caption: "The first two periods are the reference.",
		X:       periodAxis,
		Y:       Axis{Label: "Population stability index", Plain: true},
	}
	for _, shift := range shifts[:min(shown, len(shifts))] {
		series := Series{Name: shift.name, Style: LineWithDots}
		for period, index := range shift.byPeriod {
			series.Points = append(series.Points, Point{X: eval.Number(period + 1), Y: index})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func driftTable(drifts []*eval.Drift) Table {
	table := Table{Name: "drift", Caption: "Each project's periods."}
	for _, drift := range drifts {
		for _, period := range drift.Periods {
			from := ""
			if !period.StartedAt.IsZero() {
				from = period.StartedAt.UTC().Format(time.DateOnly)
			}
			row := []Cell{
				Text("Project", drift.Project),
				Text("From", from),
				Number("Builds", Count, period.Builds),
				Number("Expected to fail", Share, period.Expected),
				Number("Failed", Share, period.Failed),
			}
			table.Rows = append(table.Rows, append(row, riskScoreCells(period.RiskScore)...))
		}
	}
	table.Header = table.Rows[0]
	return table
}
