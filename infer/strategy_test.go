package infer_test

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Every expected value in this file was worked by hand.

func TestEricssonStrategies(t *testing.T) {
	seconds := []float64{10, 2, 4, 600, 1}
	builds := []pastBuild{
		{day: 0, failed: "ab"},
		{day: 1, failed: "abe", falsePositives: "e"},
		{day: 2, failed: "c"},
		{day: 3, failed: "d"},
		{day: 3},
	}

	// On day 3, d's failure of that morning is not yet known. Over three runs, Prio
	// is 2/30 for a, 2/6 for b and 1/12 for c. a and b always fail together, and b is quicker.
	suite := newSampleSuite(seconds, 3, builds...)
	for strategy, want := range map[infer.Strategy]string{
		infer.StrategyFreqSelect:          "abc|de",
		infer.StrategyAssocFreqSelect:     "bc|ade",
		infer.StrategyTheoSelect:          "abc|de",
		infer.StrategyPrio:                "bcade",
		infer.StrategyFreqSelectPrio:      "bca|de",
		infer.StrategyAssocFreqSelectPrio: "bc|ade",
		infer.StrategyTheoSelectPrio:      "bca|de",
	} {
		suite.expect(t, using(strategy), want)
	}

	// A day later it is known. But running d costs 10, and skipping it 1/5 × 13.1 for each engineer.
	suite = newSampleSuite(seconds, 4, builds...)
	suite.expect(t, using(infer.StrategyFreqSelect), "abcd|e")
	for engineers, want := range map[float64]string{3: "abc|de", 4: "abcd|e"} {
		policy := using(infer.StrategyTheoSelect)
		policy.Tests.Team = features.Team{Engineers: engineers}
		suite.expect(t, policy, want)
	}

	// On the first day nothing is known, so everything runs.
	newSampleSuite(seconds, 0, builds[0]).expect(t, using(infer.StrategyTheoSelect), "abcde")
}

func TestFalsePositivesCostAnInspection(t *testing.T) {
	// Each found a fault in one run of four, so it costs 13.1/4 to skip. Running b costs 30/4 more than running a.
	builds := []pastBuild{{day: 0, failed: "ab"}, {day: 1, failed: "b", falsePositives: "b"}, {day: 2}, {day: 3}}
	newSampleSuite([]float64{1, 1}, 9, builds...).expect(t, using(infer.StrategyTheoSelect), "a|b")
}

func TestAPassOnTheSameTreeMakesAFalsePositive(t *testing.T) {
	// a fails and then passes on x, b passes and then fails on y, and c is mended by another tree.
	builds := []pastBuild{
		{day: 0, tree: "x", failed: "ac"},
		{day: 1, tree: "x", failed: "c"},
		{day: 1, tree: "y"},
		{day: 1, tree: "y", failed: "b"},
	}
	newSampleSuite([]float64{1, 1, 1}, 1, builds...).expect(t, using(infer.StrategyFreqSelect), "ac|b")
	newSampleSuite([]float64{1, 1, 1}, 2, builds...).expect(t, using(infer.StrategyFreqSelect), "c|ab")
}

func TestAssociationsNeedAConfidenceAboveFourFifths(t *testing.T) {
	for failures, want := range map[string]string{"ab ab ab ab ab a b": "a|b", "ab ab ab ab a b": "ab", "ab": "ab"} {
		var builds []pastBuild
		for failed := range strings.FieldsSeq(failures) {
			builds = append(builds, pastBuild{failed: failed})
		}
		newSampleSuite([]float64{1, 2}, 1, builds...).expect(t, using(infer.StrategyAssocFreqSelect), want)
	}
}

func TestQueueStrategiesOrderByFailures(t *testing.T) {
	suite := newSampleSuite([]float64{1, 1, 9}, 0, pastBuild{failed: "bc"}, pastBuild{failed: "c"})
	suite.expect(t, using(infer.StrategyBatchedFIFO), "abc")
	suite.expect(t, using(infer.StrategyDynaQFocus), "abc")
	suite.expect(t, using(infer.StrategyGoogleTCP), "cba")
	suite.expect(t, using(infer.StrategyDynaQFocusFail), "cba")
}

func TestHybridTestSkipNeedsAllThreeToAgree(t *testing.T) {
	// One engineer waits a day for a fix, so skipping costs 0.07 × 4.20 × 24 = $7.056.
	// Running costs $0.384 and $0.03 a minute, which is more from 13,344 s on.
	suite := newSampleSuite([]float64{14000, 14000, 13300, 13400}, 2, pastBuild{day: 0, failed: "b"}, pastBuild{day: 1})
	commit := &datasets.Commit{
		Commits:  1,
		Ancestry: &datasets.Ancestry{TeamSize: 1},
		Files:    []*datasets.FileChange{{Path: "a.py", Kind: datasets.Source, Edit: datasets.Content}},
		Reach:    []datasets.Reach{{Test: &datasets.TestFile{Path: "a"}, Distance: 1}},
	}
	suite.request.Unmined = false
	suite.request.Change = features.Fold(commit)
	hybrid := using(infer.StrategyHybridTestSkip)

	// Gligoric15 keeps a, Machalica19 b, and Herzig15 c.
	suite.expect(t, using(infer.StrategyHerzig15), "c|abd")
	suite.expect(t, hybrid, "abc|d")

	suite.request.Impact = &infer.Impact{Tests: map[string]string{"d": "loads code by name"}}
	suite.expect(t, hybrid, "abcd")
	suite.request.Impact = &infer.Impact{Unbounded: "a fixture changed"}
	suite.expect(t, hybrid, "abcd")
	suite.request.Impact = nil
	commit.Ancestry.TeamSize = 2
	suite.expect(t, hybrid, "abcd")
}

func TestATechniqueNamesAGateAndAStrategy(t *testing.T) {
	for _, c := range []struct {
		technique infer.Technique
		gate      infer.Gate
		strategy  infer.Strategy
	}{
		{"cisave", infer.GateCISave, infer.StrategyCISave},
		{"cisave_risk", infer.GateCISave, infer.StrategyCISaveRisk},
		{"hybridcisave", infer.GateHybridCISave, infer.StrategyHybridTestSkip},
		{"gligoric15", infer.GateGligoric15, infer.StrategyCISave},
		{"prio", infer.NoGate, infer.StrategyPrio},
	} {
		if c.technique.Gate() != c.gate || c.technique.Strategy() != c.strategy {
			t.Errorf("%s has the gate %q and the strategy %q", c.technique, c.technique.Gate(), c.technique.Strategy())
		}
	}
}
