package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/train"
	"github.com/cisave/cisave/train/classic"
)

// learner stands in for HybridCISave's forest. Without fit, it is the majority vote.
type learner struct {
	name infer.Gate
	fit  classic.Learner
}

var learners = []learner{{"adaboost", classic.AdaBoost}, {"perceptron", classic.Perceptron}, {"logistic", classic.Logistic}, {name: "majority_vote"}}

const papersHighestThreshold = 0.1

// thresholds are the paper's, and then fine enough for AdaBoost, whose outputs all lie above those.
func (l learner) thresholds() (thresholds []float64) {
	if l.fit == nil {
		return []float64{0.5} // A tie runs.
	}
	for thousandths := 0; thousandths <= 600; thousandths++ {
		if thousandths <= 100 || thousandths%5 == 0 {
			thresholds = append(thresholds, float64(thousandths)/1000)
		}
	}
	return thresholds
}

func (l learner) rival(counts train.VoteCounts, seed uint64) infer.Rival {
	var table classic.Table
	for pattern, count := range counts {
		votes := hybrid.VotesOf(pattern)
		table.Add(votes[:], false, count.Passed)
		table.Add(votes[:], true, count.Failed)
	}
	model := func(votes []float64) float64 { return stat.Mean(votes, nil) }
	if l.fit != nil && slices.Contains(table.Labels, true) && slices.Contains(table.Labels, false) {
		model = l.fit(table, seed)
	} else if l.fit != nil {
		model = func([]float64) float64 { return 1 }
	}
	var risks [hybrid.VotePatterns]float64
	for pattern := range risks {
		votes := hybrid.VotesOf(pattern)
		risks[pattern] = model(votes[:])
	}
	return infer.Rival{Risk: func(s *infer.Situation) float64 {
		if pattern, known := s.Votes().Pattern(); known {
			return risks[pattern]
		}
		return math.NaN()
	}}
}

// To run a build is to predict that it fails. Recall is the share of failures seen.
func precision(p eval.ProjectFigures) float64 { return withFailures(p, p.Builds-p.Skipped) }
func f1(p eval.ProjectFigures) float64        { return 2 * withFailures(p, p.Builds-p.Skipped+p.Failed) }

func withFailures(p eval.ProjectFigures, whole int) float64 {
	if p.Failed == 0 {
		return math.NaN()
	}
	return float64(p.Failed-p.Missed) / float64(whole)
}

// overThresholds is the paper's summary: the mean, over its thresholds, of the median project's figure. It also returns each project's own mean.
func (e evidence) overThresholds(name infer.Gate, figure func(eval.ProjectFigures) float64) (compare.Resampled, []float64) {
	settings := e.settingsOf(name)
	if len(settings) > 1 {
		settings = slices.DeleteFunc(settings, func(s eval.SettingFigures) bool { return s.Threshold > papersHighestThreshold })
	}
	medians := fixed(0)
	means := make([]float64, len(e.measured))
	for _, s := range settings {
		values := each(s.Projects, figure)
		floats.AddScaled(medians, 1/float64(len(settings)), e.bootstrap.Median(values))
		floats.AddScaled(means, 1/float64(len(settings)), values)
	}
	return medians, means
}

type learnerRow struct {
	name                  string
	precision, recall, f1 eval.Estimate
	bestF1                eval.Figure
	forestAhead           difference
}

func (e evidence) rq4() report.Section {
	names := []infer.Gate{infer.GateHybridCISave}
	var matched []comparison
	for _, l := range learners {
		names = append(names, l.name)
		matched = append(matched, e.compareArms(infer.GateHybridCISave, l.name)...)
	}
	chart := report.Chart{
		Name: "rq4-f1", Title: "F1 by threshold", X: report.Axis{Label: "Threshold", Plain: true, Max: 0.6}, Y: report.Axis{Label: "F1 of the median project", Plain: true},
		Caption: "hybridcisave is the random forest. The paper looks only at thresholds up to 0.1.",
	}
	forest, forestByProject := e.overThresholds(infer.GateHybridCISave, f1)
	var rows []learnerRow
	var scores []string
	for _, name := range names {
		precisions, _ := e.overThresholds(name, precision)
		recalls, _ := e.overThresholds(name, func(p eval.ProjectFigures) float64 { return float64(seen(p)) })
		f1s, byProject := e.overThresholds(name, f1)
		row := learnerRow{string(name), estimate(precisions), estimate(recalls), estimate(f1s), 0, newDifference(forest, f1s, forestByProject, byProject)}
		series := report.Series{Name: row.name}
		for _, s := range e.settingsOf(name) {
			score := eval.Median(each(s.Projects, f1))
			series.Points = append(series.Points, report.Point{X: s.Threshold, Y: score})
			row.bestF1 = max(row.bestF1, score)
		}
		if len(series.Points) == 1 {
			series.Style = report.Marks
		}
		if name == infer.GateHybridCISave {
			row.name = "random_forest"
			row.forestAhead = untested
		}
		rows = append(rows, row)
		scores = append(scores, row.name+" "+row.f1.Value.Decimal())
		chart.Series = append(chart.Series, series)
	}
	savings := report.Chart{Name: "rq4-savings", Title: "The learners at matched safety", X: report.Axis{Label: "Failing builds seen"}, Caption: "This does not depend on where a learner's outputs happen to lie."}
	return report.Section{
		Title:   "Is a random forest the best way to weigh the votes?",
		Finding: fmt.Sprintf("Mean F1 is %s. At matched safety, the forest %s.", strings.Join(scores, ", "), tally(matched)),
		Notes: []string{
			"The paper finds a mean F1 of 0.1918 for the forest, 0.1915 for AdaBoost, 0.1794 for the perceptron, 0.1788 for logistic regression and 0.1370 for the vote.",
			"AdaBoost's outputs are never below 0.119, here as in scikit-learn, so at the paper's thresholds it runs every build.",
		},
		Charts: []report.Chart{chart, report.Curves(savings, e.settingsOf(names...), report.Seen)},
		Tables: []report.Table{
			report.NewTable("rq4_learners", "Means over the thresholds from 0 to 0.1. The best F1 is at any threshold.", corrected(rows, func(r learnerRow) difference { return r.forestAhead }), func(r learnerRow) []report.Cell {
				return append([]report.Cell{
					report.Text("Learner", r.name), report.Interval("Precision", report.Decimal, r.precision), report.Interval("Recall", report.Decimal, r.recall),
					report.Interval("F1", report.Decimal, r.f1), report.Number("Best F1", report.Decimal, r.bestF1),
				}, r.forestAhead.cells("Forest is higher by", report.Decimal)...)
			}),
			comparisonTable("rq4_matched", "The forest against each, at matched safety.", matched),
			report.NewTable("rq4_curves", "", e.settingsOf(names...), func(s eval.SettingFigures) []report.Cell {
				return []report.Cell{
					report.Text("Learner", string(s.Gate)), report.Number("Threshold", report.Decimal, s.Threshold), report.Number("Precision", report.Decimal, eval.Median(each(s.Projects, precision))),
					report.Number("Recall", report.Decimal, s.ObservedBuildFailures), report.Number("F1", report.Decimal, eval.Median(each(s.Projects, f1))), report.Number("Saved", report.Share, s.SavedDuration),
				}
			}),
		},
	}
}
