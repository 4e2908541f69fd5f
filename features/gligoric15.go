package features

import "math"

// Gligoric15 reports whether any test depends on a changed file. As in
// HybridCISave, dependencies come from a static graph, not from traced runs.
func Gligoric15(change *Change) bool { return len(change.Reach) > 0 }

var gligoric15Columns = []column{
	{"nearest_test", nearestTest},
	{"project_test_files", func(s *summary) float64 { return float64(s.Size.TestFiles) }},
}

// nearestTest is the least distance of any test from the change, or NaN if no test reaches it.
func nearestTest(s *summary) float64 {
	if len(s.Reach) == 0 {
		return math.NaN()
	}
	nearest := s.Reach[0].Distance
	for _, reach := range s.Reach {
		nearest = min(nearest, reach.Distance)
	}
	return float64(nearest)
}
