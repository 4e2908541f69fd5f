package testresults

import (
	"math"

	"github.com/cisave/cisave/datasets"
)

// Summary accounts for every row read: Rows is the sum of Repeats, Skipped, OnUnknownBuilds and Results.
// [Importer.Read] counts the first three fields, and [Summary.Keep] the rest.
type Summary struct {
	Rows int `json:"rows"`
	// Repeats counts the further attempts at a test in a build.
	Repeats int `json:"merged_repeats"`
	Skipped int `json:"dropped_skipped"`
	// OnUnknownBuilds counts the results of the builds that Keep dropped.
	OnUnknownBuilds int `json:"dropped_on_unknown_builds"`

	Builds  int `json:"builds"`
	Results int `json:"results"`
	Failed  int `json:"failed_results"`
	Untimed int `json:"untimed_results"`
}

// Keep returns the builds that may be added to an existing project, which is nil if there is none, and counts them.
//
// If the project's builds came from another kind of source, it keeps only the builds that the project already has.
// Two sources number their builds differently, so the others would not make one history with them.
func (s *Summary) Keep(builds []datasets.Build, existing *datasets.Project) []datasets.Build {
	onlyKnownBuilds := existing.HasWholeBuilds()
	var kept []datasets.Build
	for _, build := range builds {
		if onlyKnownBuilds && existing.Build(build.ID) == nil {
			s.OnUnknownBuilds += len(build.Tests)
			continue
		}
		s.countKept(build)
		kept = append(kept, build)
	}
	return kept
}

func (s *Summary) countKept(build datasets.Build) {
	s.Builds++
	s.Results += len(build.Tests)
	for _, result := range build.Tests {
		if result.Failed {
			s.Failed++
		}
		if math.IsNaN(result.Seconds) {
			s.Untimed++
		}
	}
}
