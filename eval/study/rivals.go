package study

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
)

func (e evidence) rq1() report.Section {
	others := slices.Concat(singleRivals, rivals.Names())
	var hybrid []comparison
	own := e.compareArms(infer.GateCISave, infer.GateHybridCISave)
	for _, other := range others {
		hybrid = append(hybrid, e.compareArms(infer.GateHybridCISave, other)...)
		own = append(own, e.compareArms(infer.GateCISave, other)...)
	}
	all := append([]infer.Gate{infer.GateCISave, infer.GateHybridCISave}, others...)
	return report.Section{
		Title:   "How does HybridCISave compare with other ways to skip builds?",
		Finding: fmt.Sprintf("At matched safety, hybridcisave %s. cisave %s.", tally(hybrid), tally(own)),
		Notes: []string{
			"The paper finds that HybridCISave saves more than every other technique at like safety: 14% with all failures seen, 16% at 96%, and 34.3% at 81%.",
			"Each side takes its setting that saves most while the median project sees at least the level; a technique with one setting sets the level. Only whole builds count. The curves are drawn above.",
		},
		Tables: []report.Table{
			report.NewTable("rq1_levels", "Build time saved, by the least share of failing builds that the median project sees.", all, func(name infer.Gate) []report.Cell {
				cells := []report.Cell{report.Text("Technique", string(name))}
				for _, level := range levels {
					cells = append(cells, report.Interval(fmt.Sprintf("Saved at %.0f%%", 100*level), report.Share, estimate(e.curve(name).at(fixed(level)).saved)))
				}
				return cells
			}),
			comparisonTable("rq1_hybridcisave", "hybridcisave against each.", hybrid), comparisonTable("rq1_cisave", "cisave against each.", own),
			curveTable("rq1_curves", e.settingsOf(all...)), projectTable("rq1_projects", slices.Concat(hybrid, own)),
		},
	}
}
