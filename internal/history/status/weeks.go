package status

import (
	"slices"
	"time"
)

// Week sums up the builds that started in one week.
type Week struct {
	// Start is the start of its Monday, in UTC.
	Start time.Time `json:"start"`
	// Reduced counts those of the builds that were partial or skipped.
	Builds       int     `json:"builds"`
	Reduced      int     `json:"reduced"`
	SpentSeconds float64 `json:"spent_seconds"`
	SavedSeconds float64 `json:"saved_seconds"`
}

// WeekOf returns the week that holds a time, from a list that is oldest first. It adds that week if need be.
func WeekOf(weeks *[]Week, when time.Time) *Week {
	// The zero time, from which Truncate counts, is on a Monday.
	start := when.UTC().Truncate(7 * 24 * time.Hour)
	compareStart := func(week Week, start time.Time) int { return week.Start.Compare(start) }
	place, found := slices.BinarySearchFunc(*weeks, start, compareStart)
	if !found {
		*weeks = slices.Insert(*weeks, place, Week{Start: start})
	}
	return &(*weeks)[place]
}
