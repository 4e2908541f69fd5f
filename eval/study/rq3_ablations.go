package study

import (
	"fmt"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// rq3 compares each gate with its own ablations.
func (a *analysis) rq3() report.Section {
	var comparisons []comparison
	var findings []string
	var gates []infer.Gate
	ablationsOf := map[infer.Gate][]infer.Gate{}
	for _, v := range a.variants() {
		if !v.isAblated() || a.isLeftToRQ2(v) {
			continue
		}
		if len(ablationsOf[v.gate]) == 0 {
			gates = append(gates, v.gate)
		}
		ablationsOf[v.gate] = append(ablationsOf[v.gate], v.name())

		ofVariant := a.compareVariants(v.gate, v.name())
		comparisons = append(comparisons, ofVariant...)
		counts := recordOf(ofVariant).counts()
		findings = append(findings, fmt.Sprintf("Beside itself without %s, %s %s.", v.ablation.Name, v.gate, counts))
	}

	var allSettings []eval.SettingMetrics
	var charts []report.Chart
	for _, gate := range gates {
		settings := append(a.settingsOf(gate), a.settingsOf(ablationsOf[gate]...)...)
		allSettings = append(allSettings, settings...)
		charts = append(charts, ablationChart(gate, settings))
	}

	return report.Section{
		Title:   "What do the test-selection votes, and other features, add?",
		Finding: strings.Join(findings, " "),
		Notes: []string{
			"The paper finds that with the votes of Gligoric15 and Machalica19, HybridBuildSkip saves more and sees " +
				"more at every threshold. Each model here is fitted again without the features.",
		},
		Charts: charts,
		Tables: []report.Table{
			comparisonTable("rq3_ablations", "The whole technique against each ablation.", comparisons),
			curveTable("rq3_curves", allSettings),
			comparedProjectsTable("rq3_projects", comparisons),
		},
	}
}

// isLeftToRQ2 reports whether an ablated variant lacks only a rule for tests, which changes no whole build, and RQ2
// is there to show it.
func (a *analysis) isLeftToRQ2(v variant) bool {
	return a.asks(2) && v.gate == infer.GateHybridCISave && !v.ablation.changesStack()
}

func ablationChart(gate infer.Gate, settings []eval.SettingMetrics) report.Chart {
	chart := report.Chart{
		Name:    "rq3-" + string(gate),
		Title:   "Ablations of " + string(gate),
		Caption: "A curve that falls below the whole technique's lost something that mattered.",
		X:       report.Axis{Label: "Failing builds seen"},
	}
	return report.SavingsCurves(chart, settings, report.MedianSeen)
}
