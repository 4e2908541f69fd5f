package eval

import (
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// testTruth is what really became of a test in a build, whether or not a policy ran it.
type testTruth struct {
	seconds float64
	failed  bool
	// newFailure means that it failed, and had not failed in its previous run.
	newFailure bool
	// truePositive means that it failed through a fault in the code, and not by chance or through its environment.
	truePositive bool
}

func isFailure(test testTruth) bool      { return test.failed }
func isNewFailure(test testTruth) bool   { return test.newFailure }
func isTruePositive(test testTruth) bool { return test.truePositive }

// timeCost is the test's duration, except that one which a report rounds to zero is not free.
func timeCost(test testTruth) float64 {
	const leastSeconds = 0.001
	return max(test.seconds, leastSeconds)
}

func unitCost(testTruth) float64 { return 1 }

// projectTruth holds the truth about every test of a project.
type projectTruth struct {
	// builds is indexed like the project's builds, and then like each build's tests.
	builds []testOrder
	// timed is false if no test has a duration. Each then counts as one second.
	timed bool
}

func newProjectTruth(project *datasets.Project) projectTruth {
	usual := newUsualDurations(project)
	isFalsePositive := project.FalsePositives()
	failedLastTime := map[string]bool{}

	truth := projectTruth{builds: make([]testOrder, len(project.Builds)), timed: len(usual.ofTest) > 0}
	for b, build := range project.Builds {
		truth.builds[b] = make(testOrder, len(build.Tests))
		for t, result := range build.Tests {
			truth.builds[b][t] = testTruth{
				seconds:      usual.secondsOf(result),
				failed:       result.Failed,
				newFailure:   result.Failed && !failedLastTime[result.Test],
				truePositive: result.Failed && !isFalsePositive(build, result),
			}
			failedLastTime[result.Test] = result.Failed
		}
	}
	return truth
}

// usualDurations stand in for the durations that were not recorded.
type usualDurations struct {
	// ofTest has the median of each test that was ever timed.
	ofTest map[string]float64
	// ofProject is the median of those, or one second if there are none.
	ofProject float64
}

func newUsualDurations(project *datasets.Project) usualDurations {
	recorded := map[string][]float64{}
	for _, build := range project.Builds {
		for _, result := range build.Tests {
			if !math.IsNaN(result.Seconds) {
				recorded[result.Test] = append(recorded[result.Test], result.Seconds)
			}
		}
	}

	usual := usualDurations{ofTest: map[string]float64{}, ofProject: 1}
	for test, seconds := range recorded {
		usual.ofTest[test] = float64(Median(seconds))
	}
	if len(usual.ofTest) > 0 {
		medians := slices.Collect(maps.Values(usual.ofTest))
		usual.ofProject = float64(Median(medians))
	}
	return usual
}

// secondsOf returns a result's own duration, or else its test's usual one, or else the project's.
func (u usualDurations) secondsOf(result datasets.TestResult) float64 {
	if !math.IsNaN(result.Seconds) {
		return result.Seconds
	}
	if seconds, ok := u.ofTest[result.Test]; ok {
		return seconds
	}
	return u.ofProject
}
