package report

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/eval"
)

// leastShownSafety is the share of failures seen at which a chart's axis starts. Few users would choose to see less.
const leastShownSafety = 0.7

// MedianSeen is the usual measure of safety: the share of its failing builds that the median project sees.
func MedianSeen(setting eval.SettingMetrics) eval.Number { return setting.ObservedBuildFailures }

// SavingsCurves adds to a chart each gate's savings against some measure of safety, and sets the ends of its axes.
// A gate with several settings is a curve, and one with a single setting is a mark. Each gate's settings must stand
// together.
func SavingsCurves(chart Chart, settings []eval.SettingMetrics, safety func(eval.SettingMetrics) eval.Number) Chart {
	reachesShownSafety := func(setting eval.SettingMetrics) bool { return safety(setting) >= leastShownSafety }
	chart.X.Min = 0
	if slices.ContainsFunc(settings, reachesShownSafety) {
		chart.X.Min = leastShownSafety
	}
	chart.X.Max = 1
	if chart.Headline != nil {
		chart.X = chart.X.reaching(chart.Headline.X)
	}
	isShown := func(point Point) bool { return float64(point.X) >= chart.X.Min }

	const headroom = 1.05
	chart.Y.Label = "Build time saved"
	chart.Y.Max = 0.01
	var shown []Series
	for _, series := range append(curvesByGate(settings, safety), chart.Series...) {
		if !slices.ContainsFunc(series.Points, isShown) {
			continue
		}
		series.Points = slices.Compact(slices.Clone(series.Points))
		shown = append(shown, series)
		for _, point := range series.Points {
			top := float64(point.Y) * headroom
			if isShown(point) && top > chart.Y.Max {
				chart.Y.Max = min(1, top)
			}
		}
	}
	chart.Series = shown
	return chart
}

// curvesByGate returns the curves first, and then the marks.
func curvesByGate(settings []eval.SettingMetrics, safety func(eval.SettingMetrics) eval.Number) []Series {
	var curves []Series
	for i, setting := range settings {
		point := Point{X: safety(setting), Y: setting.SavedDuration}
		if i == 0 || setting.Gate != settings[i-1].Gate {
			curves = append(curves, Series{Name: string(setting.Gate), Style: Marks, Points: []Point{point}})
			continue
		}
		curve := &curves[len(curves)-1]
		curve.Style = LineWithDots
		curve.Points = append(curve.Points, point)
	}
	slices.SortStableFunc(curves, func(a, b Series) int { return cmp.Compare(a.Style, b.Style) })
	return curves
}
