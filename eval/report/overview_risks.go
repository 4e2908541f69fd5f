package report

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// riskSections show how well the gates' risks foretell failures. There are none unless some build's risk was kept.
func (o overview) riskSections() []Section {
	var gates []gateRisks
	for s, setting := range o.Settings {
		if slices.Contains(o.Watched, setting) {
			gates = append(gates, o.risksOf(s))
		}
	}
	if !slices.ContainsFunc(gates, func(gate gateRisks) bool { return len(gate.groups) > 0 }) {
		return nil
	}

	calibration := Section{ID: "calibration", ShortTitle: "Calibration", Title: "Calibration"}
	calibration.Charts = []Chart{calibrationChart(gates)}
	calibration.Tables = []Table{o.riskScoresTable()}
	if chart, ok := o.recallChart(); ok {
		calibration.Charts = append(calibration.Charts, chart)
	}
	gains := Section{ID: "gains", ShortTitle: "Gains", Title: "Gains", Charts: []Chart{gainsChart(gates)}}
	return slices.Concat([]Section{calibration, gains}, o.driftSections())
}

func (o overview) riskScoresTable() Table {
	lacksRisks := func(setting eval.SettingMetrics) bool { return setting.Risks == nil }
	watched := slices.DeleteFunc(slices.Clone(o.metrics.Settings), lacksRisks)
	const caption = "Medians over projects, of the builds that evidence did not excuse. risks.csv has each build's."
	return NewTable("risk_scores", caption, watched, func(setting eval.SettingMetrics) []Cell {
		return append([]Cell{Text("Setting", setting.Setting)}, riskScoreCells(setting.Risks.RiskScore)...)
	})
}

func riskScoreCells(score eval.RiskScore) []Cell {
	return []Cell{
		Number("AUC", Decimal, score.AUC),
		Number("Log loss", Decimal, score.LogLoss),
		Number("Calibration error", Decimal, score.CalibrationError),
	}
}

// gateRisks sets one gate's risks beside what really happened, in all projects, whether or not a build ran.
type gateRisks struct {
	gate infer.Gate
	// groups has the builds of equal risk together, the lowest risk first. Builds in doubt have no risk.
	groups []riskGroup
	total  riskGroup
}

// riskGroup counts some builds, the failures that their risks add up to, and the failures that they had.
type riskGroup struct{ builds, expected, failed eval.Number }

func (g *riskGroup) add(other riskGroup) {
	g.builds += other.builds
	g.expected += other.expected
	g.failed += other.failed
}

// risksOf takes the index of a setting whose risks were kept.
func (o overview) risksOf(setting int) gateRisks {
	var builds []riskGroup
	for p, project := range o.Projects {
		for _, forecast := range replay.Forecasts(project, o.ProjectResults[p].Builds[setting]) {
			failed := eval.Number(features.Bit(forecast.Failed))
			builds = append(builds, riskGroup{builds: 1, expected: eval.Number(forecast.Risk), failed: failed})
		}
	}
	slices.SortFunc(builds, func(a, b riskGroup) int { return cmp.Compare(a.expected, b.expected) })

	risks := gateRisks{gate: o.Settings[setting].Gate}
	for i, build := range builds {
		if i == 0 || build.expected != builds[i-1].expected {
			risks.groups = append(risks.groups, riskGroup{})
		}
		risks.groups[len(risks.groups)-1].add(build)
		risks.total.add(build)
	}
	return risks
}

// mergeGroups joins neighbouring groups until each, except perhaps the last, has at least minBuilds.
func mergeGroups(groups []riskGroup, minBuilds eval.Number) []riskGroup {
	var merged []riskGroup
	for _, group := range groups {
		last := len(merged) - 1
		if last >= 0 && merged[last].builds < minBuilds {
			merged[last].add(group)
		} else {
			merged = append(merged, group)
		}
	}
	return merged
}

