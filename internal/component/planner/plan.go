package planner

import "slices"

// Snapshot is a graph as it stood at some time.
type Snapshot struct {
	Graph *Graph
	// Unreleased holds the versions in the graph that had not come out yet.
	Unreleased []Release
}

// Plan returns configurations that together hold every direct dependency which the constraints allow.
// Each adds at least one, but the plan is greedy, and need not be the shortest.
//
// Unless subject is empty, it is the subject of every configuration, and the plan covers only what it can be built on.
// Unless before is zero, the plan covers only the dependencies that could not be built at that earlier time.
// If nothing is left to cover, the plan is empty, but not nil.
func (s Snapshot) Plan(subject string, before Snapshot) ([]Configuration, error) {
	current := newSolver(s.Graph, s.Unreleased)

	existedBefore := before.Graph != nil && (subject == "" || before.Graph.Components[subject] != nil)
	if existedBefore {
		earlier := newSolver(before.Graph, before.Unreleased)
		if _, err := earlier.coverAll(subject); err != nil {
			return nil, err
		}
		current.covered = earlier.covered
	}
	return current.coverAll(subject)
}

// coverAll returns a configuration for each dependency that is not covered by the time that its turn comes.
func (s *solver) coverAll(subject string) ([]Configuration, error) {
	subjects := s.graph.usersFirst
	if subject != "" {
		c, err := s.graph.Find(subject)
		if err != nil {
			return nil, err
		}
		subjects = []*Component{c}
	}

	plan := []Configuration{}
	for _, target := range slices.Concat(s.dependencies...) {
		if s.covered[target.name] {
			continue
		}
		found, err := s.findForAny(subjects, target)
		if err != nil {
			return nil, err
		}
		if found == nil {
			continue
		}

		plan = append(plan, newConfiguration(found))
		for _, d := range found {
			s.covered[d.name] = true
		}
	}
	return plan, nil
}

// findForAny is find for the first of the subjects that has a configuration with the target.
func (s *solver) findForAny(subjects []*Component, target *dependency) ([]*dependency, error) {
	for _, subject := range subjects {
		if !subject.reachable.has(target.user.component) {
			continue
		}
		found, err := s.find(subject, target)
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}
