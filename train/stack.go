package train

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// None of these settings was tuned. Depths and leaf sizes keep a bundle small.

// jin20Learner stands in for "a risk of exactly zero", which only full-depth
// trees predict, with the risk below which a tenth of first failures fall.
func jin20Learner(seed uint64) learner {
	return learner{features.Jin20Columns(), trees.ForestSettings{Trees: 60, MaxDepth: 8, MinLeafRows: 20, Seed: seed}.Fit, 0.10}
}

// machalica19Learner aims, like the original, to keep 95% of failing tests.
func machalica19Learner(seed uint64) learner {
	settings := trees.BoostSettings{Trees: 60, Leaves: 31, MinLeafRows: 20, LearningRate: 0.1, L2: 1, Seed: seed}
	return learner{features.Machalica19Columns(), settings.Fit, 0.05}
}

func hybridLearner(seed uint64) learner {
	return learner{infer.VoteColumns(), trees.ForestSettings{Trees: 100, MinLeafRows: 20, Seed: seed}.Fit, 1 - infer.DefaultRecall}
}

// Voters is the first layer of the stack.
type Voters struct {
	bundle models.Bundle
	inner  [innerFolds]*infer.Voters
	folds  split
}

// OutOfFold returns voters that were fitted without the given build's project.
func (v *Voters) OutOfFold(project, build int) *infer.Voters {
	return v.inner[v.folds.fold(project, build)]
}

// FitVoters fits Jin20 and Machalica19.
func (c *Corpus) FitVoters() (*Voters, error) {
	if len(c.Projects) == 0 {
		return nil, errNoProject
	}
	jin20Samples, machalica19Samples := make([][]Sample, len(c.Projects)), make([][]Sample, len(c.Projects))
	parallel.Each(len(c.Projects), func(p int) {
		jin20Samples[p], machalica19Samples[p] = c.samples[p].stack().jin20, c.samples[p].stack().machalica19
	})
	voters := &Voters{folds: newSplit(c.Projects, c.seed)}
	jin20, err := jin20Learner(c.seed).crossFit(jin20Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	machalica19, err := machalica19Learner(c.seed).crossFit(machalica19Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	voters.bundle = *cautiousBundle()
	voters.bundle.Abdalkareem20, voters.bundle.Vocabulary = c.pretrained.CISkip.Member, c.pretrained.CISkip.Vocabulary
	voters.bundle.Jin20, voters.bundle.Machalica19 = jin20.final, machalica19.final
	for fold := range voters.inner {
		inner := voters.bundle
		inner.Jin20, inner.Machalica19 = jin20.inner[fold], machalica19.inner[fold]
		if voters.inner[fold], err = infer.NewVoters(&inner); err != nil {
			return nil, err
		}
	}
	return voters, nil
}

// fitStack fits HybridCISave on the six votes, where each build's votes come from
// models that never saw its project. Abdalkareem20 learns from other data, and is only carried along.
func (c *Corpus) fitStack() (*models.Bundle, error) {
	voters, err := c.FitVoters()
	if err != nil {
		return nil, err
	}
	samples := make([][]Sample, len(c.Projects))
	parallel.Each(len(c.Projects), func(p int) {
		infer.Walk(c.Projects[p], func(build int, request infer.Request, history *infer.History) {
			if infer.Judgeable(request.Change) {
				votes := voters.OutOfFold(p, build).Examine(request.Change).Votes(request, history)
				samples[p] = append(samples[p], Sample{Build: build, Row: votes[:], Failed: c.Projects[p].Builds[build].Failed, Weight: 1})
			}
		})
	})
	hybrid, err := hybridLearner(c.seed).crossFit(samples, voters.folds, c.seed)
	voters.bundle.HybridCISave = hybrid.final
	return &voters.bundle, err
}
