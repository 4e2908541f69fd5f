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
	"github.com/cisave/cisave/train"
)

// These are the sets of HybridTestSkip's rules that are tried.
var (
	singleRules = []hybrid.TestRules{hybrid.ByGligoric15, hybrid.ByMachalica19, hybrid.ByHerzig15}
	rulePairs   = []hybrid.TestRules{
		withoutHerzig15,
		hybrid.ByGligoric15 | hybrid.ByHerzig15,
		hybrid.ByMachalica19 | hybrid.ByHerzig15,
	}
	ruleSets = slices.Concat([]hybrid.TestRules{hybrid.AllTestRules}, singleRules, rulePairs)
)

const withoutHerzig15 = hybrid.ByGligoric15 | hybrid.ByMachalica19

// RuleTotals is indexed by a set of HybridTestSkip's rules.
type RuleTotals [hybrid.AllTestRules + 1]RuleTotal

// RuleTotal counts the runs of tests in all of a project's builds, and those that one set of rules left out.
type RuleTotal struct {
	Tests, LeftOut          float64
	Failing, FailingLeftOut float64
	// These two leave out the failed builds that name no test, since none of their tests is known to have passed.
	Passing, PassingLeftOut float64
}

// measureRules fills in the measurements' Rules.
func (f *fold) measureRules() error {
	measure := func(engine *infer.Engine, project *datasets.Project) RuleTotals {
		return totalRules(engine, project, f.options.Team)
	}
	note := func(measured *Measurements, totals RuleTotals) { measured.Rules = totals }
	return measureWithEngine(f, "rules", train.Parts{Stack: true}, measure, note)
}

func totalRules(engine *infer.Engine, project *datasets.Project, team features.Team) RuleTotals {
	var totals RuleTotals
	for _, rules := range ruleSets {
		for b, ruled := range replay.Rules(engine, project, rules, team) {
			totals[rules].add(ruled, project.Builds[b].Failed)
		}
	}
	return totals
}

func (t *RuleTotal) add(build replay.RuledBuild, buildFailed bool) {
	t.Tests += float64(build.Tests)
	t.LeftOut += float64(build.LeftOut)
	t.Failing += float64(build.Failing)
	t.FailingLeftOut += float64(build.FailingLeftOut)
	if !buildFailed || build.Failing > 0 {
		t.Passing += float64(build.Tests - build.Failing)
		t.PassingLeftOut += float64(max(0, build.LeftOut-build.FailingLeftOut))
	}
}

func (t RuleTotal) skippedShare() float64 { return t.LeftOut / t.Tests }
func (t RuleTotal) seenShare() float64    { return 1 - t.FailingLeftOut/t.Failing }

// foilGain is the information gain, as the rule learner FOIL defines it, of adding these rules to one that calls every
// test a pass. That is the number of passes that they cover, times the bits by which they raise the share of passes.
// It is NaN without a failing test, since there is then nothing to gain.
func (t RuleTotal) foilGain() float64 {
	if t.Failing == 0 {
		return math.NaN()
	}
	if t.PassingLeftOut == 0 {
		return 0
	}
	passingAmongLeftOut := t.PassingLeftOut / (t.PassingLeftOut + t.FailingLeftOut)
	passingAmongAll := t.Passing / (t.Passing + t.Failing)
	return t.PassingLeftOut * (math.Log2(passingAmongLeftOut) - math.Log2(passingAmongAll))
}

// ruleScores returns a score of a set of rules in each project.
func (a *analysis) ruleScores(rules hybrid.TestRules, score func(RuleTotal) float64) []float64 {
	return eval.Values(a.measured, func(measured Measurements) float64 { return score(measured.Rules[rules]) })
}

// describeTestData says how much is known of the projects' tests.
func (a *analysis) describeTestData() string {
	withNames := 0
	for _, measured := range a.measured {
		if measured.Rules[hybrid.AllTestRules].Failing > 0 {
			withNames++
		}
	}
	note := fmt.Sprintf("Failing tests are known by name in %d of %d projects.", withNames, len(a.measured))

	withoutResults := len(a.measured) - len(datasets.WithTestResults(a.judged.Projects))
	if withoutResults > 0 {
		const format = " In the %d without per-test results, a build's tests are the test files at its commit, " +
			"and Herzig15 gets their times by estimate."
		note += fmt.Sprintf(format, withoutResults)
	}
	return note
}

