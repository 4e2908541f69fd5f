package train

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// AssignFolds divides projects into folds of equal size, and returns each project's fold.
// It looks only at their names, so no label can move a project.
func AssignFolds(projects []*datasets.Project, folds int, seed uint64) []int {
	order := make([]int, len(projects))
	keys := make([][sha256.Size]byte, len(projects))
	for i, project := range projects {
		order[i] = i
		keys[i] = sha256.Sum256(fmt.Append(nil, seed, " ", project.Name))
	}
	slices.SortStableFunc(order, func(a, b int) int { return bytes.Compare(keys[a][:], keys[b][:]) })
	assigned := make([]int, len(projects))
	for rank, project := range order {
		assigned[project] = rank % folds
	}
	return assigned
}

const (
	innerFolds = 3
	// noFold is a fold that holds no sample.
	noFold = -1
)

// innerSplit divides the builds of some projects into the inner folds.
type innerSplit struct {
	projects  []*datasets.Project
	ofProject []int
}

func newInnerSplit(projects []*datasets.Project, seed uint64) innerSplit {
	return innerSplit{projects: projects, ofProject: AssignFolds(projects, innerFolds, seed)}
}

// foldOf returns the fold of a build's project. If there is only one project, each third of its history is a fold.
func (s innerSplit) foldOf(project, build int) int {
	if len(s.projects) == 1 {
		return build * innerFolds / len(s.projects[0].Builds)
	}
	return s.ofProject[project]
}

// trainingSet is the samples for one model, with their inner folds.
type trainingSet struct {
	innerSplit
	// samples is by project.
	samples [][]Sample
	seed    uint64
}

func newTrainingSet(projects []*datasets.Project, samples [][]Sample, seed uint64) trainingSet {
	return trainingSet{innerSplit: newInnerSplit(projects, seed), samples: samples, seed: seed}
}

// inside yields the samples of one fold.
func (s trainingSet) inside(fold int) iter.Seq[Sample] {
	return s.inFolds(func(other int) bool { return other == fold })
}

// outside yields the samples of all other folds.
func (s trainingSet) outside(fold int) iter.Seq[Sample] {
	return s.inFolds(func(other int) bool { return other != fold })
}

func (s trainingSet) inFolds(wanted func(fold int) bool) iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for project, samples := range s.samples {
			for _, sample := range samples {
				if wanted(s.foldOf(project, sample.Build)) && !yield(sample) {
					return
				}
			}
		}
	}
}
