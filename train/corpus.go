// Package train fits a bundle's models across projects.
//
// cisave's own gate learns from track records, and is calibrated out of fold.
// HybridCISave's stack is fitted apart from it, and so is the risk of single
// tests, which is learnt from per-test results.
package train

import (
	"errors"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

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

// NewCorpus draws each project's training samples when they are first needed.
func NewCorpus(projects []*datasets.Project, pretrained Pretrained, seed uint64) *Corpus {
	corpus := &Corpus{Projects: projects, samples: make([]projectSamples, len(projects)), pretrained: pretrained, seed: seed}
	for p, project := range projects {
		corpus.samples[p] = newProjectSamples(project, seed)
	}
	return corpus
}

// TestSamples returns the rows from which Machalica19 learns about a project.
func (c *Corpus) TestSamples(project int) []Sample { return c.samples[project].stack().machalica19 }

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

// Parts says which models for whole builds to fit. The others always say to run.
type Parts struct{ Gate, Stack bool }

// Whole is every part.
var Whole = Parts{Gate: true, Stack: true}

// cautiousBundle has models that take every build and test for certain to fail.
func cautiousBundle() *models.Bundle {
	gate, _ := features.GateColumns()
	tests, _ := features.TestRiskColumns()
	bundle := &models.Bundle{}
	for role, columns := range map[models.Role][]string{
		models.Gate: gate, models.HybridCISave: infer.VoteColumns(), models.Abdalkareem20: features.Abdalkareem20Columns(nil),
		models.Jin20: features.Jin20Columns(), models.Machalica19: features.Machalica19Columns(), models.TestRisk: tests,
	} {
		bundle.Member(role).Model = models.Certain(columns)
	}
	return bundle
}

// Fit trains a bundle on every project of the corpus.
func (c *Corpus) Fit(parts Parts) (bundle *models.Bundle, err error) {
	if len(c.Projects) == 0 {
		return nil, errNoProject
	}
	if bundle = cautiousBundle(); parts.Stack {
		if bundle, err = c.fitStack(); err != nil {
			return nil, err
		}
	}
	if parts.Gate {
		if bundle.Gate, bundle.Calibration, err = c.fitGate(); err != nil {
			return nil, err
		}
	}
	bundle.TestRisk, err = c.FitTestRisk()
	return bundle, err
}

var errNoProject = errors.New("there is no project to train on")

// FitFolds trains one bundle without each fold of projects. It returns the
// bundles, and each project's fold. There are no more folds than projects.
func (c *Corpus) FitFolds(count int, parts Parts, foldDone func()) (bundles []*models.Bundle, folds []int, err error) {
	if count < 2 || len(c.Projects) < 2 {
		return nil, nil, errors.New("cross-validation needs at least two projects and two folds")
	}
	folds = AssignFolds(c.Projects, count, c.seed)
	bundles = make([]*models.Bundle, slices.Max(folds)+1)
	err = parallel.Try(len(bundles), func(fold int) (err error) {
		defer foldDone()
		bundles[fold], err = c.without(fold, folds).Fit(parts)
		return err
	})
	return bundles, folds, err
}
