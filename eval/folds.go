package eval

import "slices"

// Folds holds the number of each project's fold, from zero, as [train.AssignFolds] gives it.
// The projects of one fold are decided by the same models.
type Folds []int

// Count returns the number of folds. It panics if there is no project.
func (f Folds) Count() int { return slices.Max(f) + 1 }

// Members returns the indices of the projects in a fold, in rising order.
// In a cross-validation, they are those that are held out of the fold's training.
func (f Folds) Members(fold int) []int {
	var members []int
	for project, projectFold := range f {
		if projectFold == fold {
			members = append(members, project)
		}
	}
	return members
}

// InProjectOrder takes a value for each member of each fold, and returns the values in the order of the projects.
func InProjectOrder[T any](folds Folds, byFold [][]T) []T {
	values := make([]T, len(folds))
	for fold, foldValues := range byFold {
		for i, project := range folds.Members(fold) {
			values[project] = foldValues[i]
		}
	}
	return values
}
