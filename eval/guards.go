package eval

import (
	"maps"
	"slices"

	"github.com/cisave/cisave/infer"
)

// GuardReview is what a guard cost and caught, in the builds that would have been skipped if it alone had not fired.
type GuardReview struct {
	Guard infer.GuardName `json:"guard"`
	// Builds and Failed count those builds in all projects together.
	Builds int `json:"builds"`
	Failed int `json:"failed"`
	// MeanDuration is their share of a project's build time, as a mean over the projects.
	MeanDuration Number `json:"mean_duration"`
}

// FailureRate is the share of the guard's builds that failed. That of the audits is the rate of the skipped builds.
func (g GuardReview) FailureRate() Number { return Number(float64(g.Failed) / float64(g.Builds)) }

// reviewGuards takes the index of a setting, and each project's [Durations]. The result is sorted by name.
func (r *Result) reviewGuards(setting int, durations [][]float64) []GuardReview {
	names := map[infer.GuardName]bool{}
	for _, project := range r.ProjectResults {
		for name := range project.Builds[setting].Guarded {
			names[name] = true
		}
	}

	var reviews []GuardReview
	for _, name := range slices.Sorted(maps.Keys(names)) {
		review := GuardReview{Guard: name}
		shares := make([]float64, len(r.Projects))
		for p, project := range r.Projects {
			replayed := r.ProjectResults[p].Builds[setting]
			for _, build := range replayed.Guarded[name] {
				if !replayed.Counts(build) {
					continue
				}
				shares[p] += durations[p][build]
				review.Builds++
				if project.Builds[build].Failed {
					review.Failed++
				}
			}
			shares[p] /= countedSeconds(durations[p], replayed)
		}
		review.MeanDuration = Mean(shares)
		reviews = append(reviews, review)
	}
	return reviews
}
