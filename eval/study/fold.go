package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// Measurements are what the questions need to know of one project. They can be stored with encoding/gob.
type Measurements struct {
	// Builds is by arm, and then by setting.
	Builds     map[infer.Gate][]replay.Result
	Tests      *eval.TestResult
	Rules      ruleTotals
	Gains      voteGains
	Importance []float64
	Times      projectTimes
	Language   string
}

// fold fits models when they are first needed, and measures the projects that it holds out.
type fold struct {
	*Study
	number int
	held   []int
	corpus *train.Corpus
}

func (s *Study) newFold(number int) *fold {
	return &fold{s, number, s.experiment(nil).Held(number), s.training(number)}
}

// RunFold measures the projects that a fold holds out. Several folds may run at once.
func (s *Study) RunFold(number int) (held []Measurements, err error) {
	f := s.newFold(number)
	all := make([]Measurements, len(s.folds))
	s.quiet.RLock()
	err = f.measure(all)
	s.quiet.RUnlock()
	if err == nil && s.asks(8, 9) {
		err = f.time(all)
	}
	for _, p := range f.held {
		if s.asks(9) {
			all[p].Language = languageOf(f.project(p))
		}
		held = append(held, all[p])
	}
	return held, err
}

func (f *fold) key(name string) string { return fmt.Sprint("fold ", f.number, " ", name) }

type fittedStack struct {
	Bundle *models.Bundle
	Votes  train.VoteCounts
}

func (f *fold) stack(a Ablation) (fittedStack, error) {
	if a.drops(hybrid.VoteColumns()) && !a.drops(voterColumns()) {
		stack, err := f.stack(Ablation{})
		if err == nil {
			stack.Bundle.HybridCISave.Model, err = f.corpus.Dropping(a.Columns).RefitHybrid(stack.Votes)
		}
		return stack, err
	} else if !a.drops(voterColumns()) {
		a = Ablation{}
	}
	return cache.LoadOrCompute(f.kept, f.key("stack "+a.Name), func() (stack fittedStack, err error) {
		stack.Bundle, stack.Votes, err = f.corpus.Dropping(a.Columns).FitStack()
		return stack, err
	})
}

// bundle returns the fold's models, as an ablation leaves them.
func (f *fold) bundle(parts train.Parts, a Ablation) (*models.Bundle, error) {
	bundle := train.CautiousBundle()
	if parts.Stack {
		stack, err := f.stack(a)
		if err != nil {
			return nil, err
		}
		bundle = stack.Bundle
	}
	if !parts.Gate {
		return bundle, nil
	}
	gate, err := cache.LoadOrCompute(f.kept, f.key("gate "+a.Name), func() (gate models.Bundle, err error) {
		gate.Gate, gate.Calibration, err = f.corpus.Dropping(a.Columns).FitGate()
		return gate, err
	})
	bundle.Gate = gate.Gate
	bundle.Calibration = gate.Calibration
	return bundle, err
}

// fitting returns a way to get some of the fold's models for whole builds, unablated.
func (f *fold) fitting(parts train.Parts) func() (*models.Bundle, error) {
	return func() (*models.Bundle, error) { return f.bundle(parts, Ablation{}) }
}

func (f *fold) fitTestRisk() (bundle *models.Bundle, err error) {
	bundle = train.CautiousBundle()
	bundle.TestRisk, err = f.corpus.FitTestRisk()
	return bundle, err
}

// pass measures each held-out project with the models that fit gives, unless that has been done, and hands each result to keep.
func pass[T any](f *fold, name string, fit func() (*models.Bundle, error), measure func(d eval.Decider, project int) T, keep func(project int, result T)) error {
	results, err := cache.LoadOrCompute(f.kept, f.key(name), func() ([]T, error) {
		bundle, err := fit()
		if err != nil {
			return nil, err
		}
		d, err := eval.Experiment{}.NewDecider(bundle, nil)
		if err != nil {
			return nil, err
		}
		results := make([]T, len(f.held))
		parallel.Each(len(f.held), func(h int) { results[h] = measure(d, f.held[h]) })
		return results, nil
	})
	for h, result := range results {
		keep(f.held[h], result)
	}
	return err
}

