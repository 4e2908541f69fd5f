package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

const (
	// A project has millions of pairs of a build and a passing test, and a few thousand describe them.
	passingTestsPerProject = 4000
	// One broken build can fail every test, and would outweigh all the others.
	failingTestsPerBuild = 10
)

// drawVoters returns a project's samples for the two voters that learn from builds.
func drawVoters(project *datasets.Project, random *rand.Rand) (jin20, machalica19 []Sample) {
	extractor := features.NewExtractor(nil)
	columns := extractor.Columns()
	jin20Columns := features.Jin20Columns()
	tests := testSampler{random: random, passing: reservoir{size: passingTestsPerProject}}
	replay.Walk(project, func(place int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		build := project.Builds[place]
		extracted := extractor.Extract(request.Change)
		// Jin20's model predicts only first failures. Its second phase handles those that follow.
		if features.SubsequentFailure(history, request.Line) != 1 {
			row := pickColumns(extracted.Row, columns, jin20Columns)
			jin20 = append(jin20, Sample{Build: place, Row: row, Failed: build.Failed, Weight: 1})
		}
		// If a failed build names no test, none of its tests is known to have passed.
		if failing := project.FailingTests(build); !build.Failed || len(failing) > 0 {
			candidates := slices.Collect(extracted.Candidates(history, request.Time))
			tests.addBuild(place, extracted, candidates, failing)
		}
	})
	return jin20, tests.samples()
}

// testSampler keeps some failing tests of each build, and a uniform sample of the passing ones.
type testSampler struct {
	random  *rand.Rand
	failing []Sample
	passing reservoir
}

func (s *testSampler) addBuild(
	build int, extracted *features.Extracted, candidates []features.Candidate, failing []*datasets.TestFile,
) {
	failed := map[string]bool{}
	for _, test := range failing {
		failed[test.Path] = true
	}
	var failures []features.Candidate
	for _, candidate := range candidates {
		if failed[candidate.Test.Path] {
			failures = append(failures, candidate)
		} else if slot := s.passing.offer(s.random); slot != nil {
			*slot = testSample(build, extracted, candidate)
		}
	}
	shuffled := s.random.Perm(len(failures))
	for _, i := range shuffled[:min(len(shuffled), failingTestsPerBuild)] {
		sample := testSample(build, extracted, failures[i])
		sample.Failed = true
		s.failing = append(s.failing, sample)
	}
}

func testSample(build int, extracted *features.Extracted, candidate features.Candidate) Sample {
	row := extracted.TestRow(nil, candidate)
	return Sample{Build: build, Row: row, Weight: 1, Test: candidate.Test.Path, Seconds: math.NaN()}
}

// samples is empty for a project whose logs name no test, which would only teach that tests never fail.
func (s *testSampler) samples() []Sample {
	if len(s.failing) == 0 {
		return nil
	}
	return slices.Concat(s.failing, s.passing.weighted())
}
