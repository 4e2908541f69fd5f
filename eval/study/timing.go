package study

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

const (
	hybridTotal  = infer.Component(infer.HybridCISave)
	ownTotal     = infer.Component(infer.CISave)
	buildSkip    = infer.Component("hybridbuildskip")
	testSkip     = infer.Component(infer.HybridTestSkip)
	buildItself  = infer.Component("the build itself")
	milliseconds = 1000
)

func steps(techniques ...infer.Technique) (components []infer.Component) {
	for _, technique := range techniques {
		components = append(components, infer.Component(technique))
	}
	return append(components, infer.Extraction)
}

var hybridSteps = slices.Concat(steps(append(infer.Baselines[:], infer.Herzig15)...), []infer.Component{infer.HybridBuildSkipSelf, infer.HybridTestSkipSelf})

// totals says which steps add up to each hybrid.
var totals = map[infer.Component][]infer.Component{
	hybridTotal: hybridSteps,
	buildSkip:   append(steps(infer.Baselines[:]...), infer.HybridBuildSkipSelf),
	testSkip:    append(steps(infer.TestRuleTechniques[:]...), infer.HybridTestSkipSelf),
}

// spent sums up the seconds that something took in each build of a project.
type spent struct{ Median, Max, Mean float64 }

// projectTimes is empty if no change of the project could be judged.
type projectTimes map[infer.Component]spent

func (t projectTimes) of(component infer.Component) spent {
	if s, timed := t[component]; timed {
		return s
	}
	return spent{math.NaN(), math.NaN(), 0}
}

func timeProject(engine *infer.Engine, project *datasets.Project) projectTimes {
	durations := eval.Durations(project)
	seconds := map[infer.Component][]float64{buildItself: durations}
	infer.Walk(project, func(build int, request infer.Request, history *infer.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		took := map[infer.Component]float64{}
		engine.Stepwise(request, history, durations[max(0, build-1)], func(component infer.Component, step func()) {
			start := time.Now()
			step()
			took[component] = time.Since(start).Seconds()
		})
		for total, parts := range totals {
			took[total] = floats.Sum(each(parts, func(part infer.Component) float64 { return took[part] }))
		}
		for component, value := range took {
			seconds[component] = append(seconds[component], value)
		}
	})
	times := projectTimes{}
	for component, values := range seconds {
		times[component] = spent{float64(eval.Median(values)), slices.Max(values), float64(eval.Mean(values))}
	}
	return times
}

func (e evidence) milliseconds(component infer.Component, figure func(spent) float64) []float64 {
	return each(e.measured, func(m Measurements) float64 { return milliseconds * figure(m.Times.of(component)) })
}

func (e evidence) rq8() report.Section {
	usual := func(s spent) float64 { return s.Median }
	longest := func(s spent) float64 { return s.Max }
	components := slices.Concat([]infer.Component{ownTotal, hybridTotal, buildSkip, testSkip}, hybridSteps, []infer.Component{buildItself})
	var columns []projectColumn
	for _, component := range components {
		columns = append(columns, projectColumn{string(component), report.Significant, e.milliseconds(component, usual)})
	}
	typical := func(component infer.Component) eval.Figure { return eval.Median(e.milliseconds(component, usual)) }
	parts := e.rank(slices.DeleteFunc(slices.Clone(columns), func(c projectColumn) bool { return !slices.Contains(hybridSteps, infer.Component(c.name)) }))
	return report.Section{
		Title: "How long does deciding take?",
		Finding: fmt.Sprintf("In the median project, hybridcisave takes %s ms a build, and cisave %s ms, beside a build of %s s.",
			report.Significant.Of(typical(hybridTotal)), report.Significant.Of(typical(ownTotal)), report.Significant.Of(typical(buildItself)/milliseconds)),
		Notes: []string{
			"The paper finds 11.6 ms beside a build of 441.5 s, with Gligoric15 the slowest part.",
			"These are times in process, on mined changes, and so differ between machines and runs. Gligoric15's import graph is built in mining, which RQ9 allows for.",
		},
		Charts: []report.Chart{parts.chart("rq8", "HybridCISave's steps", "Milliseconds a build")},
		Tables: []report.Table{
			report.NewTable("rq8_times", "Medians over projects of each one's median and longest time. The first four rows are totals.", components, func(c infer.Component) []report.Cell {
				return []report.Cell{
					report.Text("Component", string(c)), report.Interval("Median ms", report.Significant, e.median(e.milliseconds(c, usual))), report.Interval("Longest ms", report.Significant, e.median(e.milliseconds(c, longest))),
				}
			}),
			e.byProject("rq8_projects", "", columns),
		},
	}
}
