package eval

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer/replay"
)

// PartialEstimate is what HybridTestSkip would have added by leaving tests out of the builds that ran.
// It assumes that all of a build's time goes to tests, and that every test case takes as long.
type PartialEstimate struct {
	// Builds counts the builds from which tests would have been left out.
	Builds int `json:"builds"`
	// These are the median and the mean over projects of the further share of build time that is saved.
	MedianSaved Number `json:"median_estimated_saved_duration"`
	MeanSaved   Number `json:"mean_estimated_saved_duration"`
	// Missed counts the builds that would have lost all their failing tests. It is a lower bound, because the logs of
	// most failed builds name no test.
	Missed int `json:"missed"`

	// SavedInAll is each project's share of time saved, by skipped and partial builds together.
	SavedInAll []float64 `json:"-"`
	// TestFailuresSeenInAll is each project's share of failed tests seen, likewise. Failed tests whose files are
	// unknown are taken to be missed as often as the others, so it is NaN where no file is known.
	TestFailuresSeenInAll []float64 `json:"-"`
}

// estimatePartial takes the index of a setting, each project's durations, and its metrics for whole builds.
func (r *Result) estimatePartial(setting int, durations [][]float64, wholeBuilds []ProjectMetrics) *PartialEstimate {
	estimate := &PartialEstimate{}
	saved := make([]float64, len(r.Projects))
	for p, project := range r.Projects {
		replayed := r.ProjectResults[p].Builds[setting]
		savedSeconds := 0.0
		for _, partial := range replayed.Partial {
			if !replayed.Counts(partial.Build) {
				continue
			}
			estimate.Builds++
			savedSeconds += partial.Share * durations[p][partial.Build]
			if partial.Missed == 1 {
				estimate.Missed++
			}
		}
		saved[p] = savedSeconds / countedSeconds(durations[p], replayed)

		savedInAll := float64(wholeBuilds[p].SavedDuration) + saved[p]
		seenInAll := float64(wholeBuilds[p].ObservedTestFailures) * keptTestFailures(project, replayed)
		estimate.SavedInAll = append(estimate.SavedInAll, savedInAll)
		estimate.TestFailuresSeenInAll = append(estimate.TestFailuresSeenInAll, seenInAll)
	}
	estimate.MedianSaved = Median(saved)
	estimate.MeanSaved = Mean(saved)
	return estimate
}

// keptTestFailures returns the share of failed tests that partial builds would not have left out.
// It counts only the builds that ran, and in which the file of a failed test is known.
func keptTestFailures(project *datasets.Project, replayed replay.Result) float64 {
	var leftOut, known float64
	for _, partial := range replayed.Partial {
		leftOut += partial.Missed * failedTestCount(project.Builds[partial.Build])
	}
	for b, build := range project.Builds {
		if !replayed.Skipped[b] && len(project.FailingTests(build)) > 0 {
			known += failedTestCount(build)
		}
	}
	return 1 - leftOut/known
}
