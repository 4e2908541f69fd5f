package train

import (
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// None of these settings was tuned. Depths and leaf sizes keep a bundle small.

// Jin20Forest is the learner of Jin20's first phase.
var Jin20Forest = trees.ForestSettings{Trees: 60, MaxDepth: 8, MinLeafRows: 20}

// jin20Learner stands in for "a risk of exactly zero", which only full-depth
// trees predict, with the risk below which a tenth of first failures fall.
func jin20Learner(seed uint64) learner {
	return learner{features.Jin20Columns(), Jin20Forest.Seeded(seed).Fit, 0.10}
}

// machalica19Learner aims, like the original, to keep 95% of failing tests.
func machalica19Learner(seed uint64) learner {
	settings := trees.BoostSettings{Trees: 60, Leaves: 31, MinLeafRows: 20, LearningRate: 0.1, L2: 1, Seed: seed}
	return learner{features.Machalica19Columns(), settings.Fit, 0.05}
}

func hybridLearner(seed uint64) learner {
	return learner{hybrid.VoteColumns(), trees.ForestSettings{Trees: 100, MinLeafRows: 20, Seed: seed}.Fit, 1 - infer.CautiousRecall}
}

// Voters is the first layer of the stack.
type Voters struct {
	bundle models.Bundle
	inner  [innerFolds]*hybrid.Voters
	folds  split
}

// OutOfFold returns voters that were fitted without the given build's project.
func (v *Voters) OutOfFold(project, build int) *hybrid.Voters {
	return v.inner[v.folds.fold(project, build)]
}

// FitVoters fits Jin20 and Machalica19.
func (c *Corpus) FitVoters() (*Voters, error) {
	if len(c.Projects) == 0 {
		return nil, errNoProject
	}
	jin20Samples := c.gather(features.Jin20Columns(), func(p int) []Sample { return c.samples[p].stack().jin20 })
	machalica19Samples := c.gather(features.Machalica19Columns(), c.TestSamples)
	voters := &Voters{folds: newSplit(c.Projects, c.seed)}
	jin20, err := jin20Learner(c.seed).crossFit(jin20Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	machalica19, err := machalica19Learner(c.seed).crossFit(machalica19Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	voters.bundle = *CautiousBundle()
	voters.bundle.Abdalkareem20, voters.bundle.Vocabulary = c.pretrained.CISkip.Member, c.pretrained.CISkip.Vocabulary
	voters.bundle.Saidani21 = c.pretrained.CISkip.Saidani21
	voters.bundle.Jin20, voters.bundle.Machalica19 = jin20.final, machalica19.final
	for fold := range voters.inner {
		inner := voters.bundle
		inner.Jin20, inner.Machalica19 = jin20.inner[fold], machalica19.inner[fold]
		voters.inner[fold], err = hybrid.NewVoters(&inner)
		if err != nil {
			return nil, err
		}
	}
	return voters, nil
}

// VoteCounts holds, for each of [hybrid.Votes.Pattern], the training builds that passed and that failed.
type VoteCounts [hybrid.VotePatterns]struct{ Passed, Failed int }

// FitStack fits HybridCISave on the six votes, where each build's votes come from
// models that never saw its project. Abdalkareem20 learns from other data, and is only carried along.
func (c *Corpus) FitStack() (bundle *models.Bundle, counts VoteCounts, err error) {
	voters, err := c.FitVoters()
	if err != nil {
		return nil, counts, err
	}
	samples := c.gather(hybrid.VoteColumns(), func(p int) (samples []Sample) {
		replay.Walk(c.Projects[p], func(build int, request infer.Request, history *features.History) {
			if infer.Judgeable(request.Change) {
				votes := voters.OutOfFold(p, build).Examine(request.Change).Votes(request.Build(), history)
				samples = append(samples, Sample{Build: build, Row: votes[:], Failed: c.Projects[p].Builds[build].Failed, Weight: 1})
			}
		})
		return samples
	})
	for _, sample := range slices.Concat(samples...) {
		if pattern, known := hybrid.Votes(sample.Row).Pattern(); known && sample.Failed {
			counts[pattern].Failed++
		} else if known {
			counts[pattern].Passed++
		}
	}
	hybrid, err := hybridLearner(c.seed).crossFit(samples, voters.folds, c.seed)
	voters.bundle.HybridCISave = hybrid.final
	return &voters.bundle, counts, err
}

// RefitHybrid fits only HybridCISave's forest again, on the votes that FitStack counted, less any that are dropped.
func (c *Corpus) RefitHybrid(counts VoteCounts) (*models.Model, error) {
	var samples []Sample
	for pattern, count := range counts {
		votes := hybrid.VotesOf(pattern)
		outcomes := c.blank([]Sample{{Row: votes[:], Weight: 1}, {Row: votes[:], Failed: true, Weight: 1}}, hybrid.VoteColumns())
		samples = slices.Concat(samples, slices.Repeat(outcomes[:1], count.Passed), slices.Repeat(outcomes[1:], count.Failed))
	}
	return hybridLearner(c.seed).fit(slices.Values(samples))
}
