package planner

import (
	"fmt"
	"slices"
	"strings"
)

// checkSatisfiable returns an error if some version cannot be built at all, and names the constraints that forbid it.
func (g *Graph) checkSatisfiable() error {
	s := newSolver(g, nil)
	for _, c := range slices.Backward(g.usersFirst) {
		for version := range c.Versions {
			subject := pin{component: c, version: version}
			buildable, err := s.canBuild(subject)
			if err != nil {
				return err
			}
			if !buildable {
				return unsatisfiableError(subject.release(), s.minimalConflict(subject))
			}
		}
	}
	return nil
}

// canBuild reports whether a version is the subject of any configuration.
func (s *solver) canBuild(subject pin) (bool, error) {
	for _, d := range s.dependencies[subject.component.index] {
		if d.user != subject {
			continue
		}
		found, err := s.find(subject.component, d)
		if err != nil {
			return false, err
		}
		if found != nil {
			return true, nil
		}
	}
	return false, nil
}

// minimalConflict returns constraints that together forbid a version, and of which none can be spared.
// It drops each constraint in turn, and takes it back unless the version is still known to be forbidden.
func (s *solver) minimalConflict(subject pin) []*constraint {
	conflict := s.constraints
	for _, suspect := range s.constraints {
		relaxed := *s
		relaxed.constraints = slices.DeleteFunc(slices.Clone(conflict), func(c *constraint) bool {
			return c == suspect
		})

		buildable, err := relaxed.canBuild(subject)
		if err == nil && !buildable {
			conflict = relaxed.constraints
		}
	}
	return conflict
}

func unsatisfiableError(release Release, conflict []*constraint) error {
	var texts []string
	for _, c := range conflict {
		texts = append(texts, fmt.Sprintf("%s's %q", c.owner.Name, c.text))
	}
	return fmt.Errorf("%s cannot be built, since nothing satisfies %s; change a constraint, or remove that version",
		release, strings.Join(texts, " together with "))
}
