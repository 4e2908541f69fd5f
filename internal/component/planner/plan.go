package planner

import (
	"slices"
	"strings"
)

// Instance is a component as one configuration builds it.
type Instance struct {
	Release
	// Providers names those that it is directly built on.
	Providers []string `json:"providers"`
}

// Configuration has one version of each component that it needs, providers first. Its subject is last.
type Configuration []Instance

// String names the subject, and then what it is built on.
func (c Configuration) String() string {
	var names []string
	for _, instance := range slices.Backward(c) {
		names = append(names, instance.String())
	}
	if len(names) == 1 {
		return names[0]
	}
	return names[0] + " on " + strings.Join(names[1:], ", ")
}

// Under returns the part of the configuration whose subject is the instance at an index.
func (c Configuration) Under(index int) (part Configuration) {
	needed := []string{c[index].Component}
	for _, instance := range slices.Backward(c[:index+1]) {
		if slices.Contains(needed, instance.Component) {
			part = append(part, instance)
			needed = append(needed, instance.Providers...)
		}
	}
	slices.Reverse(part)
	return part
}

// Moment is a graph at some time: without the releases that were still to come.
type Moment struct {
	*Graph
	Withheld []Release
}

// Plan returns configurations in which every component version is built at least once on every allowed
// choice of versions of its direct providers. With a subject, they are all its own, and cover what it can be built on.
// Unless before is zero, they cover only what could not be built then.
func (m Moment) Plan(subject string, before Moment) (plan []Configuration, err error) {
	s := m.newSearch(m.Withheld)
	if before.Graph != nil && (subject == "" || before.Components[subject] != nil) {
		earlier := before.newSearch(before.Withheld)
		if _, err := earlier.cover(subject); err != nil {
			return nil, err
		}
		s.covered = earlier.covered
	}
	return s.cover(subject)
}

func (s *search) cover(subject string) (plan []Configuration, err error) {
	roots := s.graph.order
	if subject != "" {
		root, err := s.graph.Find(subject)
		if err != nil {
			return nil, err
		}
		roots = []*Component{root}
	}
	plan = []Configuration{}
	for _, target := range slices.Concat(s.candidates...) {
		for _, root := range roots {
			if s.covered[target.name] || !root.below.has(target.of) {
				continue
			}
			found, err := s.find(root, target)
			if err != nil {
				return nil, err
			}
			if found != nil {
				plan = append(plan, s.take(found))
			}
		}
	}
	return plan, nil
}

func (s *search) take(found []*relation) (configuration Configuration) {
	for _, r := range slices.Backward(found) {
		instance := Instance{Release{r.of.Name, r.of.Versions[r.version]}, []string{}}
		for _, provider := range r.providers {
			instance.Providers = append(instance.Providers, provider.Name)
		}
		configuration = append(configuration, instance)
		s.covered[r.name] = true
	}
	return configuration
}
