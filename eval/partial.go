package eval

import "gonum.org/v1/gonum/floats"

// PartialEstimate is what HybridTestSkip would have added in the builds that
// ran. It takes a build's time to be all tests, and every test case to be alike.
type PartialEstimate struct {
	Builds int `json:"builds"`
	// The savings are shares of all build time, over projects.
	MedianSaved Figure `json:"median_estimated_saved_duration"`
	MeanSaved   Figure `json:"mean_estimated_saved_duration"`
	// Missed is a lower bound, since most failed builds name no test.
	Missed int `json:"missed"`

	// These are each project's figures with whole and partial builds together. Failed tests whose files are
	// unknown are taken to be missed as often as the others, so the second is NaN if none is known.
	SavedInAll, TestFailuresSeenInAll []float64 `json:"-"`
}

func (r *Result) estimatePartial(setting int, seconds [][]float64, whole []ProjectFigures) *PartialEstimate {
	estimate := &PartialEstimate{}
	saved := make([]float64, len(r.Projects))
	for p, project := range r.Projects {
		var missedTests, namedTests float64
		replayed := r.Results[p].Builds[setting]
		for _, partial := range replayed.Partial {
			estimate.Builds++
			saved[p] += partial.Share * seconds[p][partial.Build]
			missedTests += partial.Missed * failedTests(project.Builds[partial.Build])
			if partial.Missed == 1 {
				estimate.Missed++
			}
		}
		for b, build := range project.Builds {
			if !replayed.Skipped[b] && len(project.FailingTests(build)) > 0 {
				namedTests += failedTests(build)
			}
		}
		saved[p] /= floats.Sum(seconds[p])
		estimate.SavedInAll = append(estimate.SavedInAll, float64(whole[p].SavedDuration)+saved[p])
		estimate.TestFailuresSeenInAll = append(estimate.TestFailuresSeenInAll, float64(whole[p].ObservedTestFailures)*(1-missedTests/namedTests))
	}
	estimate.MedianSaved = Median(saved)
	estimate.MeanSaved = Mean(saved)
	return estimate
}