func (f *fold) project(p int) *datasets.Project { return f.judged.Projects[p] }

func (f *fold) measure(all []Measurements) error {
	stack := f.fitting(train.Parts{Stack: true})
	err := f.replay(all)
	if err == nil && f.asks(5, 7) {
		err = pass(f, "rules", stack, func(d eval.Decider, p int) ruleTotals { return totalRules(d.Engine, f.project(p), f.Team) }, func(p int, totals ruleTotals) { all[p].Rules = totals })
	}
	if x := f.experiment(nil); err == nil && len(f.testArms()) > 0 {
		x.Arms = f.testArms()
		err = pass(f, "tests", f.fitTestRisk, func(d eval.Decider, p int) eval.ProjectResult { return x.Replay(d, f.project(p)) }, func(p int, result eval.ProjectResult) { all[p].Tests = result.Tests })
	}
	if err == nil && f.asks(6) {
		err = cmp.Or(
			pass(f, "gains", stack, func(d eval.Decider, p int) voteGains { return gainsOfVotes(d.Engine, f.project(p)) }, func(p int, gains voteGains) { all[p].Gains = gains }),
			pass(f, "importance", f.fitting(train.Parts{Gate: true}), func(d eval.Decider, p int) []float64 {
				return permutationImportance(d.Bundle.Gate.Model, f.judged.GateSamples(p), f.Seed)
			}, func(p int, losses []float64) { all[p].Importance = losses }))
	}
	return err
}

func (f *fold) time(all []Measurements) error {
	f.quiet.Lock()
	defer f.quiet.Unlock()
	return pass(f, "times", f.fitting(train.Whole), func(d eval.Decider, p int) projectTimes { return timeProject(d.Engine, f.project(p)) }, func(p int, times projectTimes) { all[p].Times = times })
}

func (f *fold) armKey(a arm) string {
	return f.key(fmt.Sprint("arm ", a.name(), f.experiment([]arm{a}).Watched))
}

// replay takes the arms that have not been replayed before. Those with the same models go together, and so share their work.
func (f *fold) replay(all []Measurements) error {
	missing := map[string][]arm{}
	for _, p := range f.held {
		all[p].Builds = map[infer.Gate][]replay.Result{}
	}
	keep := func(a arm, replayed [][]replay.Result) {
		for h, p := range f.held {
			all[p].Builds[a.name()] = replayed[h]
		}
	}
	for _, a := range f.arms() {
		if replayed, found := cache.Load[[][]replay.Result](f.kept, f.armKey(a)); found {
			keep(a, replayed)
		} else {
			name := cmp.Or(a.ablation, &Ablation{}).Name
			missing[name] = append(missing[name], a)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		together, err := f.replayTogether(missing[name])
		if err != nil {
			return err
		}
		for _, a := range missing[name] {
			own := make([][]replay.Result, len(together))
			for h := range together {
				own[h] = together[h][:len(a.settings)]
				together[h] = together[h][len(a.settings):]
			}
			keep(a, own)
			if err := f.kept.Put(f.armKey(a), own); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fold) replayTogether(arms []arm) ([][]replay.Result, error) {
	x := f.experiment(arms)
	ablation := *cmp.Or(arms[0].ablation, &Ablation{})
	x.WithoutRules = ablation.Rules
	bundle, err := f.bundle(x.Parts(), ablation)
	if err != nil {
		return nil, err
	}
	d, err := x.NewDecider(bundle, f.corpus.Dropping(ablation.Columns))
	if err != nil {
		return nil, err
	}
	for _, a := range arms {
		if a.learner != nil {
			stack, err := f.stack(Ablation{})
			if err != nil {
				return nil, err
			}
			d.Engine = d.Engine.WithRivals(infer.Rivals{a.technique: a.learner.rival(stack.Votes, f.Seed)})
		}
	}
	replayed := make([][]replay.Result, len(f.held))
	parallel.Each(len(f.held), func(h int) { replayed[h] = x.Replay(d, f.project(f.held[h])).Builds })
	return replayed, nil
}
