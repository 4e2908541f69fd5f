package study

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// rq1 compares HybridCISave, and cisave, with every other way to skip builds.
func (a *analysis) rq1() report.Section {
	var ofHybrid []comparison
	ofCISave := a.compareVariants(infer.GateCISave, infer.GateHybridCISave)
	for _, other := range comparedGates() {
		ofHybrid = append(ofHybrid, a.compareVariants(infer.GateHybridCISave, other)...)
		ofCISave = append(ofCISave, a.compareVariants(infer.GateCISave, other)...)
	}
	gates := append([]infer.Gate{infer.GateCISave, infer.GateHybridCISave}, comparedGates()...)

	const levelsCaption = "Build time saved, by the least share of failing builds that the median project sees."
	return report.Section{
		Title:   "How does HybridCISave compare with other ways to skip builds?",
		Finding: fmt.Sprintf("At matched safety, hybridcisave %s. cisave %s.", recordOf(ofHybrid), recordOf(ofCISave)),
		Notes: []string{
			"The paper finds that HybridCISave saves more than every other technique at like safety: " +
				"14% with all failures seen, 16% at 96%, and 34.3% at 81%.",
			"Each side takes its setting that saves most while the median project sees at least the level; " +
				"a technique with one setting sets the level. Only whole builds count. The curves are drawn above.",
		},
		Tables: []report.Table{
			report.NewTable("rq1_levels", levelsCaption, gates, a.savedAtEachLevel),
			comparisonTable("rq1_hybridcisave", "hybridcisave against each.", ofHybrid),
			comparisonTable("rq1_cisave", "cisave against each.", ofCISave),
			curveTable("rq1_curves", a.settingsOf(gates...)),
			comparedProjectsTable("rq1_projects", slices.Concat(ofHybrid, ofCISave)),
		},
	}
}

func (a *analysis) savedAtEachLevel(gate infer.Gate) []report.Cell {
	cells := []report.Cell{report.Text("Technique", string(gate))}
	for _, level := range safetyLevels {
		heading := fmt.Sprintf("Saved at %.0f%%", 100*level)
		matched := a.curveOf(gate).matchLevel(level)
		cells = append(cells, report.Interval(heading, report.Share, estimateOf(matched.saved)))
	}
	return cells
}
