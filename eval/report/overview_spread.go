package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/eval"
)

// spreadSection shows how the featured setting's results vary: between projects or, if there is only one, over time.
func (o overview) spreadSection() Section {
	if o.hasOneProject() {
		return Section{ID: "spread", ShortTitle: "Over time", Title: "Over time", Charts: []Chart{o.overTimeChart()}}
	}

	featured := o.featured()
	var savings []eval.Number
	for _, project := range featured.Projects {
		if project.SavedDuration.Defined() {
			savings = append(savings, project.SavedDuration)
		}
	}
	slices.Sort(savings)

	section := Section{
		ID:         "spread",
		ShortTitle: "Spread",
		Title:      "The spread over projects",
		Charts:     []Chart{eachProjectChart(featured), rankedSavingsChart(savings)},
	}
	if len(savings) > 0 {
		const format = "Savings run from %s to %s. The tenth-percentile project sees %s of its failing builds."
		least := savings[0]
		most := savings[len(savings)-1]
		section.Finding = fmt.Sprintf(format, least.Percent(), most.Percent(), featured.P10Observed.Percent())
	}
	return section
}

func eachProjectChart(setting eval.SettingMetrics) Chart {
	// The axis starts at 90%, or at the multiple of 5% that is below the least safe project.
	const stepsInWhole = 20
	axisStart := 0.9
	var projects []Point
	for _, project := range setting.Projects {
		projects = append(projects, Point{X: project.ObservedBuildFailures, Y: project.SavedDuration})
		seen := float64(project.ObservedBuildFailures)
		if seen < axisStart {
			axisStart = math.Floor(seen*stepsInWhole) / stepsInWhole
		}
	}

	medians := Point{X: setting.ObservedBuildFailures, Y: setting.SavedDuration}
	return Chart{
		Name:    "spread",
		Title:   "Each project at " + setting.Setting,
		Caption: "Projects without a failing build are left out.",
		X:       Axis{Label: "Failing builds seen", Min: axisStart, Max: 1},
		Y:       Axis{Label: "Build time saved"},
		Series: []Series{
			{Name: "a project", Style: Dots, Points: projects},
			{Name: "the medians", Style: Marks, Points: []Point{medians}},
		},
	}
}

// rankedSavingsChart takes the projects' savings in rising order.
func rankedSavingsChart(savings []eval.Number) Chart {
	ranked := Series{Style: Dots}
	for i, saved := range savings {
		shareOfProjects := eval.Number(i+1) / eval.Number(len(savings))
		ranked.Points = append(ranked.Points, Point{X: shareOfProjects, Y: saved})
	}
	return Chart{
		Name:    "spread-savings",
		Title:   "Savings, from least to most",
		Caption: "The share of projects that save no more than each.",
		X:       Axis{Label: "Projects", Max: 1},
		Y:       Axis{Label: "Build time saved"},
		Series:  []Series{ranked},
	}
}

// overTimeChart is about the only project.
func (o overview) overTimeChart() Chart {
	const maxPoints = 200
	project := o.Projects[0]
	costs := o.CostsOf(0, o.featuredIndex)
	buildsPerPoint := len(costs)/maxPoints + 1

	saved := Series{Name: "build time saved"}
	seen := Series{Name: "failing builds seen"}
	var savedTime, seenFailures eval.Ratio
	for b, cost := range costs {
		if cost.Uncounted {
			continue
		}
		savedTime.Part += cost.Saved()
		savedTime.Whole += cost.Seconds
		if project.Builds[b].Failed {
			seenFailures.Add(1, !cost.Skipped)
		}
		// Points are spaced from the end, so that the last build always has one.
		buildsLeft := len(costs) - 1 - b
		if buildsLeft%buildsPerPoint == 0 {
			saved.Points = append(saved.Points, Point{X: eval.Number(b + 1), Y: savedTime.Share()})
			seen.Points = append(seen.Points, Point{X: eval.Number(b + 1), Y: seenFailures.Share()})
		}
	}
	return Chart{
		Name:    "over-time",
		Title:   "Running totals at " + o.featured().Setting,
		Caption: "Each share is of all builds until then, so it settles as they add up.",
		X:       Axis{Label: "Builds", Plain: true, Max: float64(len(costs))},
		Y:       Axis{Label: "Share so far", Max: 1}.reaching(savedTime.Share()),
		Series:  []Series{saved, seen},
	}
}
