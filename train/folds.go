package train

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// AssignFolds deals projects into folds of equal size, and returns each
// project's fold. It looks only at names, so no label can move a project.
func AssignFolds(projects []*datasets.Project, folds int, seed uint64) []int {
	order := make([]int, len(projects))
	keys := make([][sha256.Size]byte, len(projects))
	for i, project := range projects {
		order[i] = i
		keys[i] = sha256.Sum256(fmt.Append(nil, seed, " ", project.Name))
	}
	slices.SortStableFunc(order, func(a, b int) int { return bytes.Compare(keys[a][:], keys[b][:]) })
	assigned := make([]int, len(projects))
	for rank, i := range order {
		assigned[i] = rank % folds
	}
	return assigned
}

const innerFolds = 3

// split says which inner fold each build is in: its project's or, when there
// is only one project, that of its third of the history.
type split struct {
	projects  []*datasets.Project
	ofProject []int
}

func newSplit(projects []*datasets.Project, seed uint64) split {
	return split{projects, AssignFolds(projects, innerFolds, seed)}
}

func (s split) fold(project, build int) int {
	if len(s.projects) == 1 {
		return build * innerFolds / len(s.projects[0].Builds)
	}
	return s.ofProject[project]
}
