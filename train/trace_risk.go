package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// FaultCorpus is a set of projects with faults, on which to train the model that reads traces.
type FaultCorpus struct {
	Projects []replay.FaultProject
	Learner  Learner
	// samples is by a project's place in Projects.
	samples [][]Sample
	seed    uint64
}

// NewFaultCorpus draws the samples of each project, which every fold can reuse.
func NewFaultCorpus(projects []replay.FaultProject, seed uint64) *FaultCorpus {
	draw := func(project replay.FaultProject) []Sample {
		return drawFaults(project, randomFor(&datasets.Project{Name: project.Name}, seed))
	}
	return &FaultCorpus{Projects: projects, samples: each(projects, draw), seed: seed}
}

// AsProjects returns projects with a build for each fault, by which folds and fingerprints know them.
func AsProjects(faultProjects []replay.FaultProject) []*datasets.Project {
	var projects []*datasets.Project
	for _, faults := range faultProjects {
		project := &datasets.Project{Name: faults.Name}
		for i, fault := range faults.Faults {
			project.Builds = append(project.Builds, datasets.Build{
				ID:     int64(i + 1),
				Commit: fault.Request.Commit,
				Branch: string(fault.Kind),
				Failed: fault.Breaks(),
			})
		}
		projects = append(projects, project)
	}
	return projects
}

// Without returns the corpus less the projects of one fold. folds is as [AssignFolds] returns it.
func (c *FaultCorpus) Without(fold int, folds []int) *FaultCorpus {
	rest := &FaultCorpus{Learner: c.Learner, seed: c.seed}
	for i, project := range c.Projects {
		if folds[i] != fold {
			rest.Projects = append(rest.Projects, project)
			rest.samples = append(rest.samples, c.samples[i])
		}
	}
	return rest
}

// Table returns the very rows that Fit trains on.
func (c *FaultCorpus) Table() store.FeatureTable {
	return c.trainingSet().table(features.TraceRiskColumns())
}

func (c *FaultCorpus) trainingSet() trainingSet {
	return newTrainingSet(AsProjects(c.Projects), c.samples, c.seed)
}

// Fit fits the model, and calibrates its cut on faults that its inner models never saw.
func (c *FaultCorpus) Fit() (models.Member, error) {
	columns, trends := features.TraceRiskColumns()
	shape := trees.BoostSettings{Leaves: 8, MinLeafRows: 50, LearningRate: 0.08, L2: 50}
	model := boostedModel{columns: columns, trends: trends, shapes: []trees.BoostSettings{shape}, treeCounts: []int{80}}

	set := c.trainingSet()
	learner, err := c.Learner.of(model, set)
	if err != nil {
		return models.Member{}, err
	}
	fitted, err := learner.crossFit(set)
	if err != nil {
		return models.Member{}, err
	}
	fitted.final.Threshold = 0
	fitted.final.Calibration, err = calibrateTraces(fitted.inner, set.innerSplit, c.Projects)
	return fitted.final, err
}

// A fault gives at most this many rows of failing tests, and this many of any of its tests.
const (
	failuresPerFault   = 20
	referencesPerFault = 100
)

// drawFaults gives each breaking fault two sets of rows of equal weight: its failing tests, and a draw of all of its
// tests as a reference. The odds that tell the two apart are then how much likelier than the others a test is to fail,
// however many tests the suite has and however many of them the fault breaks.
func drawFaults(project replay.FaultProject, random *rand.Rand) []Sample {
	var samples []Sample
	faults := 0.0
	for place := range project.Faults {
		fault := &project.Faults[place]
		if fault.Request.Impact.Traced != nil && fault.Breaks() {
			faults++
			samples = append(samples, drawFault(place, fault, random)...)
		}
	}
	// The square root lies halfway between counting every fault the same, and every project the same.
	// The factor gives the rows a weight of about one.
	for i := range samples {
		samples[i].Weight *= 5 * referencesPerFault / math.Sqrt(faults)
	}
	return samples
}

func drawFault(place int, fault *replay.Fault, random *rand.Rand) []Sample {
	var failing, references []int
	for _, i := range random.Perm(len(fault.Tests)) {
		if fault.Tests[i].Failed {
			failing = append(failing, i)
		}
		// A test that only the other edits reach has not run, and is taken to pass.
		if fault.Tests[i].Ran || fault.Kind == replay.AmongEdits {
			references = append(references, i)
		}
	}
	// Any choice of tests catches a fault that breaks many, so that has less to teach.
	weight := 1 / math.Sqrt(float64(len(failing)))
	rows := fault.Request.Impact.Traced().Rows()
	draw := func(tests []int, most int, failed bool) (samples []Sample) {
		tests = tests[:min(most, len(tests))]
		for _, i := range tests {
			samples = append(samples, Sample{
				Build:   place,
				Row:     slices.Clone(rows[i]),
				Failed:  failed,
				Weight:  weight / float64(len(tests)),
				Test:    fault.Tests[i].String(),
				Seconds: fault.Tests[i].Seconds,
			})
		}
		return samples
	}
	return append(draw(failing, failuresPerFault, true), draw(references, referencesPerFault, false)...)
}
