package study

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
)

// Answer answers the study's questions from what [Study.RunFold] gave for each fold.
// It reads none of the projects' changed files, so the study may have been made from an outline of the dataset.
func (s *Study) Answer(byFold [][]Measurements, provenance report.Provenance) *Findings {
	a := s.newAnalysis(eval.InProjectOrder(s.folds, byFold))
	findings := &Findings{}
	for _, question := range s.options.Questions {
		findings.Answers = append(findings.Answers, a.answer(question))
	}

	// The page's overview is of the gates as they are.
	isAltered := func(v variant) bool { return v.isAblated() || v.learner != nil }
	result := a.resultOf(slices.DeleteFunc(s.variants(), isAltered))
	metrics := result.Metrics()
	metrics.Model = s.describeTraining()
	findings.Page = report.Overview(result, metrics, s.options.Target, findings.Answers...)
	findings.Page.Conditions = append(findings.Page.Conditions, a.describeStatistics())
	findings.Page.Provenance = provenance
	return findings
}

// analysis is what the answers are drawn from.
type analysis struct {
	*Study
	// measured is in the order of the judged projects.
	measured []Measurements
	// settings has the metrics of every setting of every variant, with the variant's name as its gate.
	settings []eval.SettingMetrics
	// bootstrap gives every interval, so that all statistics are of the same resamples and can be subtracted.
	bootstrap compare.Bootstrap
	// curves keeps what curveOf has worked out.
	curves map[infer.Gate]*curve
}

func (s *Study) newAnalysis(measured []Measurements) *analysis {
	a := &analysis{
		Study:     s,
		measured:  measured,
		bootstrap: compare.NewBootstrap(len(measured), s.options.Seed),
		curves:    map[infer.Gate]*curve{},
	}
	a.settings = a.resultOf(s.variants()).Metrics().Settings
	return a
}

// resultOf puts the measurements of some variants in the form of one experiment's result.
// Each setting has its variant's name as its gate.
func (a *analysis) resultOf(variants []variant) *eval.Result {
	experiment := a.experiment(variants)
	experiment.TestPolicies = a.testPolicies()
	experiment.Settings = nil
	for _, v := range variants {
		for _, setting := range v.settings {
			setting.Gate = v.name()
			experiment.Settings = append(experiment.Settings, setting)
		}
	}

	results := make([]eval.ProjectResult, len(a.measured))
	for p, measured := range a.measured {
		results[p].Tests = measured.Tests
		for _, v := range variants {
			results[p].Builds = append(results[p].Builds, measured.Builds[v.name()]...)
		}
	}
	return &eval.Result{Experiment: experiment, ProjectResults: results}
}

func (a *analysis) answer(question int) report.Section {
	answers := [QuestionCount]func() report.Section{a.rq1, a.rq2, a.rq3, a.rq4, a.rq5, a.rq6, a.rq7, a.rq8, a.rq9}
	section := answers[question-1]()
	section.ID = fmt.Sprintf("rq%d", question)
	section.ShortTitle = fmt.Sprintf("RQ%d", question)
	section.Title = section.ShortTitle + ". " + section.Title
	return section
}

func (a *analysis) describeStatistics() string {
	if len(a.measured) < compare.MinProjects {
		const format = "Intervals are over projects, and need %d. Without them, a difference may be chance."
		return fmt.Sprintf(format, compare.MinProjects)
	}
	return "Figures are medians over projects, with 95% intervals from a bootstrap over projects that picks the " +
		"matched settings anew in each draw. P is from Wilcoxon's signed-rank test, with Holm's correction within " +
		"each table. The effect is the rank-biserial correlation, from -1 to +1. A finding says more or less only " +
		"where the interval excludes zero."
}

// settingsOf returns the metrics of each setting of the named variants, variant by variant.
func (a *analysis) settingsOf(names ...infer.Gate) []eval.SettingMetrics {
	var settings []eval.SettingMetrics
	for _, name := range names {
		for _, setting := range a.settings {
			if setting.Gate == name {
				settings = append(settings, setting)
			}
		}
	}
	return settings
}

// savings returns each project's share of time saved under a setting.
func savings(setting eval.SettingMetrics) []float64 {
	return eval.Values(setting.Projects, func(p eval.ProjectMetrics) eval.Number { return p.SavedDuration })
}

// failuresSeen returns each project's share of failing builds seen under a setting.
func failuresSeen(setting eval.SettingMetrics) []float64 {
	return eval.Values(setting.Projects, func(p eval.ProjectMetrics) eval.Number { return p.ObservedBuildFailures })
}
