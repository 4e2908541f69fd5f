package train

import (
	"hash/crc64"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

const (
	// A project has millions of passing (build, test) pairs, and a few thousand describe them.
	passingTestsPerProject = 4000
	// One broken build can fail every test, and would outweigh all the others.
	failingTestsPerBuild = 10
)

// projectSamples is the part of training that does not depend on the folds. It
// is drawn from one project alone, so no other project's labels can affect it.
type projectSamples struct {
	gate      func() []Sample
	stack     func() stackSamples
	described *describedSamples
}

type stackSamples struct {
	jin20, machalica19, testRisk []Sample
}

func newProjectSamples(project *datasets.Project, seed uint64) projectSamples {
	random := func() *rand.Rand {
		return rand.New(rand.NewPCG(seed, crc64.Checksum([]byte(project.Name), crc64.MakeTable(crc64.ISO))))
	}
	return projectSamples{
		gate:      sync.OnceValue(func() []Sample { return drawGate(project, random()) }),
		stack:     sync.OnceValue(func() stackSamples { return drawStack(project, random()) }),
		described: &describedSamples{byName: map[string][]Sample{}},
	}
}

func pick(row []float64, from, wanted []string) []float64 {
	picked := make([]float64, len(wanted))
	for i, name := range wanted {
		picked[i] = row[slices.Index(from, name)]
	}
	return picked
}

func drawStack(project *datasets.Project, random *rand.Rand) (samples stackSamples) {
	extractor := features.NewExtractor(nil)
	columns := extractor.Columns()
	jin20Columns := features.Jin20Columns()
	tests := testSampler{random: random, passing: reservoir{size: passingTestsPerProject}}
	replay.Walk(project, func(index int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		build := project.Builds[index]
		extracted := extractor.Extract(request.Change)
		// Jin20's model predicts first failures; its second phase handles the rest.
		if features.SubsequentFailure(history, request.Line) != 1 {
			samples.jin20 = append(samples.jin20, Sample{Build: index, Row: pick(extracted.Row, columns, jin20Columns), Failed: build.Failed, Weight: 1})
		}
		// If a failed build names no test, none of its tests is known to have passed.
		if failing := project.FailingTests(build); !build.Failed || len(failing) > 0 {
			tests.addBuild(index, extracted, slices.Collect(extracted.Candidates(history, request.Time)), failing)
		}
	})
	samples.machalica19 = tests.samples()
	samples.testRisk = drawTestRisk(project, tests.random)
	return samples
}

// testSampler keeps failing tests, and a uniform reservoir of passing ones.
type testSampler struct {
	random  *rand.Rand
	failing []Sample
	passing reservoir
}

func (s *testSampler) addBuild(build int, extracted *features.Extracted, candidates []features.Candidate, failing []*datasets.TestFile) {
	failed := map[string]bool{}
	for _, test := range failing {
		failed[test.Path] = true
	}
	var failures []features.Candidate
	for _, candidate := range candidates {
		if failed[candidate.Test.Path] {
			failures = append(failures, candidate)
			continue
		}
		if slot := s.passing.offer(s.random); slot != nil {
			*slot = Sample{Build: build, Row: extracted.TestRow(nil, candidate)}
		}
	}
	for _, i := range s.random.Perm(len(failures))[:min(len(failures), failingTestsPerBuild)] {
		s.failing = append(s.failing, Sample{Build: build, Row: extracted.TestRow(nil, failures[i]), Failed: true, Weight: 1})
	}
}

// samples is empty for a project whose logs name no test: it would only teach that tests never fail.
func (s *testSampler) samples() []Sample {
	if len(s.failing) == 0 {
		return nil
	}
	return slices.Concat(s.failing, s.passing.weighted())
}
