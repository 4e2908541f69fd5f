package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

const (
	// flakyWeight is what a false positive counts for, beside a true failure.
	flakyWeight = 0.25
	// One broken build can fail every test. Its new failures together count as at most this many.
	onsetsPerBuild = 5
	// passesPerStratum is drawn from each walk through a project, once for suspect tests and once for the others.
	passesPerStratum = 2500
)

// runningShares are the shares of the tests that run in each walk through a history.
// A model that had seen only full runs would take a test that it has stopped running for one that keeps passing.
var runningShares = []float64{1, 0.6, 0.25}

// drawTestRisk returns a project's samples for the model of tests. There are none if no test ever failed.
func drawTestRisk(project *datasets.Project, random *rand.Rand) []Sample {
	if !project.HasTestResults() {
		return nil
	}
	var samples []Sample
	for _, share := range runningShares {
		samples = append(samples, walkRunningShare(project, share, random)...)
	}
	hideSomeFeatures(samples, random)

	failures := 0.0
	for _, sample := range samples {
		failures += features.Bit(sample.Failed) * sample.Weight / float64(len(runningShares))
	}
	if failures == 0 {
		return nil
	}
	// The square root lies halfway between counting every failure the same, and every project the same.
	projectWeight := math.Sqrt(200 / (failures + 20))
	for i := range samples {
		samples[i].Weight *= projectWeight
	}
	return samples
}

func testRiskColumn(name string) int {
	columns, _ := features.TestRiskColumns()
	return slices.Index(columns, name)
}

// hideSomeFeatures takes the duration from some samples, and the import graph from some, since many histories lack one.
// Otherwise a missing duration would be learnt to mean a new test, and a missing distance a wholly unknown change.
func hideSomeFeatures(samples []Sample, random *rand.Rand) {
	const share = 0.3
	seconds := testRiskColumn("test_relative_seconds")
	distance := testRiskColumn("test_distance")
	for _, sample := range samples {
		if random.Float64() < share {
			sample.Row[seconds] = math.NaN()
		}
		if random.Float64() < share && sample.Row[distance] > 0 {
			sample.Row[distance] = math.NaN()
		}
	}
}

// walkRunningShare takes features from a history in which only a share of the tests ran, and labels from all of them.
func walkRunningShare(project *datasets.Project, share float64, random *rand.Rand) []Sample {
	// A test is suspect if it changed, or failed in its last ten runs.
	// Its passes are rare, and are what tells how far to suspect it, so they are sampled apart.
	const suspectRuns = 10
	sinceFailure := testRiskColumn("test_runs_since_failure")
	changed := testRiskColumn("test_changed")
	suspects := reservoir{size: passesPerStratum}
	others := reservoir{size: passesPerStratum}
	var failures []Sample

	isFalsePositive := project.FalsePositives()
	replay.WalkTests(project, func(place int, request infer.Request, history *features.History) []bool {
		build := project.Builds[place]
		weights := failureWeights(build, history, isFalsePositive)
		history.TestRows(request.Tests, request.Commits, func(test int, row []float64) {
			result := build.Tests[test]
			sample := Sample{Build: place, Failed: result.Failed, Test: result.Test, Seconds: result.Seconds}
			if result.Failed {
				sample.Row = slices.Clone(row)
				sample.Weight = weights[test]
				failures = append(failures, sample)
				return
			}
			passes := &others
			if row[sinceFailure] < suspectRuns || row[changed] == 1 {
				passes = &suspects
			}
			if slot := passes.offer(random); slot != nil {
				sample.Row = slices.Clone(row)
				*slot = sample
			}
		})
		return imitateSkipping(request.Tests, history, share, random)
	})
	return slices.Concat(failures, suspects.weighted(), others.weighted())
}

// failureWeights returns what the failure of each of a build's tests would count for.
func failureWeights(
	build datasets.Build, history *features.History, isFalsePositive func(datasets.Build, datasets.TestResult) bool,
) []float64 {
	isOnset := func(result datasets.TestResult) bool {
		return result.Failed && !history.TestState(result.Test).Failing
	}
	onsets := 0.0
	for _, result := range build.Tests {
		onsets += features.Bit(isOnset(result))
	}
	weights := make([]float64, len(build.Tests))
	for i, result := range build.Tests {
		weights[i] = 1
		if isOnset(result) {
			weights[i] = min(1, onsetsPerBuild/onsets)
		}
		if isFalsePositive(build, result) {
			weights[i] *= flakyWeight
		}
	}
	return weights
}

// imitateSkipping says which tests run. It favours those that a trained model would, with noise.
// It uses no model, so that a project's samples owe nothing to any other project's labels.
func imitateSkipping(tests []datasets.TestID, history *features.History, share float64, random *rand.Rand) []bool {
	if share == 1 || random.IntN(imitatedAuditOneIn) == 0 {
		return slices.Repeat([]bool{true}, len(tests))
	}
	ran := make([]bool, len(tests))
	order := make([]int, len(tests))
	priorities := make([]float64, len(tests))
	for i, test := range tests {
		state := history.TestState(test.String())
		ran[i] = state.Failing || state.Runs == 0
		order[i] = i
		priorities[i] = roughPriority(state) + random.NormFloat64()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(priorities[b], priorities[a]) })
	running := int(math.Ceil(share * float64(len(tests))))
	for _, test := range order[:running] {
		ran[test] = true
	}
	return ran
}

// roughPriority is higher for a test that is quick, has failed often, or has been left out for long.
func roughPriority(state features.TestState) float64 {
	seconds := state.Seconds
	if math.IsNaN(seconds) {
		seconds = 1
	}
	worth := float64((1 + state.Failures) * (1 + state.LeftOut))
	return math.Log(worth/(seconds+0.001)) / 2
}
