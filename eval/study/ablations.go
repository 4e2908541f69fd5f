package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
)

// partialRow is a setting with and without HybridTestSkip.
type partialRow struct {
	eval.SettingFigures
	added difference
}

func (e evidence) partialRow(s eval.SettingFigures) partialRow {
	return partialRow{s, e.difference(s.Partial.SavedInAll, each(s.Projects, saved))}
}

func (r partialRow) cells() []report.Cell {
	seenBefore := each(r.Projects, func(p eval.ProjectFigures) eval.Figure { return p.ObservedTestFailures })
	for p, after := range r.Partial.TestFailuresSeenInAll {
		seenBefore[p] += 0 * after // Both are of the projects that name a failing test's file.
	}
	return slices.Concat([]report.Cell{
		report.Text("Setting", r.Setting), report.Number("Saved by whole builds", report.Share, r.SavedDuration), report.Number("Saved with partial builds", report.Share, eval.Median(r.Partial.SavedInAll)),
	}, r.added.cells("Points added", report.Points), []report.Cell{
		report.Number("Partial builds", report.Count, r.Partial.Builds), report.Number("Test failures seen", report.Share, eval.Median(seenBefore)),
		report.Number("Seen with partial builds", report.Share, eval.Median(r.Partial.TestFailuresSeenInAll)),
	})
}

func (e evidence) rq2() report.Section {
	var shown, all []partialRow
	var findings []string
	chart := report.Chart{
		Name: "rq2", Title: "Whole and partial builds", X: report.Axis{Label: "Threshold", Plain: true, Max: papersHighestThreshold}, Y: report.Axis{Label: "Build time saved"},
		Caption: "Where the lines coincide, skipping tests adds nothing.",
	}
	for _, a := range e.arms() {
		if a.technique != infer.GateHybridCISave || (a.ablation != nil && a.ablation.Rules == 0) {
			continue
		}
		c := e.curve(a.name())
		whole := report.Series{Name: "whole builds only"}
		both := report.Series{Name: string(a.name()), Style: report.Dashes}
		most := e.partialRow(c.settings[0])
		for _, s := range c.settings {
			row := e.partialRow(s)
			all = append(all, row)
			if row.added.Value > most.added.Value {
				most = row
			}
			if s.Threshold <= papersHighestThreshold {
				whole.Points = append(whole.Points, report.Point{X: s.Threshold, Y: s.SavedDuration})
				both.Points = append(both.Points, report.Point{X: s.Threshold, Y: eval.Median(s.Partial.SavedInAll)})
			}
		}
		shown = append(shown, e.partialRow(c.settings[0]))
		for _, level := range levels {
			if m := c.at(fixed(level)); m.Partial != nil && m.Setting != shown[len(shown)-1].Setting {
				shown = append(shown, e.partialRow(m.SettingFigures))
			}
		}
		if a.ablation == nil {
			chart.Series = append(chart.Series, whole)
		}
		chart.Series = append(chart.Series, both)
		findings = append(findings, fmt.Sprintf("For %s, partial builds add an estimated %s points to the saving at most.", a.name(), report.Significant.Of(100*most.added.Value)))
	}
	return report.Section{
		Title: "What does skipping tests add to skipping builds?", Finding: strings.Join(findings, " "), Charts: []report.Chart{chart},
		Notes: []string{
			"The paper finds up to 9 points more saved, at a loss of up to 1.8 points of failed tests seen.",
			"This estimate favours partial builds: all of a build's time is taken for tests, every test case for alike, and the replay goes on as if each build had run in full. With per-test results, eval measures it.",
		},
		Tables: []report.Table{
			report.NewTable("rq2_partial", "With no build skipped, and at each level of safety.", corrected(shown, func(r partialRow) difference { return r.added }), partialRow.cells),
			report.NewTable("rq2_curves", "", corrected(all, func(r partialRow) difference { return r.added }), partialRow.cells),
		},
	}
}

func (e evidence) rq3() report.Section {
	section := report.Section{
		Title: "What do the test-selection votes, and other features, add?",
		Notes: []string{"The paper finds that with the votes of Gligoric15 and Machalica19, HybridBuildSkip saves more and sees more at every threshold. Each model here is fitted again without the features."},
	}
	var all []comparison
	var findings []string
	variants := map[infer.Gate][]infer.Gate{}
	var whole []infer.Gate
	for _, a := range e.arms() {
		// One that drops only a rule for tests changes no whole build.
		if a.ablation == nil || (e.asks(2) && a.technique == infer.GateHybridCISave && !a.ablation.drops(slices.Concat(hybrid.VoteColumns(), voterColumns()))) {
			continue
		}
		if variants[a.technique] == nil {
			whole = append(whole, a.technique)
			variants[a.technique] = []infer.Gate{a.technique}
		}
		comparisons := e.compareArms(a.technique, a.name())
		all = append(all, comparisons...)
		variants[a.technique] = append(variants[a.technique], a.name())
		findings = append(findings, fmt.Sprintf("Beside itself without %s, %s %s.", a.ablation.Name, a.technique, strings.Split(tally(comparisons), " (")[0]))
	}
	var settings []eval.SettingFigures
	for _, technique := range whole {
		own := e.settingsOf(variants[technique]...)
		chart := report.Chart{Name: "rq3-" + string(technique), Title: "Ablations of " + string(technique), X: report.Axis{Label: "Failing builds seen"}, Caption: "A curve that falls below the whole technique's lost something that mattered."}
		settings = append(settings, own...)
		section.Charts = append(section.Charts, report.Curves(chart, own, report.Seen))
	}
	section.Finding = strings.Join(findings, " ")
	section.Tables = []report.Table{comparisonTable("rq3_ablations", "The whole technique against each ablation.", all), curveTable("rq3_curves", settings), projectTable("rq3_projects", all)}
	return section
}