// rq5 measures what HybridTestSkip skips and sees, beside each of its rules alone and each pair of them.
func (a *analysis) rq5() report.Section {
	var rows []ruleRow
	var columns []projectColumn
	for _, rules := range ruleSets {
		row := a.newRuleRow(rules)
		rows = append(rows, row)
		columns = append(columns,
			projectColumn{name: rules.String() + " skipped", format: report.Share, values: row.skippedByProject},
			projectColumn{name: rules.String() + " seen", format: report.Share, values: row.seenByProject},
		)
	}
	applyHolm(rows, func(row *ruleRow) *difference { return &row.hybridSafer })
	ofAllRules := rows[slices.Index(ruleSets, hybrid.AllTestRules)]
	ofTwoRules := rows[slices.Index(ruleSets, withoutHerzig15)]

	return report.Section{
		Title:   "How much does HybridTestSkip skip, and how safely?",
		Finding: fmt.Sprintf("In the median project, %s; without Herzig15, %s.", ofAllRules, ofTwoRules),
		Notes: []string{
			"The paper finds 11.3% of tests skipped with every failing one seen, " +
				"which is safer than any of the three rules alone.",
			"Every build runs here, without guards, and what is left out teaches nothing. " + a.describeTestData(),
		},
		Charts: []report.Chart{skippedTestsChart(rows), rulesByProjectChart(rows)},
		Tables: []report.Table{
			report.NewTable("rq5_rules", "HybridTestSkip, each rule alone, and each pair.", rows, ruleRow.cells),
			a.projectTable("rq5_projects", fileOnly, columns),
		},
	}
}

// ruleRow has the shares of tests that a set of rules skips, and of failing tests that it sees.
type ruleRow struct {
	rules                           hybrid.TestRules
	skippedByProject, seenByProject []float64
	// skipped and seen are the medians.
	skipped, seen eval.Estimate
	// hybridSafer is the amount by which all three rules together see more.
	hybridSafer difference
}

func (a *analysis) newRuleRow(rules hybrid.TestRules) ruleRow {
	skipped := a.ruleScores(rules, RuleTotal.skippedShare)
	seen := a.ruleScores(rules, RuleTotal.seenShare)
	row := ruleRow{
		rules:            rules,
		skippedByProject: skipped,
		seenByProject:    seen,
		skipped:          a.median(skipped),
		seen:             a.median(seen),
		hybridSafer:      noDifference,
	}
	if rules != hybrid.AllTestRules {
		seenByHybrid := a.ruleScores(hybrid.AllTestRules, RuleTotal.seenShare)
		row.hybridSafer = a.differenceOfMedians(seenByHybrid, seen)
	}
	return row
}

// String puts the medians in words.
func (r ruleRow) String() string {
	const format = "%s skips %s of tests and sees %s of failing ones"
	return fmt.Sprintf(format, r.rules, r.skipped.Value.Percent(), r.seen.Value.Percent())
}

func (r ruleRow) cells() []report.Cell {
	cells := []report.Cell{
		report.Text("Rules", r.rules.String()),
		report.Interval("Tests skipped", report.Share, r.skipped),
		report.Interval("Failing tests seen", report.Share, r.seen),
		report.Number("Mean seen", report.Share, eval.Mean(r.seenByProject)),
	}
	return append(cells, r.hybridSafer.cells("Points more seen by the hybrid", report.Points)...)
}

func skippedTestsChart(rows []ruleRow) report.Chart {
	chart := report.Chart{
		Name:    "rq5-skipped",
		Title:   "Tests skipped",
		Caption: "A test is skipped only if all the rules of a set agree.",
		X:       report.Axis{Label: "In the median project"},
	}
	for _, row := range rows {
		chart.Bars = append(chart.Bars, report.Bar{Label: row.rules.String(), Estimate: row.skipped})
	}
	return chart
}

// rulesByProjectChart leaves out the pairs of rules, which would crowd it.
func rulesByProjectChart(rows []ruleRow) report.Chart {
	chart := report.Chart{
		Name:    "rq5-projects",
		Title:   "Each project, by rule",
		Caption: "A dot for each project that names a failing test.",
		X:       report.Axis{Label: "Failing tests seen", Max: 1},
		Y:       report.Axis{Label: "Tests skipped", Max: 1},
	}
	for _, row := range rows {
		if slices.Contains(rulePairs, row.rules) {
			continue
		}
		series := report.Series{Name: row.rules.String(), Style: report.Dots}
		for p, skipped := range row.skippedByProject {
			point := report.Point{X: eval.Number(row.seenByProject[p]), Y: eval.Number(skipped)}
			series.Points = append(series.Points, point)
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

// rq7 ranks HybridTestSkip's three rules.
func (a *analysis) rq7() report.Section {
	var columns []projectColumn
	for _, rule := range singleRules {
		gains := a.ruleScores(rule, RuleTotal.foilGain)
		columns = append(columns, projectColumn{name: rule.String(), format: report.Significant, values: gains})
	}
	ranked := a.rank(columns)

	return report.Section{
		Title:   "Which of HybridTestSkip's rules matters most?",
		Finding: fmt.Sprintf("By median FOIL gain: %s.", ranked),
		Notes: []string{
			"The paper finds Gligoric15 first (2.08), then Machalica19 (1.63), and Herzig15 last (0.02).",
			"The gain is the number of passing test runs that a rule skips, times the bits by which skipped ones are " +
				"likelier to pass. It grows with a project, so compare the order with the paper's, not the size. " +
				a.describeTestData(),
		},
		Charts: []report.Chart{ranked.chart("rq7", "FOIL gain of each rule", "Bits, in the median project")},
		Tables: []report.Table{
			ranked.table("rq7_gains", "Medians over the projects that name a failing test.", "FOIL gain"),
			a.projectTable("rq7_projects", "Each project's FOIL gains.", columns),
		},
	}
}
