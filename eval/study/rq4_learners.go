package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// rq4 compares HybridCISave's random forest with other learners: by F1 as the paper does, and at matched safety.
func (a *analysis) rq4() report.Section {
	names := []infer.Gate{infer.GateHybridCISave}
	var comparisons []comparison
	for _, l := range learners {
		names = append(names, l.name)
		comparisons = append(comparisons, a.compareVariants(infer.GateHybridCISave, l.name)...)
	}
	settings := a.settingsOf(names...)

	rows := a.learnerRows(names)
	var scores []string
	for _, row := range rows {
		scores = append(scores, row.name+" "+row.f1.Value.Decimal())
	}
	savingsChart := report.Chart{
		Name:    "rq4-savings",
		Title:   "The learners at matched safety",
		Caption: "This does not depend on where a learner's outputs happen to lie.",
		X:       report.Axis{Label: "Failing builds seen"},
	}

	const finding = "Mean F1 is %s. At matched safety, the forest %s."
	const learnersCaption = "Means over the thresholds from 0 to 0.1. The best F1 is at any threshold."
	return report.Section{
		Title:   "Is a random forest the best way to weigh the votes?",
		Finding: fmt.Sprintf(finding, strings.Join(scores, ", "), recordOf(comparisons)),
		Notes: []string{
			"The paper finds a mean F1 of 0.1918 for the forest, 0.1915 for AdaBoost, 0.1794 for the perceptron, " +
				"0.1788 for logistic regression and 0.1370 for the vote.",
			"AdaBoost's outputs are never below 0.119, here as in scikit-learn, " +
				"so at the paper's thresholds it runs every build.",
		},
		Charts: []report.Chart{a.f1Chart(names), report.SavingsCurves(savingsChart, settings, report.MedianSeen)},
		Tables: []report.Table{
			report.NewTable("rq4_learners", learnersCaption, rows, learnerRow.cells),
			comparisonTable("rq4_matched", "The forest against each, at matched safety.", comparisons),
			report.NewTable("rq4_curves", fileOnly, settings, learnerSettingCells),
		},
	}
}

// In these three scores, to run a build is to predict that it fails. Each is NaN for a project without a failure.

func precision(project eval.ProjectMetrics) float64 {
	if project.Failed == 0 {
		return math.NaN()
	}
	seen := project.Failed - project.Missed
	ran := project.Builds - project.Skipped
	return float64(seen) / float64(ran)
}

func recall(project eval.ProjectMetrics) float64 { return float64(project.ObservedBuildFailures) }

func f1(project eval.ProjectMetrics) float64 {
	if project.Failed == 0 {
		return math.NaN()
	}
	seen := project.Failed - project.Missed
	ran := project.Builds - project.Skipped
	return 2 * float64(seen) / float64(ran+project.Failed)
}

// medianScore returns a score of the median project.
func medianScore(setting eval.SettingMetrics, score func(eval.ProjectMetrics) float64) eval.Number {
	return eval.Median(eval.Values(setting.Projects, score))
}

// meanOverThresholds sums up a learner as the paper does. It averages the median project's score over the paper's
// thresholds, and likewise each project's own score.
func (a *analysis) meanOverThresholds(name infer.Gate, score func(eval.ProjectMetrics) float64) summary {
	settings := a.settingsOf(name)
	if len(settings) > 1 {
		isBeyondPaper := func(setting eval.SettingMetrics) bool { return setting.Threshold > papersHighestThreshold }
		settings = slices.DeleteFunc(settings, isBeyondPaper)
	}

	mean := summary{statistic: inEveryDraw(0), byProject: make([]float64, len(a.measured))}
	weight := 1 / float64(len(settings))
	for _, setting := range settings {
		scores := eval.Values(setting.Projects, score)
		floats.AddScaled(mean.statistic, weight, a.bootstrap.Median(scores))
		floats.AddScaled(mean.byProject, weight, scores)
	}
	return mean
}

type learnerRow struct {
	name                  string
	precision, recall, f1 eval.Estimate
	bestF1                eval.Number
	// forestAhead is the amount by which the forest's F1 is higher.
	forestAhead difference
}

func (a *analysis) learnerRows(names []infer.Gate) []learnerRow {
	forestF1 := a.meanOverThresholds(infer.GateHybridCISave, f1)
	var rows []learnerRow
	for _, name := range names {
		learnerF1 := a.meanOverThresholds(name, f1)
		row := learnerRow{
			name:        string(name),
			precision:   estimateOf(a.meanOverThresholds(name, precision).statistic),
			recall:      estimateOf(a.meanOverThresholds(name, recall).statistic),
			f1:          estimateOf(learnerF1.statistic),
			forestAhead: forestF1.minus(learnerF1),
		}
		for _, setting := range a.settingsOf(name) {
			row.bestF1 = max(row.bestF1, medianScore(setting, f1))
		}
		if name == infer.GateHybridCISave {
			row.name = "random_forest"
			row.forestAhead = noDifference
		}
		rows = append(rows, row)
	}
	applyHolm(rows, func(row *learnerRow) *difference { return &row.forestAhead })
	return rows
}

func (r learnerRow) cells() []report.Cell {
	cells := []report.Cell{
		report.Text("Learner", r.name),
		report.Interval("Precision", report.Decimal, r.precision),
		report.Interval("Recall", report.Decimal, r.recall),
		report.Interval("F1", report.Decimal, r.f1),
		report.Number("Best F1", report.Decimal, r.bestF1),
	}
	return append(cells, r.forestAhead.cells("Forest is higher by", report.Decimal)...)
}

func learnerSettingCells(setting eval.SettingMetrics) []report.Cell {
	return []report.Cell{
		report.Text("Learner", string(setting.Gate)),
		report.Number("Threshold", report.Decimal, setting.Threshold),
		report.Number("Precision", report.Decimal, medianScore(setting, precision)),
		report.Number("Recall", report.Decimal, setting.ObservedBuildFailures),
		report.Number("F1", report.Decimal, medianScore(setting, f1)),
		report.Number("Saved", report.Share, setting.SavedDuration),
	}
}

func (a *analysis) f1Chart(names []infer.Gate) report.Chart {
	chart := report.Chart{
		Name:    "rq4-f1",
		Title:   "F1 by threshold",
		Caption: "hybridcisave is the random forest. The paper looks only at thresholds up to 0.1.",
		X:       report.Axis{Label: "Threshold", Plain: true, Max: highestLearnerThreshold},
		Y:       report.Axis{Label: "F1 of the median project", Plain: true},
	}
	for _, name := range names {
		series := report.Series{Name: string(name)}
		for _, setting := range a.settingsOf(name) {
			series.Points = append(series.Points, report.Point{X: setting.Threshold, Y: medianScore(setting, f1)})
		}
		if len(series.Points) == 1 {
			series.Style = report.Marks
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
