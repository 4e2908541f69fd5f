package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
)

// scoredBuild is a risk beside what really happened, whether or not the build ran.
type scoredBuild struct {
	risk   float32
	failed bool
}

// scored returns a watched setting's builds in groups of equal risk, lowest first. Those in doubt are left out.
func (o overview) scored(setting int) (groups []riskGroup, all riskGroup) {
	var builds []scoredBuild
	for p, project := range o.Projects {
		for b, risk := range o.Results[p].Builds[setting].Risks {
			if !math.IsNaN(float64(risk)) {
				builds = append(builds, scoredBuild{risk, project.Builds[b].Failed})
			}
		}
	}
	slices.SortFunc(builds, func(a, b scoredBuild) int { return cmp.Compare(a.risk, b.risk) })
	for i, build := range builds {
		if i == 0 || build.risk != builds[i-1].risk {
			groups = append(groups, riskGroup{})
		}
		one := riskGroup{builds: 1, expected: eval.Figure(build.risk)}
		if build.failed {
			one.failed = 1
		}
		groups[len(groups)-1] = groups[len(groups)-1].plus(one)
		all = all.plus(one)
	}
	return groups, all
}

type riskGroup struct{ builds, expected, failed eval.Figure }

func (g riskGroup) plus(other riskGroup) riskGroup {
	return riskGroup{g.builds + other.builds, g.expected + other.expected, g.failed + other.failed}
}

// merged joins neighbours until each has a share of all builds, or the rest.
func merged(groups []riskGroup, builds eval.Figure) (bands []riskGroup) {
	for _, group := range groups {
		if last := len(bands) - 1; last >= 0 && bands[last].builds < builds {
			bands[last] = bands[last].plus(group)
		} else {
			bands = append(bands, group)
		}
	}
	return bands
}

func (o overview) calibration() Section {
	risks := Chart{
		Name: "calibration", Title: "Do the risks come true?", Diagonal: true, X: Axis{Label: "Estimated risk", Log: true, Min: 0.002, Max: 1}, Y: Axis{Label: "Builds that failed", Log: true, Min: 0.002, Max: 1},
		Caption: "Builds of like risk, skipped ones too. Above the diagonal, they failed more often than estimated. A group without a failure is drawn at the bottom.",
	}
	for _, s := range o.watched() {
		groups, all := o.scored(s)
		series := Series{Name: string(o.Settings[s].Gate), Style: Steps}
		for _, band := range merged(groups, max(all.builds/20, min(200, all.builds/4))) {
			series.Points = append(series.Points, Point{max(band.expected/band.builds, 0.002), max(band.failed/band.builds, 0.002)})
		}
		if len(groups) > 0 {
			risks.Series = append(risks.Series, series)
		}
	}
	section := Section{ID: "calibration", Short: "Calibration", Title: "Calibration"}
	if len(risks.Series) > 0 {
		section.Charts = []Chart{risks}
	}
	middle := Series{Name: "the median project", Style: Steps}
	low := Series{Name: "the tenth percentile", Style: Steps}
	for _, s := range o.metrics.Settings {
		if s.Gate == infer.GateCISave && s.AimedRecall >= leastSeen {
			middle.Points = append(middle.Points, Point{s.AimedRecall, s.ObservedBuildFailures})
			low.Points = append(low.Points, Point{s.AimedRecall, s.P10Observed})
		}
	}
	recalls := Chart{
		Name: "recall", Title: "Is the recall kept?", Diagonal: true, X: Axis{Label: "Recall asked of cisave", Min: leastSeen, Max: 1}, Y: Axis{Label: "Failing builds seen", Min: 0.6, Max: 1},
		Series: []Series{middle, low}, Caption: "On or above the diagonal, it is. The recall is calibrated, not guaranteed.",
	}
	if o.single() {
		recalls.Series = []Series{{Style: Steps, Points: middle.Points}}
	}
	if len(middle.Points) > 1 && len(section.Charts) > 0 {
		section.Charts = append(section.Charts, recalls)
	}
	return section
}

func (o overview) gains() Section {
	chart := Chart{
		Name: "gains", Title: "Failures among the riskiest builds", Diagonal: true, X: Axis{Label: "Builds, riskiest first", Max: 1}, Y: Axis{Label: "Failing builds", Max: 1},
		Caption: "All builds that could be scored, together. The diagonal is chance.",
	}
	var hindsight []Point
	for _, s := range o.watched() {
		groups, all := o.scored(s)
		slices.Reverse(groups)
		series := Series{Name: string(o.Settings[s].Gate), Points: []Point{{}}}
		sum := riskGroup{}
		for _, band := range merged(groups, all.builds/200) {
			sum = sum.plus(band)
			series.Points = append(series.Points, Point{sum.builds / all.builds, sum.failed / all.failed})
		}
		chart.Series = append(chart.Series, series)
		hindsight = []Point{{}, {all.failed / all.builds, 1}, {1, 1}}
	}
	chart.Series = append(chart.Series, Series{"hindsight", Dashes, hindsight})
	return Section{ID: "gains", Short: "Gains", Title: "Gains", Charts: []Chart{chart}}
}

// watched returns the indices of the settings whose risks were kept.
func (o overview) watched() (settings []int) {
	for s, setting := range o.Settings {
		if slices.Contains(o.Watched, setting) {
			settings = append(settings, s)
		}
	}
	return settings
}
