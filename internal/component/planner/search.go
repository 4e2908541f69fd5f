package planner

import (
	"fmt"
	"slices"
	"strings"
)

// relation is a direct dependency: a version of a component, on a version of each of one choice of providers.
type relation struct {
	of        *Component
	version   int
	providers []*Component
	versions  []int
	// name is the same in any graph.
	name string
}

// relations returns a component's, newest versions first, without those that hold a withheld release.
func (c *Component) relations(withheld []Release) (all []*relation) {
	available := func(c *Component) (versions []int) {
		for v, version := range slices.Backward(c.Versions) {
			if !slices.Contains(withheld, Release{c.Name, version}) {
				versions = append(versions, v)
			}
		}
		return versions
	}
	var extend func(r relation)
	extend = func(r relation) {
		if len(r.versions) == len(r.providers) {
			all = append(all, &r)
			return
		}
		next := r.providers[len(r.versions)]
		for _, v := range available(next) {
			extend(relation{c, r.version, r.providers, append(slices.Clip(r.versions), v), r.name + " " + Release{next.Name, next.Versions[v]}.String()})
		}
	}
	for _, version := range available(c) {
		for _, providers := range c.choices {
			extend(relation{of: c, version: version, providers: providers, name: Release{c.Name, c.Versions[version]}.String()})
		}
	}
	return all
}

// slot is what a search has settled about one component.
type slot struct {
	// version is one more than its index, or zero while it is open.
	version int
	// users holds the component itself and all that are built on it. It is empty unless the configuration needs it.
	users  set
	chosen *relation
}

// search looks for one configuration, by choosing a relation for each component that is needed, users first.
type search struct {
	graph *Graph
	// candidates is by place.
	candidates  [][]*relation
	constraints []*constraint
	covered     map[string]bool
	target      *relation
	deadEnds    map[string]bool
	steps       int
}

func (g *Graph) newSearch(withheld []Release) *search {
	s := &search{graph: g, covered: map[string]bool{}}
	for _, c := range g.order {
		s.candidates = append(s.candidates, c.relations(withheld))
		s.constraints = append(s.constraints, c.constraints...)
	}
	return s
}

const maxSteps = 2_000_000

// find returns the relations, users first, of a configuration of root that has the target, or nil if there is none.
func (s *search) find(root *Component, target *relation) ([]*relation, error) {
	s.target = target
	s.deadEnds = map[string]bool{}
	s.steps = 0
	slots := make([]slot, len(s.graph.order))
	slots[root.place].users, slots[target.of.place].version = set{}.with(root), target.version+1
	for p, provider := range target.providers {
		slots[provider.place].version = target.versions[p] + 1
	}
	var found []*relation
	for _, slot := range s.complete(slots, root.place) {
		if slot.chosen != nil {
			found = append(found, slot.chosen)
		}
	}
	if found == nil && s.steps > maxSteps {
		return nil, fmt.Errorf("after the limit of %d steps it is still unknown whether %s can be built with %s; simplify the constraints, or list fewer versions", maxSteps, root.Name, target.name)
	}
	return found, nil
}

// complete takes slots whose components before place are settled.
func (s *search) complete(slots []slot, place int) []slot {
	for place < len(slots) && slots[place].users == (set{}) {
		place++
	}
	state, possible := s.judge(slots, place)
	if !possible || s.deadEnds[state] {
		return nil
	} else if place == len(slots) {
		return slots
	}
	candidates := s.candidates[place]
	if place == s.target.of.place {
		candidates = []*relation{s.target}
	}
	for _, wasCovered := range []bool{false, true} { // What is still to be covered goes first, which makes the plan shorter.
		for _, r := range candidates {
			if !r.fits(slots) || s.covered[r.name] != wasCovered {
				continue
			}
			s.steps++
			if s.steps > maxSteps {
				return nil
			}
			if done := s.complete(r.chosenIn(slots), place+1); done != nil {
				return done
			}
		}
	}
	s.deadEnds[state] = true
	return nil
}

func (r *relation) fits(slots []slot) bool {
	allows := func(c *Component, version int) bool {
		return slots[c.place].version == 0 || slots[c.place].version == version+1
	}
	for p, provider := range r.providers {
		if !allows(provider, r.versions[p]) {
			return false
		}
	}
	return allows(r.of, r.version)
}

func (r *relation) chosenIn(slots []slot) []slot {
	slots = slices.Clone(slots)
	own := &slots[r.of.place]
	own.version = r.version + 1
	own.chosen = r
	for p, provider := range r.providers {
		slots[provider.place].version, slots[provider.place].users = r.versions[p]+1, slots[provider.place].users.union(own.users).with(provider)
	}
	return slots
}

// judge reports whether the slots can still be completed, and sums up all about them on which that depends.
func (s *search) judge(slots []slot, place int) (state string, possible bool) {
	var text strings.Builder
	reachesTarget := slots[s.target.of.place].chosen != nil
	var owners set
	for _, c := range s.constraints {
		if slots[c.owner.place].chosen == nil {
			continue
		}
		atom := func(e *expression) truth {
			slot := slots[e.component.place]
			switch passes := e.versions == nil || (slot.version > 0 && e.versions[slot.version-1]); {
			case slot.version > 0 && !passes:
				return no
			case slot.users.has(c.owner) && passes:
				return yes
			case e.component.place < place:
				return no
			}
			return unknown
		}
		if verdict := c.root.evaluate(atom); verdict == no {
			return "", false
		} else if verdict == unknown {
			owners = owners.with(c.owner)
			fmt.Fprintf(&text, "%p", c)
			for _, e := range c.atoms {
				text.WriteByte(byte(atom(e) + 1))
			}
		}
	}
	for _, c := range s.graph.order[place:] {
		slot := slots[c.place]
		reachesTarget = reachesTarget || (slot.users.has(c) && c.below.has(s.target.of))
		for i := range owners {
			slot.users[i] &= owners.with(c)[i]
		}
		if slot.version > 0 || slot.users.has(c) {
			fmt.Fprint(&text, ";", c.place, slot.version, slot.users)
		}
	}
	return text.String(), reachesTarget
}

// checkSatisfiable names, for a version that cannot be built, constraints that forbid it and of which none can be spared.
func (g *Graph) checkSatisfiable() error {
	s := g.newSearch(nil)
	builds := func(c *Component, version int) (bool, error) {
		for _, r := range s.candidates[c.place] {
			if r.version != version {
				continue
			}
			if found, err := s.find(c, r); found != nil || err != nil {
				return true, err
			}
		}
		return false, nil
	}
	for _, c := range slices.Backward(g.order) {
		for v, version := range c.Versions {
			if possible, err := builds(c, v); err != nil {
				return err
			} else if possible {
				continue
			}
			var texts []string
			for _, suspect := range slices.Clone(s.constraints) {
				all := s.constraints
				s.constraints = slices.DeleteFunc(slices.Clone(all), func(other *constraint) bool { return other == suspect })
				if possible, _ := builds(c, v); possible {
					s.constraints = all
					texts = append(texts, fmt.Sprintf("%s's %q", suspect.owner.Name, suspect.text))
				}
			}
			return fmt.Errorf("%s cannot be built, since nothing satisfies %s; change a constraint, or remove that version", Release{c.Name, version}, strings.Join(texts, " together with "))
		}
	}
	return nil
}
