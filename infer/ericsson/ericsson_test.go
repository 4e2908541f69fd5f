package ericsson_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/ericsson"
)

func TestOnlyTheQuickestOfAssociatedTestsIsKept(t *testing.T) {
	together := []int{1, 2, 3}
	tallies := []features.Tally{
		{Runs: 10, Seconds: 30, TruePositives: together},
		{Runs: 10, Seconds: 10, TruePositives: together},
		{Runs: 10, Seconds: 20, TruePositives: together},
		// This one is the slowest, but fails on its own.
		{Runs: 10, Seconds: 90, TruePositives: []int{4, 5}},
		// One failure together is too little support.
		{Runs: 10, Seconds: 90, TruePositives: []int{1}},
	}
	if got := ericsson.Redundant(tallies); !slices.Equal(got, []int{0, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestATestWithoutResultsIsNeverLeftOut(t *testing.T) {
	var unseen features.Tally
	if ericsson.NeverFoundFault(unseen) || ericsson.CostsMoreToRun(unseen, features.Team{}) {
		t.Error("a test that has never run is left out")
	}
}

// This test takes five minutes, and has found a fault in one run of four.
// Skipping it costs 13.1 / 4 minutes for each engineer who waits an hour.
func ExampleCostsMoreToRun() {
	tally := features.Tally{Runs: 4, Seconds: 1200, TruePositives: []int{2}}
	fmt.Println(ericsson.CostsMoreToRun(tally, features.Team{Engineers: 1, DelayHours: 1}))
	fmt.Println(ericsson.CostsMoreToRun(tally, features.Team{Engineers: 2, DelayHours: 1}))
	// Output:
	// true
	// false
}
