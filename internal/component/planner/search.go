package planner

import (
	"fmt"
	"strings"
)

// maxSteps bounds how many dependencies the search for one configuration may try.
const maxSteps = 2_000_000

// A solver finds configurations of a graph that satisfy its constraints.
type solver struct {
	graph *Graph
	// dependencies holds, by a component's index, those in which it is the user.
	dependencies [][]*dependency
	constraints  []*constraint
	// covered holds the names of the dependencies that the plan already has. The search prefers the others.
	covered map[string]bool
}

func newSolver(g *Graph, unreleased []Release) *solver {
	s := &solver{graph: g, covered: map[string]bool{}}
	for _, c := range g.usersFirst {
		s.dependencies = append(s.dependencies, c.dependencies(unreleased))
		s.constraints = append(s.constraints, c.parsedConstraints...)
	}
	return s
}

// find returns the dependencies, users first, of a configuration of the subject that holds the target.
// It returns nil if there is no such configuration, and an error if it gives up.
func (s *solver) find(subject *Component, target *dependency) ([]*dependency, error) {
	attempt := &search{solver: s, target: target, deadEnds: map[string]bool{}}
	start := newAssignment(s.graph, subject, target)
	if complete := attempt.complete(start, subject.index); complete != nil {
		return complete.chosen(), nil
	}

	if attempt.steps > maxSteps {
		return nil, fmt.Errorf("after the limit of %d steps it is still unknown whether %s can be built with %s; "+
			"simplify the constraints, or list fewer versions", maxSteps, subject.Name, target.name)
	}
	return nil, nil
}

// A search looks for one configuration by backtracking. It chooses a dependency for each needed component in turn.
type search struct {
	*solver
	// target is the dependency that the configuration must hold.
	target *dependency
	// deadEnds holds the keys of the assignments that could not be completed.
	deadEnds map[string]bool
	steps    int
}

// complete decides the components from an index on. It returns nil if that is impossible, or takes too many steps.
func (s *search) complete(a assignment, from int) assignment {
	next := a.nextNeeded(from)
	open, satisfiable := s.openConstraints(a, next)
	if !satisfiable || !s.canReachTarget(a, next) {
		return nil
	}
	if next == len(a) {
		return a
	}
	key := s.keyOf(a, next, open)
	if s.deadEnds[key] {
		return nil
	}

	// What is still to be covered is tried first, which makes the plan shorter.
	for _, alreadyCovered := range []bool{false, true} {
		for _, d := range s.candidates(next) {
			if !a.allows(d) || s.covered[d.name] != alreadyCovered {
				continue
			}
			s.steps++
			if s.steps > maxSteps {
				return nil
			}
			if complete := s.complete(a.with(d), next+1); complete != nil {
				return complete
			}
		}
	}
	s.deadEnds[key] = true
	return nil
}

// candidates returns the dependencies with which the component at an index may be built.
func (s *search) candidates(index int) []*dependency {
	if index == s.target.user.component.index {
		return []*dependency{s.target}
	}
	return s.dependencies[index]
}

// openConstraints returns the constraints of decided components whose truth depends on what is still undecided.
// satisfiable is false if any constraint is broken already.
func (s *search) openConstraints(a assignment, next int) (open []*constraint, satisfiable bool) {
	for _, c := range s.constraints {
		if a[c.owner.index].chosen == nil {
			continue
		}
		verdict := c.root.evaluate(func(atom *expression) truth { return a.judge(atom, c.owner, next) })
		if verdict == no {
			return nil, false
		}
		if verdict == unknown {
			open = append(open, c)
		}
	}
	return open, true
}

// canReachTarget reports whether the target's user is in the configuration, or may yet come to be needed.
func (s *search) canReachTarget(a assignment, next int) bool {
	user := s.target.user.component
	if a[user.index].chosen != nil {
		return true
	}
	for _, c := range s.graph.usersFirst[next:] {
		if a[c.index].neededBy.has(c) && c.reachable.has(user) {
			return true
		}
	}
	return false
}

// keyOf sums up all that bears on whether an assignment can be completed. That is what is known of each open
// constraint's atoms, and for each undecided component, its pinned version and which owners of those constraints
// need it. Assignments that differ in nothing else share a key, so that the search explores only one of them.
func (s *search) keyOf(a assignment, next int, open []*constraint) string {
	var key strings.Builder
	var owners componentSet
	for _, c := range open {
		owners = owners.with(c.owner)
		fmt.Fprintf(&key, "%p", c)
		for _, atom := range c.atoms {
			key.WriteByte(byte(a.judge(atom, c.owner, next)))
		}
	}

	for _, c := range s.graph.usersFirst[next:] {
		slot := &a[c.index]
		if slot.version != anyVersion || slot.neededBy.has(c) {
			neededBy := slot.neededBy.intersection(owners.with(c))
			fmt.Fprint(&key, ";", c.index, slot.version, neededBy)
		}
	}
	return key.String()
}