func calibrationChart(gates []gateRisks) Chart {
	// A logarithmic axis has no zero, so lower values are drawn at its end.
	const lowestShown = 0.002
	chart := Chart{
		Name:  "calibration",
		Title: "Do the risks come true?",
		Caption: "Builds of like risk, skipped ones too. Above the diagonal, they failed more often than estimated. " +
			"A group without a failure is drawn at the bottom.",
		X:        Axis{Label: "Estimated risk", Log: true, Min: lowestShown, Max: 1},
		Y:        Axis{Label: "Builds that failed", Log: true, Min: lowestShown, Max: 1},
		Diagonal: true,
	}
	for _, gate := range gates {
		if len(gate.groups) == 0 {
			continue
		}
		// A point stands for a twentieth of the builds. With few builds it takes 200, but no more than a quarter.
		minBuilds := max(gate.total.builds/20, min(200, gate.total.builds/4))
		series := Series{Name: string(gate.gate), Style: LineWithDots}
		for _, group := range mergeGroups(gate.groups, minBuilds) {
			series.Points = append(series.Points, Point{
				X: max(group.expected/group.builds, lowestShown),
				Y: max(group.failed/group.builds, lowestShown),
			})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

// recallChart sets the recalls that were asked of cisave against those achieved. It is false for fewer than two.
func (o overview) recallChart() (Chart, bool) {
	median := Series{Name: "the median project", Style: LineWithDots}
	tenthPercentile := Series{Name: "the tenth percentile", Style: LineWithDots}
	for _, setting := range o.metrics.Settings {
		asked := setting.AimedRecall
		if setting.Gate == infer.GateCISave && asked >= leastShownSafety {
			median.Points = append(median.Points, Point{X: asked, Y: setting.ObservedBuildFailures})
			tenthPercentile.Points = append(tenthPercentile.Points, Point{X: asked, Y: setting.P10Observed})
		}
	}

	chart := Chart{
		Name:     "recall",
		Title:    "Is the recall kept?",
		Caption:  "On or above the diagonal, it is. The recall is calibrated, not guaranteed.",
		X:        Axis{Label: "Recall asked of cisave", Min: leastShownSafety, Max: 1},
		Y:        Axis{Label: "Failing builds seen", Min: 0.6, Max: 1},
		Series:   []Series{median, tenthPercentile},
		Diagonal: true,
	}
	if featured := o.featured(); featured.AimedRecall.Defined() {
		chart.Headline = &Point{X: featured.AimedRecall, Y: featured.ObservedBuildFailures}
	}
	if o.hasOneProject() {
		chart.Series = []Series{{Style: LineWithDots, Points: median.Points}}
	}
	return chart, len(median.Points) > 1
}

// gainsChart draws each gate's cumulative gains: the share of failures that are among some share of the builds.
func gainsChart(gates []gateRisks) Chart {
	const maxPoints = 200
	chart := Chart{
		Name:     "gains",
		Title:    "Failures among the riskiest builds",
		Caption:  "All builds that could be scored, together. The diagonal is chance.",
		X:        Axis{Label: "Builds, riskiest first", Max: 1},
		Y:        Axis{Label: "Failing builds", Max: 1},
		Diagonal: true,
	}
	origin := Point{X: 0, Y: 0}
	for _, gate := range gates {
		riskiestFirst := slices.Clone(gate.groups)
		slices.Reverse(riskiestFirst)

		series := Series{Name: string(gate.gate), Points: []Point{origin}}
		var soFar riskGroup
		for _, group := range mergeGroups(riskiestFirst, gate.total.builds/maxPoints) {
			soFar.add(group)
			point := Point{X: soFar.builds / gate.total.builds, Y: soFar.failed / gate.total.failed}
			series.Points = append(series.Points, point)
		}
		chart.Series = append(chart.Series, series)
	}

	// With hindsight, all the failing builds would come first.
	total := gates[len(gates)-1].total
	hindsight := []Point{origin, {X: total.failed / total.builds, Y: 1}, {X: 1, Y: 1}}
	chart.Series = append(chart.Series, Series{Name: "hindsight", Style: DashedLine, Points: hindsight})
	return chart
}
