package eval

import (
	"github.com/sjwhitworth/golearn/evaluation"

	"github.com/cisave/cisave/infer"
)

// SettingMetrics is what one setting of a gate did to all the projects.
// Each median may come from a different project, so read them beside the percentile and the means.
type SettingMetrics struct {
	// Setting is the setting's name, such as cisave@0.95.
	Setting string     `json:"setting"`
	Gate    infer.Gate `json:"technique"`
	// One of Threshold and AimedRecall is undefined.
	Threshold   Number `json:"threshold"`
	AimedRecall Number `json:"aimed_recall"`

	// These are the medians of the shares in [ProjectMetrics], over the projects for which each is defined.
	SavedDuration             Number `json:"saved_duration"`
	ObservedBuildFailures     Number `json:"observed_build_failures"`
	ObservedTestFailures      Number `json:"observed_test_failures"`
	ObservedFirstFailures     Number `json:"observed_first_failures"`
	SkippedDuration           Number `json:"skipped_duration"`
	CatchUpDuration           Number `json:"catch_up_duration"`
	SearchDuration            Number `json:"search_duration"`
	ObservedRemainingFailures Number `json:"observed_remaining_failures"`
	SavedWithoutOutliers      Number `json:"saved_duration_without_outliers"`
	// P10Remaining is the tenth percentile of ObservedRemainingFailures.
	P10Remaining Number `json:"p10_observed_remaining_failures"`

	// These say more of SavedDuration and ObservedBuildFailures: the intervals of their medians, the tenth
	// percentile of the second, and their means over projects.
	SavedInterval    Interval `json:"saved_duration_interval"`
	ObservedInterval Interval `json:"observed_build_failures_interval"`
	P10Observed      Number   `json:"p10_observed_build_failures"`
	MeanSaved        Number   `json:"mean_saved_duration"`
	MeanObserved     Number   `json:"mean_observed_build_failures"`

	// These are over the builds of all projects together. To run a build counts as predicting that it fails.
	Lateness
	Precision Number `json:"precision"`
	Recall    Number `json:"recall"`
	F1        Number `json:"f1"`

	// Partial is nil except for HybridCISave. None of the numbers above includes it.
	Partial *PartialEstimate `json:"estimated_partial_builds,omitempty"`

	// Risks and Guards are only for the settings that the replay has watched.
	Risks  *RiskScores   `json:"risks,omitempty"`
	Guards []GuardReview `json:"guard_review,omitempty"`

	Projects []ProjectMetrics `json:"projects"`
}

// Counted returns the number of builds that are in the figures, and of the projects that have any.
func (s SettingMetrics) Counted() (builds, projects int) {
	for _, project := range s.Projects {
		builds += project.Builds
		projects += min(project.Builds, 1)
	}
	return builds, projects
}

// Missed returns the number of failing builds that were skipped, in all projects together.
func (s SettingMetrics) Missed() int { return s.FoundLate + s.NeverFound }

// summariseProjects keeps the projects' metrics, less their lists of misses.
func summariseProjects(setting infer.GateSetting, projects []ProjectMetrics) SettingMetrics {
	saved := Values(projects, func(p ProjectMetrics) Number { return p.SavedDuration })
	buildsSeen := Values(projects, func(p ProjectMetrics) Number { return p.ObservedBuildFailures })
	testsSeen := Values(projects, func(p ProjectMetrics) Number { return p.ObservedTestFailures })
	firstsSeen := Values(projects, func(p ProjectMetrics) Number { return p.ObservedFirstFailures })
	remainingSeen := Values(projects, func(p ProjectMetrics) Number { return p.ObservedRemainingFailures })
	var misses []Miss
	for p := range projects {
		misses = append(misses, projects[p].misses...)
		projects[p].misses = nil
	}
	confusion := confusionMatrix(projects)

	metrics := SettingMetrics{
		Setting:               setting.String(),
		Gate:                  setting.Gate,
		Threshold:             Number(setting.Threshold),
		AimedRecall:           Undefined(),
		SavedDuration:         Median(saved),
		ObservedBuildFailures: Median(buildsSeen),
		ObservedTestFailures:  Median(testsSeen),
		ObservedFirstFailures: Median(firstsSeen),
		SavedInterval:         medianInterval(saved),
		ObservedInterval:      medianInterval(buildsSeen),
		P10Observed:           tenthPercentile(buildsSeen),
		MeanSaved:             Mean(saved),
		MeanObserved:          Mean(buildsSeen),
		Lateness:              newLateness(misses),
		Precision:             Number(evaluation.GetPrecision(failClass, confusion)),
		Recall:                Number(evaluation.GetRecall(failClass, confusion)),
		F1:                    Number(evaluation.GetF1Score(failClass, confusion)),
		Projects:              projects,

		SavedWithoutOutliers: Median(Values(projects, func(p ProjectMetrics) Number { return p.SavedWithoutOutliers })),

		SkippedDuration: Median(Values(projects, func(p ProjectMetrics) Number { return p.SkippedDuration })),
		CatchUpDuration: Median(Values(projects, func(p ProjectMetrics) Number { return p.CatchUpDuration })),
		SearchDuration:  Median(Values(projects, func(p ProjectMetrics) Number { return p.SearchDuration })),

		ObservedRemainingFailures: Median(remainingSeen),
		P10Remaining:              tenthPercentile(remainingSeen),
	}
	if setting.ByRecall {
		metrics.Threshold = Undefined()
		metrics.AimedRecall = Number(setting.Recall)
	}
	return metrics
}

// The classes of a confusion matrix.
const (
	failClass = "fail"
	passClass = "pass"
)

// confusionMatrix counts builds by their true class, and then by the predicted one.
func confusionMatrix(projects []ProjectMetrics) evaluation.ConfusionMatrix {
	confusion := evaluation.ConfusionMatrix{failClass: {}, passClass: {}}
	for _, project := range projects {
		passed := project.Builds - project.Failed
		skippedPasses := project.Skipped - project.Missed
		confusion[failClass][failClass] += project.Failed - project.Missed
		confusion[failClass][passClass] += project.Missed
		confusion[passClass][passClass] += skippedPasses
		confusion[passClass][failClass] += passed - skippedPasses
	}
	return confusion
}
