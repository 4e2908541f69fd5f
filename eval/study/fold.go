package study

import (
	"fmt"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/train"
)

// Measurements are what the questions need to know of one project. Only the fields for those asked are filled in.
// They are exported so that they can be stored with encoding/gob.
type Measurements struct {
	// Builds holds each variant's replay under each of its settings.
	Builds map[infer.Gate][]replay.Result
	// Tests is for RQ5, and is nil without per-test results.
	Tests *eval.TestResult
	// Rules is for RQ5 and RQ7.
	Rules RuleTotals
	// Gains and Importance are for RQ6. Importance has the AUC that is lost by shuffling each group of features.
	Gains      Gains
	Importance []float64
	// Times is for RQ8 and RQ9, and Language for RQ9.
	Times    StepTimes
	Language string
}

// RunFold measures the projects that a fold holds out, in the order of the dataset. Several folds may run at once.
func (s *Study) RunFold(number int) ([]Measurements, error) {
	f := s.newFold(number)
	if err := f.measure(); err != nil {
		return nil, err
	}
	if s.asks(8, 9) {
		if err := f.measureTimes(); err != nil {
			return nil, err
		}
	}
	if s.asks(9) {
		for i := range f.heldOut {
			f.measured[i].Language = languageOf(f.project(i))
		}
	}
	return f.measured, nil
}

// fold is the work on one fold of a study.
type fold struct {
	*Study
	number   int
	training *train.Corpus
	// heldOut has the indices in the judged corpus of the fold's projects, and measured has an entry for each of them.
	heldOut  []int
	measured []Measurements
}

func (s *Study) newFold(number int) *fold {
	heldOut := s.folds.Members(number)
	return &fold{
		Study:    s,
		number:   number,
		training: s.trainingCorpus(number),
		heldOut:  heldOut,
		measured: make([]Measurements, len(heldOut)),
	}
}

// project takes an index in heldOut.
func (f *fold) project(i int) *datasets.Project { return f.judged.Projects[f.heldOut[i]].Unpacked() }

func (f *fold) cacheKey(name string) string { return fmt.Sprintf("fold %d %s", f.number, name) }

// measure takes all the measurements that other work cannot disturb.
func (f *fold) measure() error {
	f.processors.RLock()
	defer f.processors.RUnlock()

	steps := []struct {
		needed  bool
		measure func() error
	}{
		{needed: true, measure: f.replayVariants},
		{needed: f.asks(5, 7), measure: f.measureRules},
		{needed: len(f.testPolicies()) > 0, measure: f.replayTests},
		{needed: f.asks(6), measure: f.measureGains},
		{needed: f.asks(6), measure: f.measureImportance},
	}
	for _, step := range steps {
		if !step.needed {
			continue
		}
		if err := step.measure(); err != nil {
			return err
		}
	}
	return nil
}

// eachHeldOut calls measure, in parallel, with each index in the fold's heldOut.
func eachHeldOut[T any](f *fold, measure func(i int) T) []T {
	results := make([]T, len(f.heldOut))
	parallel.Each(len(results), func(i int) { results[i] = measure(i) })
	return results
}

// measureWithEngine has note put a result in the measurements of each held-out project. The results come from the
// cache if it has them under the name. Otherwise measure works them out, with some parts of the fold's bundle.
func measureWithEngine[T any](
	f *fold,
	name string,
	parts train.Parts,
	measure func(*infer.Engine, *datasets.Project) T,
	note func(*Measurements, T),
) error {
	measureAll := func() ([]T, error) {
		engine, err := f.engine(parts)
		if err != nil {
			return nil, err
		}
		return eachHeldOut(f, func(i int) T { return measure(engine, f.project(i)) }), nil
	}
	results, err := cache.LoadOrCompute(f.cache, f.cacheKey(name), measureAll)
	if err != nil {
		return err
	}
	for i, result := range results {
		note(&f.measured[i], result)
	}
	return nil
}
