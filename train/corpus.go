// Package train fits a bundle's models across projects.
//
// cisave's own gate learns from track records, and is calibrated out of fold.
// HybridCISave's stack is fitted apart from it, and so is the risk of single
// tests, which is learnt from per-test results.
package train

import (
	"errors"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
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
	// dropped are the columns that no model may learn from.
	dropped []string
}

// Pretrained holds the models that a dataset may have nothing to train on.
type Pretrained struct {
	CISkip   CISkipModel
	TestRisk models.Member
}

// PretrainedOf returns those of a bundle.
func PretrainedOf(bundle *models.Bundle) Pretrained {
	return Pretrained{CISkipModel{bundle.Abdalkareem20, bundle.Vocabulary, bundle.Saidani21}, bundle.TestRisk}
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

// GateSamples returns those from which cisave's gate does.
func (c *Corpus) GateSamples(project int) []Sample { return c.samples[project].gate() }

// Dropping returns the corpus with some columns missing from every sample, so that no model fitted on it reads them.
func (c *Corpus) Dropping(columns []string) *Corpus {
	ablated := *c
	ablated.dropped = columns
	return &ablated
}

// gather returns each project's samples, which have the given columns.
func (c *Corpus) gather(columns []string, of func(project int) []Sample) [][]Sample {
	samples := make([][]Sample, len(c.Projects))
	parallel.Each(len(samples), func(p int) { samples[p] = c.blank(of(p), columns) })
	return samples
}

func (c *Corpus) blank(samples []Sample, columns []string) []Sample {
	if len(c.dropped) == 0 {
		return samples
	}
	samples = slices.Clone(samples)
	for i := range samples {
		samples[i].Row = slices.Clone(samples[i].Row)
		for column, name := range columns {
			if slices.Contains(c.dropped, name) {
				samples[i].Row[column] = math.NaN()
			}
		}
	}
	return samples
}

// Without returns the corpus less the projects of one fold.
func (c *Corpus) Without(fold int, folds []int) *Corpus {
	rest := &Corpus{pretrained: c.pretrained, seed: c.seed, isFold: true, dropped: c.dropped}
	for p, project := range c.Projects {
		if folds[p] != fold {
			rest.Projects = append(rest.Projects, project)
			rest.samples = append(rest.samples, c.samples[p])
		}
	}
	return rest
}

// Parts says which models for whole builds to fit. The others always say to run.
type Parts struct{ Gate, Stack bool }

// Whole is every part.
var Whole = Parts{Gate: true, Stack: true}

// CautiousBundle has models that take every build and test for certain to fail.
func CautiousBundle() *models.Bundle {
	gate, _ := features.GateColumns()
	tests, _ := features.TestRiskColumns()
	bundle := &models.Bundle{}
	for role, columns := range map[models.Role][]string{
		models.Gate: gate, models.HybridCISave: hybrid.VoteColumns(), models.Abdalkareem20: features.Abdalkareem20Columns(nil),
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
	bundle = CautiousBundle()
	if parts.Stack {
		bundle, _, err = c.FitStack()
		if err != nil {
			return nil, err
		}
	}
	if parts.Gate {
		bundle.Gate, bundle.Calibration, err = c.FitGate()
		if err != nil {
			return nil, err
		}
	}
	bundle.TestRisk, err = c.FitTestRisk()
	return bundle, err
}

var errNoProject = errors.New("there is no project to train on")
