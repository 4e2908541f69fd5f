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
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
)

const (
	hybridTotal  = hybrid.Step(infer.GateHybridCISave)
	ownTotal     = hybrid.Step(infer.GateCISave)
	buildSkip    = hybrid.Step("hybridbuildskip")
	testSkip     = hybrid.Step(infer.StrategyHybridTestSkip)
	buildItself  = hybrid.Step("the build itself")
	milliseconds = 1000
)

func steps[Name ~string](techniques ...Name) (components []hybrid.Step) {
	for _, technique := range techniques {
		components = append(components, hybrid.Step(technique))
	}
	return append(components, hybrid.Extraction)
}

var hybridSteps = slices.Concat(steps(append(infer.Baselines[:], infer.Gate(hybrid.Herzig15Step))...), []hybrid.Step{hybrid.CombineVotes, hybrid.CombineRules})

// totals says which steps add up to each hybrid.
var totals = map[hybrid.Step][]hybrid.Step{
	hybridTotal: hybridSteps,
	buildSkip:   append(steps(infer.Baselines[:]...), hybrid.CombineVotes),
	testSkip:    append(steps(hybrid.TestRuleNames[:]...), hybrid.CombineRules),
}

// spent sums up the seconds that something took in each build of a project.
type spent struct{ Median, Max, Mean float64 }

// projectTimes is empty if no change of the project could be judged.
type projectTimes map[hybrid.Step]spent

func (t projectTimes) of(component hybrid.Step) spent {
	if s, timed := t[component]; timed {
		return s
	}
	return spent{math.NaN(), math.NaN(), 0}
}

func timeProject(engine *infer.Engine, project *datasets.Project) projectTimes {
	durations := eval.Durations(project)
	seconds := map[hybrid.Step][]float64{buildItself: durations}
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		took := map[hybrid.Step]float64{}
		engine.Stepwise(request, history, durations[max(0, build-1)], func(component hybrid.Step, step func()) {
			start := time.Now()
			step()
			took[component] = time.Since(start).Seconds()
		})
		for total, parts := range totals {
			took[total] = floats.Sum(each(parts, func(part hybrid.Step) float64 { return took[part] }))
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

func (e evidence) milliseconds(component hybrid.Step, figure func(spent) float64) []float64 {
	return each(e.measured, func(m Measurements) float64 { return milliseconds * figure(m.Times.of(component)) })
}

func (e evidence) rq8() report.Section {
	usual := func(s spent) float64 { return s.Median }
	longest := func(s spent) float64 { return s.Max }
	components := slices.Concat([]hybrid.Step{ownTotal, hybridTotal, buildSkip, testSkip}, hybridSteps, []hybrid.Step{buildItself})
	var columns []projectColumn
	for _, component := range components {
		columns = append(columns, projectColumn{string(component), report.Significant, e.milliseconds(component, usual)})
	}
	typical := func(component hybrid.Step) eval.Figure { return eval.Median(e.milliseconds(component, usual)) }
	parts := e.rank(slices.DeleteFunc(slices.Clone(columns), func(c projectColumn) bool { return !slices.Contains(hybridSteps, hybrid.Step(c.name)) }))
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
			report.NewTable("rq8_times", "Medians over projects of each one's median and longest time. The first four rows are totals.", components, func(c hybrid.Step) []report.Cell {
				return []report.Cell{
					report.Text("Component", string(c)), report.Interval("Median ms", report.Significant, e.median(e.milliseconds(c, usual))), report.Interval("Longest ms", report.Significant, e.median(e.milliseconds(c, longest))),
				}
			}),
			e.byProject("rq8_projects", "", columns),
		},
	}
}
