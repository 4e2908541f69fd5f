package eval

import (
	"math"

	"github.com/cisave/cisave/datasets"
)

// testTruth is what became of a test in a build, with hindsight.
type testTruth struct {
	seconds float64
	failed  bool
	// isNew means that it failed, and had not in its previous run. truePositive means that the failure was the code's fault.
	isNew, truePositive bool
}

// cost keeps a test that a report rounds to nothing from being free.
func (t testTruth) cost() float64 { return max(t.seconds, 0.001) }

// projectTruth is indexed like a project's builds and their tests.
type projectTruth struct {
	builds [][]testTruth
	// timed is false if no test has a duration. Each then counts as a second.
	timed bool
}

// newProjectTruth gives a result without a duration its test's median, or else the project's.
func newProjectTruth(project *datasets.Project) projectTruth {
	times := map[string][]float64{}
	for _, build := range project.Builds {
		for _, result := range build.Tests {
			if !math.IsNaN(result.Seconds) {
				times[result.Test] = append(times[result.Test], result.Seconds)
			}
		}
	}
	usualOf := map[string]float64{}
	medians := []float64{}
	usual := 1.0
	for test, seconds := range times {
		usualOf[test] = float64(Median(seconds))
		medians = append(medians, usualOf[test])
	}
	truth := projectTruth{builds: make([][]testTruth, len(project.Builds)), timed: len(times) > 0}
	if truth.timed {
		usual = float64(Median(medians))
	}
	failing := map[string]bool{}
	isFalsePositive := project.FalsePositives()
	for b, build := range project.Builds {
		truth.builds[b] = make([]testTruth, len(build.Tests))
		for t, result := range build.Tests {
			seconds := result.Seconds
			known := true
			if math.IsNaN(seconds) {
				seconds, known = usualOf[result.Test]
			}
			if !known {
				seconds = usual
			}
			truth.builds[b][t] = testTruth{seconds, result.Failed, result.Failed && !failing[result.Test], result.Failed && !isFalsePositive(build, result)}
			failing[result.Test] = result.Failed
		}
	}
	return truth
}
