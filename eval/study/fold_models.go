package study

import (
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// bundle returns some of the fold's models for whole builds, fitted without what the ablation drops.
// The bundle's other models always say to run.
func (f *fold) bundle(parts train.Parts, ablation Ablation) (*models.Bundle, error) {
	bundle := train.CautiousBundle()
	if parts.Stack {
		stack, err := f.stack(ablation)
		if err != nil {
			return nil, err
		}
		bundle = stack.Bundle
	}
	if parts.Gate {
		var err error
		bundle.Gate, err = f.gate(ablation)
		if err != nil {
			return nil, err
		}
	}
	return bundle, nil
}

// engine returns one that has some of the fold's models, fitted on every feature.
func (f *fold) engine(parts train.Parts) (*infer.Engine, error) {
	bundle, err := f.bundle(parts, noAblation)
	if err != nil {
		return nil, err
	}
	return infer.NewEngine(bundle)
}

func (f *fold) gate(ablation Ablation) (models.Member, error) {
	corpus := f.training.Dropping(ablation.Columns)
	return cache.LoadOrCompute(f.cache, f.cacheKey("gate "+ablation.Name), corpus.FitGate)
}

// fittedStack is HybridCISave's models, and the votes that its forest learnt from.
type fittedStack struct {
	Bundle *models.Bundle
	Votes  train.VoteCounts
}

// stack fits again only those of HybridCISave's models that the ablation changes.
func (f *fold) stack(ablation Ablation) (fittedStack, error) {
	if ablation.dropsAny(voterColumns()) {
		return f.fitStack(ablation)
	}
	stack, err := f.fitStack(noAblation)
	if err != nil || !ablation.dropsAny(hybrid.VoteColumns()) {
		return stack, err
	}
	stack.Bundle.HybridCISave.Model, err = f.training.Dropping(ablation.Columns).RefitHybrid(stack.Votes)
	return stack, err
}

func (f *fold) fitStack(ablation Ablation) (fittedStack, error) {
	return cache.LoadOrCompute(f.cache, f.cacheKey("stack "+ablation.Name), func() (fittedStack, error) {
		bundle, votes, err := f.training.Dropping(ablation.Columns).FitStack()
		return fittedStack{Bundle: bundle, Votes: votes}, err
	})
}
