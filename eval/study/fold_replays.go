package study

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/train"
)

// variantReplays is indexed by held-out project, and then by the variant's setting.
type variantReplays [][]replay.Result

// replayVariants fills in the measurements' Builds. Of the variants that are not in the cache, those with the same
// ablation have the same models, and so are replayed together.
func (f *fold) replayVariants() error {
	for i := range f.measured {
		f.measured[i].Builds = map[infer.Gate][]replay.Result{}
	}

	missingByAblation := map[string][]variant{}
	for _, v := range f.variants() {
		if replays, ok := cache.Load[variantReplays](f.cache, f.variantKey(v)); ok {
			f.noteReplays(v, replays)
		} else {
			missingByAblation[v.ablation.Name] = append(missingByAblation[v.ablation.Name], v)
		}
	}
	for _, ablation := range slices.Sorted(maps.Keys(missingByAblation)) {
		if err := f.replayTogether(missingByAblation[ablation]); err != nil {
			return err
		}
	}
	return nil
}

// variantKey names the setting whose risks are kept, since that depends on the study's target.
func (f *fold) variantKey(v variant) string {
	watched := f.experiment([]variant{v}).Watched
	return f.cacheKey(fmt.Sprint("variant ", v.name(), watched))
}

func (f *fold) noteReplays(v variant, replays variantReplays) {
	for i := range f.measured {
		f.measured[i].Builds[v.name()] = replays[i]
	}
}

// replayTogether replays variants that have the same ablation, and notes and caches the results of each.
func (f *fold) replayTogether(variants []variant) error {
	replayer, err := f.newReplayer(variants)
	if err != nil {
		return err
	}
	byProject := eachHeldOut(f, func(i int) []replay.Result { return replayer.Replay(f.project(i)).Builds })

	// Each project's results have the first variant's settings first.
	from := 0
	for _, v := range variants {
		to := from + len(v.settings)
		replays := make(variantReplays, len(byProject))
		for i, results := range byProject {
			replays[i] = results[from:to]
		}
		f.noteReplays(v, replays)
		if err := f.cache.Put(f.variantKey(v), replays); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// newReplayer fits the models for variants that have the same ablation.
func (f *fold) newReplayer(variants []variant) (*eval.Replayer, error) {
	ablation := variants[0].ablation
	experiment := f.experiment(variants)
	experiment.WithoutRules = ablation.Rules
	bundle, err := f.bundle(experiment.NeededModels(), ablation)
	if err != nil {
		return nil, err
	}
	replayer, err := eval.NewReplayer(experiment, bundle, f.training.Dropping(ablation.Columns))
	if err != nil {
		return nil, err
	}

	for _, v := range variants {
		if v.learner == nil {
			continue
		}
		stack, err := f.stack(noAblation)
		if err != nil {
			return nil, err
		}
		replayer = replayer.WithRivals(infer.Rivals{v.gate: v.learner.rival(stack.Votes, f.options.Seed)})
	}
	return replayer, nil
}

// replayTests fills in the measurements' Tests.
func (f *fold) replayTests() error {
	// The cache holds whole results, because encoding/gob refuses the nil Tests of some projects as items of a list.
	results, err := cache.LoadOrCompute(f.cache, f.cacheKey("tests"), f.replayTestPolicies)
	if err != nil {
		return err
	}
	for i, result := range results {
		f.measured[i].Tests = result.Tests
	}
	return nil
}

func (f *fold) replayTestPolicies() ([]eval.ProjectResult, error) {
	testRisk, err := f.training.FitTestRisk()
	if err != nil {
		return nil, err
	}
	bundle := train.CautiousBundle()
	bundle.TestRisk = testRisk

	experiment := f.experiment(nil)
	experiment.TestPolicies = f.testPolicies()
	replayer, err := eval.NewReplayer(experiment, bundle, nil)
	if err != nil {
		return nil, err
	}
	return eachHeldOut(f, func(i int) eval.ProjectResult { return replayer.Replay(f.project(i)) }), nil
}
