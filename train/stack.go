package train

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// None of the settings in this file was tuned. The depths and leaf sizes keep a bundle small.

// Jin20Forest is the learner of Jin20's first phase.
var Jin20Forest = trees.ForestSettings{Trees: 60, MaxDepth: 8, MinLeafRows: 20}

// jin20Learner skips a build below the risk under which a tenth of first failures fall.
// The paper skips at a risk of exactly zero, which only trees of full depth predict.
func jin20Learner(seed uint64) learner {
	return learner{columns: features.Jin20Columns(), grow: Jin20Forest.Seeded(seed).Fit, missedShare: 0.10}
}

// machalica19Learner aims, like the original, to keep 95% of failing tests.
func machalica19Learner(seed uint64) learner {
	settings := trees.BoostSettings{Trees: 60, Leaves: 31, MinLeafRows: 20, LearningRate: 0.1, L2: 1, Seed: seed}
	return learner{columns: features.Machalica19Columns(), grow: settings.Fit, missedShare: 0.05}
}

// combinerLearner fits the forest that weighs the six votes.
func combinerLearner(seed uint64) learner {
	settings := trees.ForestSettings{Trees: 100, MinLeafRows: 20, Seed: seed}
	return learner{columns: hybrid.VoteColumns(), grow: settings.Fit, missedShare: 1 - infer.CautiousRecall}
}

// voters is the first layer of the stack, fitted on a whole corpus and without each inner fold.
type voters struct {
	bundle models.Bundle
	inner  [innerFolds]*hybrid.Voters
	split  innerSplit
}

// outOfFold returns voters that were fitted without a build's project. Both are given by their places.
func (v *voters) outOfFold(project, build int) *hybrid.Voters {
	return v.inner[v.split.foldOf(project, build)]
}

// fitVoters fits Jin20 and Machalica19. The models of [ci skip] commits are the pretrained ones.
func (c *Corpus) fitVoters() (*voters, error) {
	if len(c.Projects) == 0 {
		return nil, errNoProject
	}
	jin20Samples := func(project int) []Sample { return c.samples[project].others().jin20 }
	jin20, err := jin20Learner(c.seed).crossFit(c.trainingSet(features.Jin20Columns(), jin20Samples))
	if err != nil {
		return nil, err
	}
	machalica19, err := machalica19Learner(c.seed).crossFit(c.trainingSet(features.Machalica19Columns(), c.TestSamples))
	if err != nil {
		return nil, err
	}

	voters := &voters{bundle: *CautiousBundle(), split: newInnerSplit(c.Projects, c.seed)}
	voters.bundle.Abdalkareem20 = c.pretrained.CISkip.Member
	voters.bundle.Vocabulary = c.pretrained.CISkip.Vocabulary
	voters.bundle.Saidani21 = c.pretrained.CISkip.Saidani21
	voters.bundle.Jin20 = jin20.final
	voters.bundle.Machalica19 = machalica19.final
	for fold := range voters.inner {
		inner := voters.bundle
		inner.Jin20 = jin20.inner[fold]
		inner.Machalica19 = machalica19.inner[fold]
		voters.inner[fold], err = hybrid.NewVoters(&inner)
		if err != nil {
			return nil, err
		}
	}
	return voters, nil
}

// VoteCounts holds, for each [hybrid.Votes.Pattern], the training builds that passed and that failed.
type VoteCounts [hybrid.VotePatterns]struct{ Passed, Failed int }

// FitStack fits the voters, and then HybridCISave's forest on their votes.
// Each build's votes come from models that never saw its project.
func (c *Corpus) FitStack() (*models.Bundle, VoteCounts, error) {
	voters, err := c.fitVoters()
	if err != nil {
		return nil, VoteCounts{}, err
	}
	set := c.trainingSet(hybrid.VoteColumns(), func(project int) []Sample {
		return voters.drawVotes(c.Projects[project], project)
	})
	combiner, err := combinerLearner(c.seed).crossFit(set)
	if err != nil {
		return nil, VoteCounts{}, err
	}
	voters.bundle.HybridCISave = combiner.final
	return &voters.bundle, countVotes(set), nil
}

// drawVotes returns a sample for each build of a project that can be judged. place is that of the project.
func (v *voters) drawVotes(project *datasets.Project, place int) []Sample {
	var samples []Sample
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		votes := v.outOfFold(place, build).Examine(request.Change).Votes(request.Build(), history)
		samples = append(samples, Sample{Build: build, Row: votes[:], Failed: project.Builds[build].Failed, Weight: 1})
	})
	return samples
}

// countVotes leaves out the builds on which some voter could not tell.
func countVotes(set trainingSet) VoteCounts {
	var counts VoteCounts
	for sample := range set.outside(noFold) {
		pattern, known := hybrid.Votes(sample.Row).Pattern()
		switch {
		case known && sample.Failed:
			counts[pattern].Failed++
		case known:
			counts[pattern].Passed++
		}
	}
	return counts
}

// RefitHybrid fits only HybridCISave's forest again, on the votes that FitStack counted, less any that are dropped.
func (c *Corpus) RefitHybrid(counts VoteCounts) (*models.Model, error) {
	var samples []Sample
	for pattern, count := range counts {
		votes := hybrid.VotesOf(pattern)
		pass := c.withoutDropped([]Sample{{Row: votes[:], Weight: 1}}, hybrid.VoteColumns())
		failure := []Sample{{Row: pass[0].Row, Failed: true, Weight: 1}}
		samples = append(samples, slices.Repeat(pass, count.Passed)...)
		samples = append(samples, slices.Repeat(failure, count.Failed)...)
	}
	return combinerLearner(c.seed).fit(slices.Values(samples))
}
