// Package train fits HybridCISave's stack of models across projects.
//
// Jin20 and Machalica19 are fitted first. The gate is then fitted on the six
// votes, where each build's votes come from models that never saw its project.
// Abdalkareem20 learns from other data, and is only carried along. The risk of
// single tests is learnt apart, from per-test results.
package train

import (
	"errors"
	"slices"

	"github.com/cisave/cisave/datasets"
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

func gateLearner(seed uint64) learner {
	return learner{infer.VoteColumns(), trees.ForestSettings{Trees: 100, MinLeafRows: 20, Seed: seed}.Fit, 1 - DefaultRecall}
}

// DefaultRecall is the share of failing builds that a bundle's own threshold aims to run.
const DefaultRecall = 0.99

// Corpus is a set of projects, with the samples that every fold can reuse.
type Corpus struct {
	Projects   []*datasets.Project
	samples    []projectSamples
	pretrained Pretrained
	seed       uint64
	// isFold means that it is what is left for training in a cross-validation.
	isFold bool
}

// Pretrained holds the models that a dataset may have nothing to train on.
type Pretrained struct {
	CISkip   CISkipModel
	TestRisk models.Member
}

// PretrainedOf returns those of a bundle.
func PretrainedOf(bundle *models.Bundle) Pretrained {
	return Pretrained{CISkipModel{bundle.Abdalkareem20, bundle.Vocabulary}, bundle.TestRisk}
}

// NewCorpus draws the training samples of each project.
func NewCorpus(projects []*datasets.Project, pretrained Pretrained, seed uint64) *Corpus {
	corpus := &Corpus{Projects: projects, samples: make([]projectSamples, len(projects)), pretrained: pretrained, seed: seed}
	parallel.Each(len(projects), func(p int) { corpus.samples[p] = drawSamples(projects[p], seed) })
	return corpus
}

// TestSamples returns the rows from which Machalica19 learns about a project.
func (c *Corpus) TestSamples(project int) []Sample { return c.samples[project].machalica19 }

// without returns the corpus less the projects of one fold.
func (c *Corpus) without(fold int, folds []int) *Corpus {
	rest := &Corpus{pretrained: c.pretrained, seed: c.seed, isFold: true}
	for p, project := range c.Projects {
		if folds[p] != fold {
			rest.Projects, rest.samples = append(rest.Projects, project), append(rest.samples, c.samples[p])
		}
	}
	return rest
}

// Voters is the first layer of the stack.
type Voters struct {
	bundle models.Bundle // without a gate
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
		return nil, errors.New("there is no project to train on")
	}
	var jin20Samples, machalica19Samples [][]Sample
	for _, samples := range c.samples {
		jin20Samples, machalica19Samples = append(jin20Samples, samples.jin20), append(machalica19Samples, samples.machalica19)
	}
	voters := &Voters{folds: newSplit(c.Projects, c.seed)}
	jin20, err := jin20Learner(c.seed).crossFit(jin20Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	machalica19, err := machalica19Learner(c.seed).crossFit(machalica19Samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	voters.bundle = models.Bundle{Abdalkareem20: c.pretrained.CISkip.Member, Vocabulary: c.pretrained.CISkip.Vocabulary, Jin20: jin20.final, Machalica19: machalica19.final}
	for fold := range voters.inner {
		inner := voters.bundle
		inner.Jin20, inner.Machalica19 = jin20.inner[fold], machalica19.inner[fold]
		if voters.inner[fold], err = infer.NewVoters(&inner); err != nil {
			return nil, err
		}
	}
	return voters, nil
}

// Fit trains a bundle on every project of the corpus.
func (c *Corpus) Fit() (*models.Bundle, error) {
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
	gate, err := gateLearner(c.seed).crossFit(samples, voters.folds, c.seed)
	if err != nil {
		return nil, err
	}
	voters.bundle.Gate = gate.final
	voters.bundle.TestRisk, err = c.FitTestRisk()
	return &voters.bundle, err
}

// FitFolds trains one bundle without each fold of projects. It returns the
// bundles, and each project's fold. There are no more folds than projects.
func (c *Corpus) FitFolds(count int, foldDone func()) (bundles []*models.Bundle, folds []int, err error) {
	if count < 2 || len(c.Projects) < 2 {
		return nil, nil, errors.New("cross-validation needs at least two projects and two folds")
	}
	folds = AssignFolds(c.Projects, count, c.seed)
	bundles = make([]*models.Bundle, slices.Max(folds)+1)
	err = parallel.Try(len(bundles), func(fold int) (err error) {
		defer foldDone()
		bundles[fold], err = c.without(fold, folds).Fit()
		return err
	})
	return bundles, folds, err
}
