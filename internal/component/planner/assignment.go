package planner

import "slices"

// An assignment is a configuration that the search has partly decided. It has a slot for each component, by index.
//
// Components are decided in the order of their indexes, and so every user before its providers.
// By the time that a component's turn comes, it is therefore known whether anything needs it.
type assignment []slot

type slot struct {
	// version is an index into the component's Versions, or anyVersion.
	version int
	// neededBy holds the component itself, and all that are built on it. It is empty while nothing needs the component.
	neededBy componentSet
	// chosen is the dependency with which the component is built. It is nil until the component is decided.
	chosen *dependency
}

// anyVersion is the version of a slot that nothing has pinned yet.
const anyVersion = -1

// newAssignment starts a configuration of a subject, with the versions that the target dependency calls for.
func newAssignment(g *Graph, subject *Component, target *dependency) assignment {
	a := make(assignment, len(g.usersFirst))
	for i := range a {
		a[i].version = anyVersion
	}

	a[subject.index].neededBy = componentSet{}.with(subject)
	a[target.user.component.index].version = target.user.version
	for _, provider := range target.providers {
		a[provider.component.index].version = provider.version
	}
	return a
}

// nextNeeded returns the first index, from start on, of a component that is needed. If there is none, it is len(a).
func (a assignment) nextNeeded(start int) int {
	index := start
	for index < len(a) && a[index].neededBy == (componentSet{}) {
		index++
	}
	return index
}

// allows reports whether a dependency agrees with the versions that are pinned so far.
func (a assignment) allows(d *dependency) bool {
	for _, provider := range d.providers {
		if !a.allowsVersion(provider) {
			return false
		}
	}
	return a.allowsVersion(d.user)
}

func (a assignment) allowsVersion(p pin) bool {
	version := a[p.component.index].version
	return version == anyVersion || version == p.version
}

// with returns a copy in which a dependency's user is decided, and its providers are pinned and needed.
func (a assignment) with(d *dependency) assignment {
	extended := slices.Clone(a)
	user := &extended[d.user.component.index]
	user.version = d.user.version
	user.chosen = d

	for _, p := range d.providers {
		provider := &extended[p.component.index]
		provider.version = p.version
		provider.neededBy = provider.neededBy.union(user.neededBy).with(p.component)
	}
	return extended
}

// judge returns the truth of an atom in a constraint of the owner, when the components before next are decided.
func (a assignment) judge(atom *expression, owner *Component, next int) truth {
	slot := &a[atom.component.index]
	pinned := slot.version != anyVersion
	passes := atom.passing == nil || (pinned && atom.passing[slot.version])

	switch {
	case pinned && !passes:
		return no
	case passes && slot.neededBy.has(owner):
		return yes
	case atom.component.index < next:
		// All of its possible users are decided, and the owner has not come to be built on it.
		return no
	default:
		return unknown
	}
}

// chosen returns the dependencies of the decided components, users first.
func (a assignment) chosen() []*dependency {
	var dependencies []*dependency
	for _, slot := range a {
		if slot.chosen != nil {
			dependencies = append(dependencies, slot.chosen)
		}
	}
	return dependencies
}
