package train

import (
	"errors"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// Corpus is a set of projects to train on. It keeps their samples, which every fold can reuse.
type Corpus struct {
	Projects []*datasets.Project
	Learner  Learner
	// ownColumns names the features that a team has added to any of the projects.
	ownColumns []string
	// samples is by a project's place in Projects.
	samples    []projectSamples
	pretrained Pretrained
	seed       uint64
	// isFold means that the corpus is what a cross-validation leaves for training.
	isFold bool
	// dropped are the columns that no model may learn from.
	dropped []string
}

var errNoProject = errors.New("there is no project to train on")

// Pretrained holds the models that a dataset may have nothing to train on.
type Pretrained struct {
	CISkip              CISkipModel
	TestRisk, TraceRisk models.Member
}

// PretrainedOf takes those models from a bundle.
func PretrainedOf(bundle *models.Bundle) Pretrained {
	ciSkip := CISkipModel{Member: bundle.Abdalkareem20, Vocabulary: bundle.Vocabulary, Saidani21: bundle.Saidani21}
	return Pretrained{CISkip: ciSkip, TestRisk: bundle.TestRisk, TraceRisk: bundle.TraceRisk}
}

// Embedded takes them from the embedded bundle.
func Embedded() (Pretrained, error) {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		return Pretrained{}, err
	}
	return PretrainedOf(bundle), nil
}

// NewCorpus returns a corpus that draws each project's samples when they are first needed.
func NewCorpus(projects []*datasets.Project, pretrained Pretrained, seed uint64) *Corpus {
	ownColumns := datasets.OwnColumns(projects)
	samples := make([]projectSamples, len(projects))
	for i, project := range projects {
		samples[i] = newProjectSamples(project, ownColumns, seed)
	}
	return &Corpus{Projects: projects, ownColumns: ownColumns, samples: samples, pretrained: pretrained, seed: seed}
}

// projectSamples is the part of training that does not depend on the folds.
// It is drawn from one project alone, so no other project's labels can affect it.
type projectSamples struct {
	gate      func() []Sample
	others    func() otherSamples
	described *describedSamples
}

// otherSamples are those of every model but the gate. They are drawn together, from one stream of random numbers.
type otherSamples struct {
	jin20, machalica19, testRisk []Sample
}

func newProjectSamples(project *datasets.Project, ownColumns []string, seed uint64) projectSamples {
	drawOthers := func() otherSamples {
		random := randomFor(project, seed)
		jin20, machalica19 := drawVoters(project, random)
		return otherSamples{jin20: jin20, machalica19: machalica19, testRisk: drawTestRisk(project, random)}
	}
	return projectSamples{
		gate:      sync.OnceValue(func() []Sample { return drawGate(project, ownColumns, randomFor(project, seed)) }),
		others:    sync.OnceValue(drawOthers),
		described: &describedSamples{byName: map[string][]Sample{}},
	}
}

// randomFor returns a stream that depends only on the seed and the project's name.
func randomFor(project *datasets.Project, seed uint64) *rand.Rand {
	nameHash := crc64.Checksum([]byte(project.Name), crc64.MakeTable(crc64.ISO))
	return rand.New(rand.NewPCG(seed, nameHash))
}

// GateSamples returns the rows from which cisave's gate learns about a project.
func (c *Corpus) GateSamples(project int) []Sample { return c.samples[project].gate() }

// TestRiskSamples returns the rows from which cisave's model of tests learns about a project.
func (c *Corpus) TestRiskSamples(project int) []Sample { return c.samples[project].others().testRisk }

// TestSamples returns the rows from which Machalica19 learns about a project.
func (c *Corpus) TestSamples(project int) []Sample { return c.samples[project].others().machalica19 }

// Without returns the corpus less the projects of one fold. folds is as [AssignFolds] returns it.
func (c *Corpus) Without(fold int, folds []int) *Corpus {
	rest := new(*c)
	rest.Projects = nil
	rest.samples = nil
	rest.isFold = true
	for i, project := range c.Projects {
		if folds[i] != fold {
			rest.Projects = append(rest.Projects, project)
			rest.samples = append(rest.samples, c.samples[i])
		}
	}
	return rest
}

// Dropping returns the corpus with some columns missing from every sample, so that no model fitted on it reads them.
func (c *Corpus) Dropping(columns []string) *Corpus {
	ablated := *c
	ablated.dropped = columns
	return &ablated
}

// trainingSet draws the samples of all projects, in parallel. columns names the values in their rows.
func (c *Corpus) trainingSet(columns []string, draw func(project int) []Sample) trainingSet {
	samples := make([][]Sample, len(c.Projects))
	parallel.Each(len(samples), func(project int) {
		samples[project] = c.withoutDropped(draw(project), columns)
	})
	return newTrainingSet(c.Projects, samples, c.seed)
}

// withoutDropped returns the samples with NaN in the dropped columns. It does not change those given.
func (c *Corpus) withoutDropped(samples []Sample, columns []string) []Sample {
	if len(c.dropped) == 0 {
		return samples
	}
	samples = slices.Clone(samples)
	for i := range samples {
		row := slices.Clone(samples[i].Row)
		for column, name := range columns {
			if slices.Contains(c.dropped, name) {
				row[column] = math.NaN()
			}
		}
		samples[i].Row = row
	}
	return samples
}
