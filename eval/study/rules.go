package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
)

// ruleTotal sums what one set of rules did to a project's tests.
type ruleTotal struct {
	Tests, LeftOut, Failing, FailingLeftOut float64
	// These leave out the failed builds that name no test, since none of theirs is known to have passed.
	Passing, PassingLeftOut float64
}

// ruleTotals is indexed by the set.
type ruleTotals [hybrid.AllTestRules + 1]ruleTotal

// ruleSets has HybridTestSkip, each of its rules alone, and each pair.
var ruleSets = []hybrid.TestRules{
	hybrid.AllTestRules, hybrid.ByGligoric15, hybrid.ByMachalica19, hybrid.ByHerzig15,
	hybrid.AllTestRules &^ hybrid.ByHerzig15, hybrid.AllTestRules &^ hybrid.ByMachalica19, hybrid.AllTestRules &^ hybrid.ByGligoric15,
}

func totalRules(engine *infer.Engine, project *datasets.Project, team features.Team) (totals ruleTotals) {
	for _, rules := range ruleSets {
		t := &totals[rules]
		for b, ruled := range replay.Rules(engine, project, rules, team) {
			t.Tests += float64(ruled.Tests)
			t.LeftOut += float64(ruled.LeftOut)
			t.Failing += float64(ruled.Failing)
			t.FailingLeftOut += float64(ruled.FailingLeftOut)
			if !project.Builds[b].Failed || ruled.Failing > 0 {
				t.Passing = t.Passing + float64(ruled.Tests-ruled.Failing)
				t.PassingLeftOut = t.PassingLeftOut + float64(max(0, ruled.LeftOut-ruled.FailingLeftOut))
			}
		}
	}
	return totals
}

func (t ruleTotal) skipped() float64  { return t.LeftOut / t.Tests }
func (t ruleTotal) observed() float64 { return 1 - t.FailingLeftOut/t.Failing }

// foilGain is that of adding the rule to one that calls every test a pass: the passes that it covers,
// times the bits by which it raises their share. Without a failing test there is nothing to gain.
func (t ruleTotal) foilGain() float64 {
	if t.Failing == 0 {
		return math.NaN()
	} else if t.PassingLeftOut == 0 {
		return 0
	}
	return t.PassingLeftOut * (math.Log2(t.PassingLeftOut/(t.PassingLeftOut+t.FailingLeftOut)) - math.Log2(t.Passing/(t.Passing+t.Failing)))
}

func (e evidence) ofRules(rules hybrid.TestRules, figure func(ruleTotal) float64) []float64 {
	return each(e.measured, func(m Measurements) float64 { return figure(m.Rules[rules]) })
}

func (e evidence) testsNote() string {
	named := 0
	for _, m := range e.measured {
		named += int(features.Bit(m.Rules[hybrid.AllTestRules].Failing > 0))
	}
	note := fmt.Sprintf("Failing tests are known by name in %d of %d projects.", named, len(e.measured))
	if unlisted := len(e.measured) - len(datasets.WithTestResults(e.judged.Projects)); unlisted > 0 {
		note += fmt.Sprintf(" In the %d without per-test results, a build's tests are the test files at its commit, and Herzig15 gets their times by estimate.", unlisted)
	}
	return note
}

func (e evidence) rq5() report.Section {
	type row struct {
		rules             hybrid.TestRules
		skipped, observed eval.Estimate
		meanObserved      eval.Figure
		hybridSafer       difference
	}
	var rows []row
	var bars []report.Bar
	spread := report.Chart{Name: "rq5-projects", Title: "Each project, by rule", X: report.Axis{Label: "Failing tests seen", Max: 1}, Y: report.Axis{Label: "Tests skipped", Max: 1}, Caption: "A dot for each project that names a failing test."}
	var columns []projectColumn
	for i, rules := range ruleSets {
		skipped := e.ofRules(rules, ruleTotal.skipped)
		observed := e.ofRules(rules, ruleTotal.observed)
		r := row{rules, e.median(skipped), e.median(observed), eval.Mean(observed), e.difference(e.ofRules(hybrid.AllTestRules, ruleTotal.observed), observed)}
		if i == 0 {
			r.hybridSafer = untested
		}
		rows = append(rows, r)
		bars = append(bars, report.Bar{Label: rules.String(), Estimate: r.skipped})
		columns = append(columns, projectColumn{rules.String() + " skipped", report.Share, skipped}, projectColumn{rules.String() + " seen", report.Share, observed})
		if i <= len(hybrid.TestRuleNames) {
			series := report.Series{Name: rules.String(), Style: report.Dots}
			for p := range skipped {
				series.Points = append(series.Points, report.Point{X: eval.Figure(observed[p]), Y: eval.Figure(skipped[p])})
			}
			spread.Series = append(spread.Series, series)
		}
	}
	say := func(r row) string {
		return fmt.Sprintf("%s skips %s of tests and sees %s of failing ones", r.rules, r.skipped.Value.Percent(), r.observed.Value.Percent())
	}
	return report.Section{
		Title: "How much does HybridTestSkip skip, and how safely?", Finding: fmt.Sprintf("In the median project, %s; without Herzig15, %s.", say(rows[0]), say(rows[len(hybrid.TestRuleNames)+1])),
		Notes:  []string{"The paper finds 11.3% of tests skipped with every failing one seen, which is safer than any of the three rules alone.", "Every build runs here, without guards, and what is left out teaches nothing. " + e.testsNote()},
		Charts: []report.Chart{{Name: "rq5-skipped", Title: "Tests skipped", X: report.Axis{Label: "In the median project"}, Bars: bars, Caption: "A test is skipped only if all the rules of a set agree."}, spread},
		Tables: []report.Table{
			report.NewTable("rq5_rules", "HybridTestSkip, each rule alone, and each pair.", corrected(rows, func(r row) difference { return r.hybridSafer }), func(r row) []report.Cell {
				return append([]report.Cell{
					report.Text("Rules", r.rules.String()), report.Interval("Tests skipped", report.Share, r.skipped), report.Interval("Failing tests seen", report.Share, r.observed), report.Number("Mean seen", report.Share, r.meanObserved),
				}, r.hybridSafer.cells("Points more seen by the hybrid", report.Points)...)
			}),
			e.byProject("rq5_projects", "", columns),
		},
	}
}

func (e evidence) rq7() report.Section {
	var columns []projectColumn
	for bit, technique := range hybrid.TestRuleNames {
		columns = append(columns, projectColumn{technique, report.Significant, e.ofRules(1<<bit, ruleTotal.foilGain)})
	}
	ranking := e.rank(slices.Clone(columns))
	return report.Section{
		Title: "Which of HybridTestSkip's rules matters most?", Finding: "By median FOIL gain: " + ranking.String() + ".",
		Notes: []string{
			"The paper finds Gligoric15 first (2.08), then Machalica19 (1.63), and Herzig15 last (0.02).",
			"The gain is the number of passing test runs that a rule skips, times the bits by which skipped ones are likelier to pass. It grows with a project, so compare the order with the paper's, not the size. " + e.testsNote(),
		},
		Charts: []report.Chart{ranking.chart("rq7", "FOIL gain of each rule", "Bits, in the median project")},
		Tables: []report.Table{ranking.table("rq7_gains", "Medians over the projects that name a failing test.", "FOIL gain"), e.byProject("rq7_projects", "Each project's FOIL gains.", columns)},
	}
}
