package report

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/testenv"
)

func TestEndsOfAnAxis(t *testing.T) {
	noData := []float64{math.Inf(1), math.Inf(-1)}
	for name, c := range map[string]struct {
		axis       Axis
		data, want []float64
	}{
		"fixed":           {axis: Axis{Min: 0.5, Max: 1}, data: []float64{0, 2}, want: []float64{0.5, 1}},
		"from zero":       {axis: Axis{}, data: []float64{50, 100}, want: []float64{0, 103}},
		"tight":           {axis: Axis{Tight: true}, data: []float64{50, 100}, want: []float64{50, 100}},
		"tight, one":      {axis: Axis{Tight: true}, data: []float64{100, 100}, want: []float64{0, 103}},
		"only zero":       {axis: Axis{}, data: []float64{0, 0}, want: []float64{0, 0.01}},
		"no data":         {axis: Axis{}, data: noData, want: []float64{0, 0.01}},
		"logarithmic":     {axis: Axis{Log: true}, data: []float64{0.03, 20}, want: []float64{0.01, 100}},
		"log and no data": {axis: Axis{Log: true}, data: noData, want: []float64{0.001, 1}},
	} {
		from, to := c.axis.ends(c.data[0], c.data[1])
		if !cmp.Equal(c.want, []float64{from, to}, cmpopts.EquateApprox(1e-12, 0)) {
			t.Errorf("%s: got %v to %v, want %v", name, from, to, c.want)
		}
	}
}

func TestTicksAreRoundAndIncludeTheEnds(t *testing.T) {
	for _, c := range []struct {
		axis     Axis
		from, to float64
		want     string
	}{
		{axis: Axis{}, from: 0, to: 1, want: "0% 20% 40% 60% 80% 100%"},
		{axis: Axis{}, from: 0.75, to: 1, want: "75% 80% 85% 90% 95% 100%"},
		{axis: Axis{Plain: true}, from: -5, to: 42, want: "0 10 20 30 40"},
		{axis: Axis{Log: true}, from: 0.01, to: 1, want: "1% 10% 100%"},
	} {
		var labels []string
		for _, tick := range c.axis.ticks(c.from, c.to) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("from %v to %v, the ticks are %s", c.from, c.to, got)
		}
	}
}

// textsOf draws a chart, checks that the SVG is well formed and has no NaN, and returns the texts in it.
func textsOf(t *testing.T, chart Chart) []string {
	t.Helper()
	svg := testenv.Must(chart.SVG())(t)
	if strings.Contains(string(svg), "NaN") {
		t.Errorf("%s has NaN in it", chart.Name)
	}
	var parsed struct {
		Texts []string `xml:"g>text"`
	}
	testenv.Check(t, xml.Unmarshal(svg, &parsed))
	return parsed.Texts
}

func TestLegendHasOnlyTheSeriesThatAreDrawn(t *testing.T) {
	texts := textsOf(t, Chart{
		Name: "series",
		X:    Axis{Log: true},
		Series: []Series{
			{Name: "a <b>", Style: LineWithDots, Points: []Point{{X: 0.1, Y: 1}, {X: eval.Undefined()}, {X: 1, Y: 2}}},
			{Name: "undefined", Style: Marks, Points: []Point{{X: 1, Y: eval.Undefined()}}},
			{Name: "off the scale", Style: Rings, Points: []Point{{X: 0, Y: 1}}},
		},
	})
	for name, want := range map[string]bool{"a <b>": true, "undefined": false, "off the scale": false} {
		if slices.Contains(texts, name) != want {
			t.Errorf("%q should be in the legend: %t; the texts are %q", name, want, texts)
		}
	}
}

func TestBarWithoutAValueKeepsItsLabel(t *testing.T) {
	texts := textsOf(t, Chart{Name: "bars", Bars: []Bar{
		{Label: "known", Estimate: eval.Estimate{Value: 0.5, Interval: eval.NewInterval(0.25, 0.75)}},
		{Label: "unknown", Estimate: eval.Estimate{Value: eval.Undefined(), Interval: eval.NoInterval()}},
	}})
	if !slices.Contains(texts, "known") || !slices.Contains(texts, "unknown") {
		t.Errorf("the texts are %q", texts)
	}
}

func TestSavingsCurves(t *testing.T) {
	settings := []eval.SettingMetrics{
		{Gate: "single", ObservedBuildFailures: 0.9, SavedDuration: 0.1},
		{Gate: "swept", ObservedBuildFailures: 1, SavedDuration: 0},
		{Gate: "swept", ObservedBuildFailures: 1, SavedDuration: 0},
		{Gate: "swept", ObservedBuildFailures: 0.8, SavedDuration: 0.5},
		{Gate: "swept", ObservedBuildFailures: 0.1, SavedDuration: 0.9},
		{Gate: "reckless", ObservedBuildFailures: 0.2, SavedDuration: 0.8},
	}
	// The y axis fits only the points that are safe enough to be shown.
	want := Chart{
		X: Axis{Min: 0.7, Max: 1},
		Y: Axis{Label: "Build time saved", Max: 0.525},
		Series: []Series{
			{Name: "swept", Style: LineWithDots, Points: []Point{{X: 1, Y: 0}, {X: 0.8, Y: 0.5}, {X: 0.1, Y: 0.9}}},
			{Name: "single", Style: Marks, Points: []Point{{X: 0.9, Y: 0.1}}},
		},
	}
	if diff := cmp.Diff(want, SavingsCurves(Chart{}, settings, MedianSeen)); diff != "" {
		t.Error(diff)
	}

	alone := SavingsCurves(Chart{}, settings[5:], MedianSeen)
	if alone.X.Min != 0 || len(alone.Series) != 1 {
		t.Errorf("where nothing is safe, the chart is %+v", alone)
	}
}
