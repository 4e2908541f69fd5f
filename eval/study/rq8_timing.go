package study

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// These are reported like the steps of HybridCISave, but are whole decisions, or the build that is decided.
const (
	cisaveTotal          = hybrid.Step(infer.GateCISave)
	hybridCISaveTotal    = hybrid.Step(infer.GateHybridCISave)
	hybridBuildSkipTotal = hybrid.Step("hybridbuildskip")
	hybridTestSkipTotal  = hybrid.Step(infer.StrategyHybridTestSkip)
	buildItself          = hybrid.Step("the build itself")
)

// hybridCISaveSteps lists every step that is timed.
var hybridCISaveSteps = append(voteSteps(),
	hybrid.Herzig15Step, hybrid.Extraction, hybrid.CombineVotes, hybrid.CombineRules)

// stepsOfTotals says which steps add up to each of the hybrids.
var stepsOfTotals = map[hybrid.Step][]hybrid.Step{
	hybridCISaveTotal:    hybridCISaveSteps,
	hybridBuildSkipTotal: append(voteSteps(), hybrid.Extraction, hybrid.CombineVotes),
	hybridTestSkipTotal: {
		hybrid.Gligoric15.Step(), hybrid.Machalica19.Step(), hybrid.Herzig15Step,
		hybrid.Extraction, hybrid.CombineRules,
	},
}

func voteSteps() []hybrid.Step {
	var steps []hybrid.Step
	for voter := range hybrid.Voter(hybrid.VoterCount) {
		steps = append(steps, voter.Step())
	}
	return steps
}

// StepTimes holds what each step of a decision took in one project.
// If no change of the project could be judged, it holds only the time of the builds themselves.
type StepTimes map[hybrid.Step]Timing

// Timing sums up the seconds that something took in each build.
type Timing struct{ Median, Max, Mean float64 }

// of gives a step that was never timed no median or maximum. Its mean is zero, since it cost nothing.
func (t StepTimes) of(step hybrid.Step) Timing {
	if timing, ok := t[step]; ok {
		return timing
	}
	return Timing{Median: math.NaN(), Max: math.NaN(), Mean: 0}
}

// measureTimes fills in the measurements' Times. It waits until no other fold is at work.
func (f *fold) measureTimes() error {
	f.processors.Lock()
	defer f.processors.Unlock()

	note := func(measured *Measurements, times StepTimes) { measured.Times = times }
	return measureWithEngine(f, "times", train.Whole, timeProject, note)
}

func timeProject(engine *infer.Engine, project *datasets.Project) StepTimes {
	durations := eval.Durations(project)
	byBuild := map[hybrid.Step][]float64{buildItself: durations}
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		lastBuildSeconds := durations[max(0, build-1)]
		for step, seconds := range timeDecision(engine, request, history, lastBuildSeconds) {
			byBuild[step] = append(byBuild[step], seconds)
		}
	})

	times := StepTimes{}
	for step, seconds := range byBuild {
		times[step] = Timing{
			Median: float64(eval.Median(seconds)),
			Max:    slices.Max(seconds),
			Mean:   float64(eval.Mean(seconds)),
		}
	}
	return times
}

// timeDecision returns the seconds that each step of one decision takes, and their totals.
func timeDecision(
	engine *infer.Engine, request infer.Request, history *features.History, lastBuildSeconds float64,
) map[hybrid.Step]float64 {
	seconds := map[hybrid.Step]float64{}
	engine.Stepwise(request, history, lastBuildSeconds, func(step hybrid.Step, work func()) {
		start := time.Now()
		work()
		seconds[step] = time.Since(start).Seconds()
	})
	for total, steps := range stepsOfTotals {
		for _, step := range steps {
			seconds[total] += seconds[step]
		}
	}
	return seconds
}

const millisecondsInSecond = 1000

// medianMilliseconds returns the time of a step in each project's median build.
func (a *analysis) medianMilliseconds(step hybrid.Step) []float64 {
	return eval.Values(a.measured, func(measured Measurements) float64 {
		return millisecondsInSecond * measured.Times.of(step).Median
	})
}

// longestMilliseconds returns the longest that a step took in each project.
func (a *analysis) longestMilliseconds(step hybrid.Step) []float64 {
	return eval.Values(a.measured, func(measured Measurements) float64 {
		return millisecondsInSecond * measured.Times.of(step).Max
	})
}

// rq8 reports how long a decision takes, step by step.
func (a *analysis) rq8() report.Section {
	totals := []hybrid.Step{cisaveTotal, hybridCISaveTotal, hybridBuildSkipTotal, hybridTestSkipTotal}
	reported := slices.Concat(totals, hybridCISaveSteps, []hybrid.Step{buildItself})
	rankedSteps := a.rank(a.timeColumns(hybridCISaveSteps))

	const caption = "Medians over projects of each one's median and longest time. The first four rows are totals."
	return report.Section{
		Title:   "How long does deciding take?",
		Finding: a.timesFinding(),
		Notes: []string{
			"The paper finds 11.6 ms beside a build of 441.5 s, with Gligoric15 the slowest part.",
			"These are times in process, on mined changes, and so differ between machines and runs. " +
				"Gligoric15's import graph is built in mining, which RQ9 allows for.",
		},
		Charts: []report.Chart{rankedSteps.chart("rq8", "HybridCISave's steps", "Milliseconds a build")},
		Tables: []report.Table{
			report.NewTable("rq8_times", caption, reported, a.timeCells),
			a.projectTable("rq8_projects", fileOnly, a.timeColumns(reported)),
		},
	}
}

func (a *analysis) timesFinding() string {
	ofHybridCISave := eval.Median(a.medianMilliseconds(hybridCISaveTotal))
	ofCISave := eval.Median(a.medianMilliseconds(cisaveTotal))
	buildSeconds := eval.Median(a.medianMilliseconds(buildItself)) / millisecondsInSecond
	return fmt.Sprintf(
		"In the median project, hybridcisave takes %s ms a build, and cisave %s ms, beside a build of %s s.",
		report.Display(report.Significant, ofHybridCISave),
		report.Display(report.Significant, ofCISave),
		report.Display(report.Significant, buildSeconds),
	)
}

func (a *analysis) timeColumns(steps []hybrid.Step) []projectColumn {
	columns := make([]projectColumn, len(steps))
	for i, step := range steps {
		columns[i] = projectColumn{name: string(step), format: report.Significant, values: a.medianMilliseconds(step)}
	}
	return columns
}

func (a *analysis) timeCells(step hybrid.Step) []report.Cell {
	return []report.Cell{
		report.Text("Component", string(step)),
		report.Interval("Median ms", report.Significant, a.median(a.medianMilliseconds(step))),
		report.Interval("Longest ms", report.Significant, a.median(a.longestMilliseconds(step))),
	}
}
