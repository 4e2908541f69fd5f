package reach

// This file follows a statement into the registries that it fills when its file is loaded.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// reachFilled reaches the registries that a statement was seen to fill, through the functions that it entered.
func (s *search) reachFilled(statement *definition, why *Step) {
	if !statement.isInTrace {
		return
	}
	for used := range s.trace.Nodes[statement.node].Uses.All() {
		if function := s.code.byNode[used]; function != nil {
			s.reachRegistry(function, why)
		}
	}
}

// reachRegistry reaches what a function stores, when a statement gives it something else than before.
func (s *search) reachRegistry(function *definition, why *Step) {
	names := s.registriesOf(function)
	if len(names) > 0 && s.isNew(task{action: fillRegistry, path: function.file.path, key: function.Key()}) {
		s.reachWritten(function, names, function.step(why, "stores what that gives it"))
	}
}

// registriesOf returns the names of what a function may store its arguments in.
func (s *search) registriesOf(function *definition) []trace.Mention {
	mayBeRegistry := func(variable *definition) bool { return variable.IsEmpty }
	names := slices.Concat(function.Fills, s.touchedState(function, mayBeRegistry))
	if function.Keeps != trace.KeepsGlobally {
		return names
	}
	// A cached function only gains one more result.
	isOwn := func(m trace.Mention) bool { return m.Name == function.symbol() }
	return append(names, slices.DeleteFunc(slices.Clone(function.Writes), isOwn)...)
}

// reachRegistries reaches the registries that new code may fill. No trace has seen it run, so this follows the names
// that it calls, and those that they call.
func (s *search) reachRegistries(d *definition, why *Step) {
	if !s.isNew(task{action: scanForRegistries, path: d.file.path, key: d.Key() + d.Digest}) {
		return
	}
	if d.Form == trace.Function {
		s.reachRegistry(d, why)
	}
	for _, name := range d.Mentions {
		// A class's bases and its metaclass run code when it is made.
		if !name.IsCall && d.Form != trace.Class {
			continue
		}
		if !d.Form.IsCalled() {
			s.followAssignments(name, why)
		}
		for _, callee := range s.callablesNamed(name, d) {
			s.reachRegistries(callee, why)
			if callee.Form == trace.Class {
				s.reachConstructors(callee, d.Form == trace.Class, why)
			}
		}
	}
}

// reachConstructors takes a class that is called or, if isDerived, one that another class is made from.
func (s *search) reachConstructors(class *definition, isDerived bool, why *Step) {
	for _, member := range class.file.members[class.shortName()] {
		runs := !isDerived || !member.isInTrace || len(s.users[member.node]) > 0
		if member.IsConstructor && runs {
			s.reachRegistries(member, why)
		}
	}
}

// callablesNamed returns the functions and classes that a definition may mean by a name.
func (s *search) callablesNamed(name trace.Mention, by *definition) []*definition {
	candidates := slices.Clone(s.code.callables[name.Name])
	for _, change := range s.change.Sources {
		if f := s.changed[change.Path]; f != nil {
			candidates = append(candidates, f.callables[name.Name]...)
		}
	}
	// Very many methods share a name, so a function is taken to call only those in its own file.
	return slices.DeleteFunc(candidates, func(callee *definition) bool {
		isElsewhere := callee.file.path != by.file.path
		return callee.Class != "" && (!name.IsMember || (isElsewhere && by.Form.IsCalled()))
	})
}

// followAssignments takes a name that new code calls, and that may be a variable which holds a function.
func (s *search) followAssignments(name trace.Mention, why *Step) {
	for _, assignment := range s.code.assignments[name.Name] {
		for _, part := range assignment.Mentions {
			for _, callee := range s.callablesNamed(part, assignment) {
				switch {
				case assignment.IsAlias:
					s.reachRegistries(callee, why)
				case callee.Keeps == trace.KeepsInClosure:
					s.reachDefinition(assignment, assignment.step(why, "holds a closure that may store that"))
				}
			}
		}
	}
}

// providers returns the test files whose collection has loaded code that does something for other files' tests.
func (s *search) providers() map[string]bool {
	providers := map[string]bool{}
	for _, f := range s.code.ordered {
		load, known := s.ids[trace.Key{Kind: trace.Load, Path: f.path}]
		if !known || !slices.ContainsFunc(f.definitions, s.servesOthers) {
			continue
		}
		for _, user := range s.users[load] {
			if scope := s.trace.Nodes[user]; scope.Kind == trace.Collection {
				providers[scope.Path] = true
			}
		}
	}
	return providers
}

// servesOthers reports whether a statement changes a library's state, or registers something in another file.
func (s *search) servesOthers(d *definition) bool {
	if d.Form.IsCalled() || (d.Effect == trace.NoEffect && d.Form != trace.Class) {
		return false
	}
	isElsewhere := func(name trace.Mention) bool { return len(s.code.byModule[name.Module]) > 0 }
	if d.Effect == trace.OnProcess || slices.ContainsFunc(d.Writes, isElsewhere) {
		return true
	}
	if !d.isInTrace {
		return false
	}
	for used := range s.trace.Nodes[d.node].Uses.All() {
		function := s.code.byNode[used]
		if function != nil && function.file != d.file && len(s.registriesOf(function)) > 0 {
			return true
		}
	}
	return false
}
