// Package ericsson implements the rules that Najafi, Shang and Rigby tried at Ericsson (ICSE-SEIP 2019).
// They order and select tests by each test's [features.Tally], which covers only the days before the build's.
// A test that had no result by then always runs.
package ericsson

import "github.com/cisave/cisave/features"

// Priority is the number of true positives for each second spent. A run is taken to last at least a millisecond.
func Priority(tally features.Tally) float64 {
	leastSeconds := float64(max(tally.Runs, 1)) / 1000
	return float64(len(tally.TruePositives)) / max(tally.Seconds, leastSeconds)
}

// NeverFoundFault is the rule of FreqSelect. It reports whether a test has run, but has never had a true positive.
func NeverFoundFault(tally features.Tally) bool {
	return tally.Runs > 0 && len(tally.TruePositives) == 0
}

// These are the paper's costs, in minutes of machine time. It keeps its own unit secret, and the minute is Herzig15's.
const (
	// InspectionCost is the cost of looking into a false positive.
	InspectionCost = 30
	// escapeCost is that of a missed fault, for each engineer and each hour of delay.
	escapeCost = 13.1
)

// MachineCost is the cost of running tests for some seconds.
func MachineCost(seconds float64) float64 { return seconds / 60 }

// SlipCost is the cost of a true positive that did not run. A field that the team leaves open counts as 1.
func SlipCost(team features.Team) float64 {
	team = team.Or(features.Team{Engineers: 1, DelayHours: 1})
	return escapeCost * team.DelayHours * team.Engineers
}

// CostsMoreToRun is the rule of TheoSelect. It reports whether running a test should cost more than skipping it.
func CostsMoreToRun(tally features.Tally, team features.Team) bool {
	if tally.Runs == 0 {
		return false
	}
	inspections := InspectionCost * float64(tally.FalsePositives) / float64(tally.Runs)
	running := MachineCost(tally.MeanSeconds()) + inspections
	skipping := tally.FaultRate() * SlipCost(team)
	return running > skipping
}
