package study

import (
	"fmt"
	"math"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// rq2 estimates what HybridTestSkip adds to HybridBuildSkip, with all its rules and under each ablation of one.
func (a *analysis) rq2() report.Section {
	chart := report.Chart{
		Name:    "rq2",
		Title:   "Whole and partial builds",
		Caption: "Where the lines coincide, skipping tests adds nothing.",
		X:       report.Axis{Label: "Threshold", Plain: true, Max: papersHighestThreshold},
		Y:       report.Axis{Label: "Build time saved"},
	}
	var atLevels, all []partialRow
	var findings []string
	for _, v := range a.variants() {
		if v.gate != infer.GateHybridCISave || (v.isAblated() && v.ablation.Rules == 0) {
			continue
		}
		var rows []partialRow
		for _, setting := range a.settingsOf(v.name()) {
			rows = append(rows, a.newPartialRow(setting))
		}
		all = append(all, rows...)
		atLevels = append(atLevels, a.partialRowsAtLevels(v.name())...)
		chart.Series = append(chart.Series, partialSeries(v, rows)...)
		findings = append(findings, partialFinding(v, rows))
	}

	return report.Section{
		Title:   "What does skipping tests add to skipping builds?",
		Finding: strings.Join(findings, " "),
		Notes: []string{
			"The paper finds up to 9 points more saved, at a loss of up to 1.8 points of failed tests seen.",
			"This estimate favours partial builds: all of a build's time is taken for tests, every test case for " +
				"alike, and the replay goes on as if each build had run in full. " +
				"With per-test results, eval measures it.",
		},
		Charts: []report.Chart{chart},
		Tables: []report.Table{
			partialTable("rq2_partial", "With no build skipped, and at each level of safety.", atLevels),
			partialTable("rq2_curves", fileOnly, all),
		},
	}
}

// partialRow is a setting of HybridCISave, with and without HybridTestSkip.
type partialRow struct {
	eval.SettingMetrics
	// added is the further share of time that partial builds save.
	added difference
}

func (a *analysis) newPartialRow(setting eval.SettingMetrics) partialRow {
	added := a.differenceOfMedians(setting.Partial.SavedInAll, savings(setting))
	return partialRow{SettingMetrics: setting, added: added}
}

// partialRowsAtLevels returns a variant's first setting, which skips no build, and its best at each level of safety.
func (a *analysis) partialRowsAtLevels(name infer.Gate) []partialRow {
	c := a.curveOf(name)
	rows := []partialRow{a.newPartialRow(c.settings[0])}
	for _, level := range safetyLevels {
		matched := c.matchLevel(level)
		// Partial is nil if no setting is safe enough.
		if matched.Partial != nil && matched.Setting != rows[len(rows)-1].Setting {
			rows = append(rows, a.newPartialRow(matched.SettingMetrics))
		}
	}
	return rows
}

// partialSeries returns a variant's savings with partial builds and, unless it is ablated, without them.
func partialSeries(v variant, rows []partialRow) []report.Series {
	without := report.Series{Name: "whole builds only"}
	with := report.Series{Name: string(v.name()), Style: report.DashedLine}
	for _, row := range rows {
		if row.Threshold <= papersHighestThreshold {
			without.Points = append(without.Points, report.Point{X: row.Threshold, Y: row.SavedDuration})
			with.Points = append(with.Points, report.Point{X: row.Threshold, Y: eval.Median(row.Partial.SavedInAll)})
		}
	}
	if v.isAblated() {
		return []report.Series{with}
	}
	return []report.Series{without, with}
}

func partialFinding(v variant, rows []partialRow) string {
	most := rows[0].added.Value
	for _, row := range rows {
		if row.added.Value > most {
			most = row.added.Value
		}
	}
	const format = "For %s, partial builds add an estimated %s points to the saving at most."
	return fmt.Sprintf(format, v.name(), inPoints(most))
}

// inPoints formats a difference of shares in percentage points, for a sentence.
func inPoints(share eval.Number) string { return report.Display(report.Significant, 100*share) }

func partialTable(name, caption string, rows []partialRow) report.Table {
	applyHolm(rows, func(row *partialRow) *difference { return &row.added })
	return report.NewTable(name, caption, rows, partialRow.cells)
}

func (r partialRow) cells() []report.Cell {
	// The two medians of failures seen must be over the same projects: those that name a failing test's file.
	seenWith := r.Partial.TestFailuresSeenInAll
	var seenWithout []float64
	for p, project := range r.Projects {
		if !math.IsNaN(seenWith[p]) {
			seenWithout = append(seenWithout, float64(project.ObservedTestFailures))
		}
	}

	cells := []report.Cell{
		report.Text("Setting", r.Setting),
		report.Number("Saved by whole builds", report.Share, r.SavedDuration),
		report.Number("Saved with partial builds", report.Share, eval.Median(r.Partial.SavedInAll)),
	}
	cells = append(cells, r.added.cells("Points added", report.Points)...)
	return append(cells,
		report.Number("Partial builds", report.Count, r.Partial.Builds),
		report.Number("Test failures seen", report.Share, eval.Median(seenWithout)),
		report.Number("Seen with partial builds", report.Share, eval.Median(seenWith)),
	)
}
