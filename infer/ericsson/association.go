package ericsson

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/features"
)

// minSupport is the fewest failures together from which two tests count as associated.
// The paper gives no number, and a single shared failure would have a confidence of 1.
const minSupport = 2

// Redundant is the rule that AssocFreqSelect adds to FreqSelect. It returns the places of the tests that fail together
// with a test that is no slower. Tests are considered by falling fault rate, and in the given order where that ties.
func Redundant(tallies []features.Tally) []int {
	var frequent []int
	for test, tally := range tallies {
		if tally.Runs > 0 && len(tally.TruePositives) >= minSupport {
			frequent = append(frequent, test)
		}
	}
	slices.SortStableFunc(frequent, func(a, b int) int {
		return cmp.Compare(tallies[b].FaultRate(), tallies[a].FaultRate())
	})

	var kept, redundant []int
	for _, test := range frequent {
		var partners []int
		for _, other := range kept {
			if associated(tallies[test], tallies[other]) {
				partners = append(partners, other)
			}
		}
		isNoSlower := func(other int) bool { return tallies[other].MeanSeconds() <= tallies[test].MeanSeconds() }
		if slices.ContainsFunc(partners, isNoSlower) {
			redundant = append(redundant, test)
			continue
		}
		// The test is quicker than all its partners, so it takes their place.
		redundant = append(redundant, partners...)
		kept = slices.DeleteFunc(kept, func(other int) bool { return slices.Contains(partners, other) })
		kept = append(kept, test)
	}
	return redundant
}

// associated reports whether more than four fifths of one test's true positives came together with the other's.
// That is an association rule, in either direction, with a confidence above 0.8.
func associated(a, b features.Tally) bool {
	rarer := min(len(a.TruePositives), len(b.TruePositives))
	together := countCommon(a.TruePositives, b.TruePositives)
	return together >= minSupport && 5*together > 4*rarer
}

// countCommon counts the numbers that are in both of two sorted lists.
func countCommon(a, b []int) (count int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			count++
			a = a[1:]
			b = b[1:]
		}
	}
	return count
}
