package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/eval"
)

func (o overview) spread() Section {
	if o.single() {
		return o.overTime()
	}
	figures := o.figures()
	least := 0.9
	var points []Point
	var savings []float64
	for _, project := range figures.Projects {
		points = append(points, Point{project.ObservedBuildFailures, project.SavedDuration})
		if seen := float64(project.ObservedBuildFailures); seen < least {
			least = math.Floor(seen*20) / 20
		}
		if !math.IsNaN(float64(project.SavedDuration)) {
			savings = append(savings, float64(project.SavedDuration))
		}
	}
	slices.Sort(savings)
	ranked := Series{Style: Dots}
	for i, saved := range savings {
		ranked.Points = append(ranked.Points, Point{eval.Figure(i+1) / eval.Figure(len(savings)), eval.Figure(saved)})
	}
	section := Section{ID: "spread", Short: "Spread", Title: "The spread over projects", Charts: []Chart{{
		Name: "spread", Title: "Each project at " + figures.Setting, X: Axis{Label: "Failing builds seen", Min: least, Max: 1}, Y: Axis{Label: "Build time saved"},
		Series:  []Series{{"a project", Dots, points}, {"the medians", Marks, []Point{{figures.ObservedBuildFailures, figures.SavedDuration}}}},
		Caption: "Projects without a failing build are left out.",
	}, {
		Name: "spread-savings", Title: "Savings, from least to most", X: Axis{Label: "Projects", Max: 1}, Y: Axis{Label: "Build time saved"}, Series: []Series{ranked},
		Caption: "The share of projects that save no more than each.",
	}}}
	if len(savings) > 0 {
		section.Finding = fmt.Sprintf("Savings run from %s to %s. The tenth-percentile project sees %s of its failing builds.", Share(savings[0]), Share(savings[len(savings)-1]), figures.P10Observed.Percent())
	}
	return section
}

func (o overview) overTime() Section {
	const points = 200
	project := o.Projects[0]
	skipped := o.Results[0].Builds[o.featured].Skipped
	saved := Series{Name: "build time saved"}
	seen := Series{Name: "failing builds seen"}
	var seconds, savedSeconds, failed, ran eval.Figure
	for b, duration := range eval.Durations(project) {
		seconds += eval.Figure(duration)
		if skipped[b] {
			savedSeconds += eval.Figure(duration)
		}
		if project.Builds[b].Failed {
			failed++
			if !skipped[b] {
				ran++
			}
		}
		if (len(skipped)-1-b)%(len(skipped)/points+1) == 0 {
			saved.Points = append(saved.Points, Point{eval.Figure(b + 1), savedSeconds / seconds})
			seen.Points = append(seen.Points, Point{eval.Figure(b + 1), ran / failed})
		}
	}
	return Section{ID: "spread", Short: "Over time", Title: "Over time", Charts: []Chart{{
		Name: "over-time", Title: "Running totals at " + o.figures().Setting, X: Axis{Label: "Builds", Plain: true, Max: float64(len(skipped))}, Y: Axis{Label: "Share so far", Max: 1},
		Series: []Series{saved, seen}, Caption: "Each share is of all builds until then, so it settles as they add up.",
	}}}
}

func (o overview) projects() Section {
	return Section{ID: "projects", Short: "Projects", Title: "Projects", Tables: []Table{NewTable("projects", "At "+o.figures().Setting+".", o.figures().Projects, func(p eval.ProjectFigures) []Cell {
		return []Cell{
			Text("Project", p.Project), Number("Saved", Share, p.SavedDuration), Number("Failures seen", Share, p.ObservedBuildFailures), Number("Builds", Count, p.Builds),
			Number("Skipped", Count, p.Skipped), Number("Failed", Count, p.Failed), Number("Missed", Count, p.Missed), Number("Never found", Count, p.NeverFound),
		}
	})}}
}

func (o overview) missed() Section {
	type miss struct{ project, build, date, line, commit, found, tests string }
	var misses []miss
	for p, figures := range o.figures().Projects {
		for _, m := range figures.Misses {
			build := o.Projects[p].Builds[m.Build]
			row := miss{project: figures.Project, build: fmt.Sprint(build.ID), line: build.Line(), commit: fmt.Sprintf("%.10s", build.Commit), found: "never"}
			if !build.StartedAt.IsZero() {
				row.date = build.StartedAt.UTC().Format(time.DateOnly)
			}
			if m.BuildsLate > 0 {
				row.found = fmt.Sprint(m.BuildsLate, " later")
			}
			if more := len(build.FailedTests) - 1; more == 0 {
				row.tests = build.FailedTests[0]
			} else if more > 0 {
				row.tests = fmt.Sprintf("%s and %d more", build.FailedTests[0], more)
			}
			misses = append(misses, row)
		}
	}
	section := Section{ID: "missed", Short: "Missed failures", Title: "Missed failures", Finding: "No failing build was skipped."}
	if f := o.figures(); len(misses) > 0 {
		section.Finding = fmt.Sprintf("Of %s skipped builds that would have failed, %s were found by a later build on their line. The other %s were fixed, or their line ended, first.",
			Count(float64(len(misses))), Count(float64(f.FoundLate)), Count(float64(f.NeverFound)))
	}
	section.Tables = []Table{NewTable("missed", "At "+o.figures().Setting+".", misses, func(m miss) []Cell {
		return []Cell{Text("Project", m.project), Text("Build", m.build), Text("Date", m.date), Text("Line", m.line), Text("Commit", m.commit), Text("Found", m.found), Text("Failed tests", m.tests)}
	})}
	return section
}
