package features

import "math"

// Gligoric15 reports whether any test depends on a changed file. As in
// HybridCISave, dependencies come from a static graph, not from traced runs.
func Gligoric15(change *Change) bool { return len(change.Reach) > 0 }

var gligoricColumns = []column{
	{"nearest_test", func(s *summary) float64 {
		nearest := math.NaN()
		for _, reach := range s.Reach {
			if !(nearest <= float64(reach.Distance)) {
				nearest = float64(reach.Distance)
			}
		}
		return nearest
	}},
	{"project_test_files", func(s *summary) float64 { return float64(s.Size.TestFiles) }},
}
