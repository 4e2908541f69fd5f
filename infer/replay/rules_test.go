package replay_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/internal/enginetest"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// Every expected value in this file was worked by hand.

// Two hours of one engineer pay for a test of 408 s.
var smallTeam = features.Team{Engineers: 1, DelayHours: 2}

// threeBuilds has three test files with 100 cases. One of 20 cases reaches each change, and another fails at last.
// A file that does not reach the change takes 40% of the build before: first 400 s, and then 440 s.
func threeBuilds() *datasets.Project {
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for i, seconds := range []float64{1000, 1100, 5} {
		id := fmt.Sprint(i + 1)
		edit := &datasets.FileChange{Path: "a.py", Kind: datasets.Source, Edit: datasets.Content}
		edit.New = datasets.Entry{Mode: 1, Blob: id}
		project.Commits[id] = &datasets.Commit{
			ID:       id,
			Parents:  []string{fmt.Sprint(i)},
			Commits:  1,
			Size:     datasets.ProjectSize{TestFiles: 3, TestCases: 100},
			Files:    []*datasets.FileChange{edit},
			Reach:    []datasets.Reach{{Test: &datasets.TestFile{Path: "reached", Cases: 20}, Distance: 1}},
			Resolved: map[string]*datasets.TestFile{"other": {Path: "other", Cases: 40}},
		}
		build := datasets.Build{Commit: id, Seconds: seconds, Failed: i == 2, FailedTests: []string{"other"}}
		project.Builds = append(project.Builds, build)
	}
	return project
}

func TestPartialBuildsAreEstimatedFromCases(t *testing.T) {
	settings := []infer.GateSetting{{Gate: infer.GateHybridCISave}}
	got := replay.Builds(enginetest.Simple(t), threeBuilds(), settings, replay.Conditions{Team: smallTeam})[0].Partial
	if want := []replay.PartialBuild{{Build: 2, Share: 0.8, Missed: 1}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEachRuleAlone(t *testing.T) {
	// This engine's Machalica19 runs every test that reaches the change, which at 220 s is too short for Herzig15.
	engine := enginetest.Of(t, train.CautiousBundle())
	for rules, leftOutOfSecond := range map[hybrid.TestRules]int{
		hybrid.AllTestRules:  0,
		hybrid.ByGligoric15:  2,
		hybrid.ByMachalica19: 2,
		hybrid.ByHerzig15:    0,
	} {
		// The first build has no base.
		want := []replay.RuledBuild{
			{Tests: 3},
			{Tests: 3, LeftOut: leftOutOfSecond},
			{Tests: 3, LeftOut: 2, Failing: 1, FailingLeftOut: 1},
		}
		if got := replay.Rules(engine, threeBuilds(), rules, smallTeam); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", rules, got)
		}
	}
}
