package infer_test

import (
	"math"
	"path"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Every expected value in this file was worked by hand.

func TestRiskPerSecondAndItsCuts(t *testing.T) {
	// Only c has failed. The risks a second are 0.1/8, 0.1/1, 0.4/5, 0.1/4 and 0.1/2, and the risks add up to 0.8.
	seconds := []float64{8, 1, 5, 4, 2}
	suite := newSampleSuite(seconds, 1, pastBuild{failed: "c"}, pastBuild{})
	suite.expect(t, infer.Policy{}, "bceda")
	suite.expect(t, using(infer.StrategyCISaveRisk), "cabde")

	suite.expect(t, cut(infer.ByTime, 8), "bce|da")
	suite.expect(t, cut(infer.ByTime, 4), "be|cda")
	suite.expect(t, cut(infer.ByTime, 0.5), "b|ceda")
	suite.expect(t, cut(infer.ByPercent, 60), "bced|a")
	suite.expect(t, cut(infer.ByPercent, 100), "bceda")

	// a holds an eighth of the risk, and d another.
	suite.expect(t, cut(infer.ByRecall, 0.88), "bceda")
	suite.expect(t, cut(infer.ByRecall, 0.87), "bced|a")
	suite.expect(t, cut(infer.ByRecall, 0.74), "bce|da")
	suite.expect(t, cut(infer.ByRecall, 0), "b|ceda")

	// The guard for recent failures is paid for first.
	guarded := cut(infer.ByTime, 4)
	guarded.Guards = infer.Guards(true)
	suite.expect(t, guarded, "c|beda")

	// While c is failing it stays, and the others' risk of 0.4 is all that counts.
	suite = newSampleSuite(seconds, 1, pastBuild{failed: "c"})
	suite.expect(t, cut(infer.ByRecall, 0.87), "bceda")
	suite.expect(t, cut(infer.ByRecall, 0), "bc|eda")

	// Without times, a percentage counts tests, and seconds cut nothing.
	suite = newSampleSuite(slices.Repeat([]float64{math.NaN()}, 4), 1, pastBuild{failed: "c"})
	suite.expect(t, cut(infer.ByPercent, 50), "ca|bd")
	suite.expect(t, cut(infer.ByTime, 1), "cabd")
}

func TestTestsThatBreakTogetherAllowADeeperCut(t *testing.T) {
	// Each test holds a quarter of the risk. Leaving one out misses a quarter of the lone failures.
	// After three pairs, and with the three lone failures that are assumed, it misses (1/4 + 1/16) / 2 = 0.156.
	seconds := []float64{1, 2, 3, 4}
	alone := []pastBuild{{failed: "a"}, {failed: "b"}, {failed: "c"}, {failed: "d"}, {}}
	newSampleSuite(seconds, 1, alone...).expect(t, cut(infer.ByRecall, 0.84), "abcd")

	inPairs := newSampleSuite(seconds, 1, []pastBuild{{failed: "ab"}, {failed: "cd"}, {failed: "ab"}, {}}...)
	inPairs.expect(t, cut(infer.ByRecall, 0.84), "abc|d")
	inPairs.expect(t, cut(infer.ByRecall, 0.85), "abcd")
}

func TestNoCutInDoubtOrOfATestThatNeverRan(t *testing.T) {
	suite := newSampleSuite([]float64{1, 2}, 1, pastBuild{})
	suite.addTest("z")
	suite.expect(t, cut(infer.ByRecall, 0), "az|b")

	suite.request.Unmined = false
	suite.expect(t, cut(infer.ByRecall, 0), "abz")
	suite.expect(t, cut(infer.ByTime, 1), "abz")
	suite.expect(t, using(infer.StrategyFreqSelect), "abz")
}

func TestOneSlowRunDoesNotPriceATestOut(t *testing.T) {
	suite := newSampleSuite([]float64{1, 2}, 1, pastBuild{})
	for _, want := range []string{"a|b", "b|a"} {
		suite.history.Observe(features.Run{Results: []datasets.TestResult{{Test: "a", Seconds: 900}}})
		suite.expect(t, cut(infer.ByTime, 2), want)
	}
}

func TestABudgetPaysForWhatReallyRuns(t *testing.T) {
	// This runner runs a folder whole, so the quick test q/a costs 10 s. The command has never run n.
	suite := newSampleSuite(nil, 1)
	suite.request.UnitOf = path.Dir
	results := []datasets.TestResult{{Test: "q/a", Seconds: 1}, {Test: "q/b", Seconds: 9}, {Test: "r/a", Seconds: 3}}
	suite.history.Observe(features.Run{Results: results})
	for _, file := range []string{"q/a", "q/b", "r/a", "n"} {
		suite.addTest(file)
	}
	for seconds, want := range map[float64]string{4: "nr/a|q/aq/b", 10: "q/anq/b|r/a", 0.1: "q/anq/b|r/a"} {
		policy := cut(infer.ByTime, seconds)
		policy.Guards = infer.Guards(true)
		suite.expect(t, policy, want)
	}
}

func TestTheCasesOfAFileAreOrderedAndCutOneByOne(t *testing.T) {
	suite := newSampleSuite(nil, 1)
	suite.request.UnitOf = path.Dir
	suite.request.Tests = []datasets.TestID{{File: "f", Case: "slow"}, {File: "f", Case: "quick"}}
	results := []datasets.TestResult{{Test: "f::slow", Seconds: 9}, {Test: "f::quick", Seconds: 1}}
	suite.history.Observe(features.Run{Results: results})
	suite.expect(t, cut(infer.ByTime, 2), "f::quick|f::slow")
}
