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
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

const (
	// flakyWeight is what a false positive counts for, beside a true failure.
	flakyWeight = 0.25
	// One broken build can fail every test. Its new failures together count as this many.
	onsetsPerBuild = 5
	// passesPerStratum is drawn from each walk of a project, for suspect and for other tests.
	passesPerStratum = 2500
)

// skippingShares are the shares of tests that run in each walk through a history.
// A model that has seen only full runs takes a test that it has stopped running for one that keeps passing.
var skippingShares = []float64{1, 0.6, 0.25}

// testRiskLearner has small trees, since there are only some hundreds of independent failures to learn from.
func testRiskLearner(seed uint64) learner {
	columns, trends := features.TestRiskColumns()
	settings := trees.BoostSettings{Trees: 100, Leaves: 8, MinLeafRows: 30, LearningRate: 0.1, L2: 10, Seed: seed}
	settings.Monotone = monotone(trends)
	return learner{columns: columns, grow: settings.Fit}
}

// TestRiskSamples returns the rows from which the risk of a test is learnt, for one project.
func (c *Corpus) TestRiskSamples(project int) []Sample { return c.samples[project].stack().testRisk }

// FitTestRisk trains on the projects that have per-test results, or else returns the pretrained model.
func (c *Corpus) FitTestRisk() (models.Member, error) {
	var projects []*datasets.Project
	var samples [][]Sample
	drawn := make([][]Sample, len(c.Projects))
	parallel.Each(len(drawn), func(p int) {
		if c.Projects[p].HasTestResults() {
			drawn[p] = c.TestRiskSamples(p)
		}
	})
	for p, project := range c.Projects {
		if len(drawn[p]) > 0 {
			projects = append(projects, project)
			samples = append(samples, drawn[p])
		}
	}
	if len(projects) == 0 {
		return c.pretrained.TestRisk, nil
	}
	l := testRiskLearner(c.seed)
	folds := newSplit(projects, c.seed)
	if c.isFold { // Inner folds would give only an AUC, which nobody reads of a fold.
		return l.fitAll(samples, folds, c.seed)
	}
	result, err := l.crossFit(samples, folds, c.seed)
	result.final.Threshold = 0
	return result.final, err
}

// drawTestRisk returns none for a project in which no test failed.
func drawTestRisk(project *datasets.Project, random *rand.Rand) (samples []Sample) {
	if !project.HasTestResults() {
		return nil
	}
	for _, share := range skippingShares {
		samples = append(samples, walkSkipping(project, share, random)...)
	}
	hideSources(samples, random)
	failures := 0.0
	for _, sample := range samples {
		failures += features.Bit(sample.Failed) * sample.Weight / float64(len(skippingShares))
	}
	if failures == 0 {
		return nil
	}
	// Halfway between counting every failure, and every project, the same.
	for i := range samples {
		samples[i].Weight *= math.Sqrt(200 / (failures + 20))
	}
	return samples
}

// hideSources takes durations from some samples, and the import graph from some.
// Many histories lack one. Without this, a missing duration would be learnt to
// mean a new test, and a missing distance a change that is wholly unknown.
func hideSources(samples []Sample, random *rand.Rand) {
	const share = 0.3
	columns, _ := features.TestRiskColumns()
	seconds := slices.Index(columns, "test_relative_seconds")
	distance := slices.Index(columns, "test_distance")
	for _, sample := range samples {
		if random.Float64() < share {
			sample.Row[seconds] = math.NaN()
		}
		if random.Float64() < share && sample.Row[distance] > 0 {
			sample.Row[distance] = math.NaN()
		}
	}
}

// failureWeights returns one for each of a build's tests, as its history makes them look.
func failureWeights(build datasets.Build, history *features.History, isFalsePositive func(datasets.Build, datasets.TestResult) bool) []float64 {
	isOnset := func(result datasets.TestResult) bool {
		return result.Failed && !history.TestState(result.Test).Failing
	}
	weights := make([]float64, len(build.Tests))
	onsets := 0.0
	for _, result := range build.Tests {
		onsets += features.Bit(isOnset(result))
	}
	for t, result := range build.Tests {
		weights[t] = 1
		if isOnset(result) {
			weights[t] = min(1, onsetsPerBuild/onsets)
		}
		if isFalsePositive(build, result) {
			weights[t] *= flakyWeight
		}
	}
	return weights
}

// walkSkipping takes features from a history in which only a share of the tests ran, and labels from all of them.
func walkSkipping(project *datasets.Project, share float64, random *rand.Rand) (samples []Sample) {
	columns, _ := features.TestRiskColumns()
	sinceFailure := slices.Index(columns, "test_runs_since_failure")
	changed := slices.Index(columns, "test_changed")
	// Passes of suspect tests are rare, and are what tells how far to suspect them.
	suspects := reservoir{size: passesPerStratum}
	others := reservoir{size: passesPerStratum}
	isFalsePositive := project.FalsePositives()
	replay.WalkTests(project, func(build int, request infer.Request, history *features.History) []bool {
		weights := failureWeights(project.Builds[build], history, isFalsePositive)
		history.TestRows(request.Tests, request.Commits, func(test int, row []float64) {
			passes := &others
			if row[sinceFailure] < 10 || row[changed] == 1 {
				passes = &suspects
			}
			if project.Builds[build].Tests[test].Failed {
				samples = append(samples, Sample{Build: build, Row: slices.Clone(row), Failed: true, Weight: weights[test]})
			} else if slot := passes.offer(random); slot != nil {
				*slot = Sample{Build: build, Row: slices.Clone(row)}
			}
		})
		return imitateSkipping(request, history, share, random)
	})
	return slices.Concat(samples, suspects.weighted(), others.weighted())
}

// imitateSkipping favours what a trained model does, with noise. It uses no
// model, so that a project's samples owe nothing to any other project's labels.
func imitateSkipping(request infer.Request, history *features.History, share float64, random *rand.Rand) (ran []bool) {
	const auditOneIn = 20
	if share == 1 || random.IntN(auditOneIn) == 0 {
		return slices.Repeat([]bool{true}, len(request.Tests))
	}
	ran = make([]bool, len(request.Tests))
	order := make([]int, len(ran))
	priorities := make([]float64, len(ran))
	for i, test := range request.Tests {
		state := history.TestState(test.String())
		seconds := state.Seconds
		if math.IsNaN(seconds) {
			seconds = 1
		}
		order[i] = i
		ran[i] = state.Failing || state.Runs == 0
		priorities[i] = math.Log(float64((1+state.Failures)*(1+state.LeftOut))/(seconds+0.001))/2 + random.NormFloat64()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(priorities[b], priorities[a]) })
	for _, i := range order[:int(math.Ceil(share*float64(len(order))))] {
		ran[i] = true
	}
	return ran
}
