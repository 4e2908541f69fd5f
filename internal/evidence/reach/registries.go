package reach

// This file follows a statement into the registries that it fills when its file is loaded.

import (
	"fmt"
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
			s.reachRegistry(function, statement, why)
		}
	}
}

// reachRegistry reaches what a function stores, when a statement gives it something else than before.
func (s *search) reachRegistry(function, statement *definition, why *Step) {
	names := s.registriesOf(function)
	if !mayRegister(statement) {
		names = slices.DeleteFunc(names, func(name trace.Mention) bool { return name.IsMember })
	}
	key := fmt.Sprint(function.Key(), len(names))
	if len(names) > 0 && s.isNew(task{action: fillRegistry, path: function.file.path, key: key}) {
		s.reachWritten(function, names, function.step(why, "stores what that gives it"))
	}
}

// mayRegister reports whether a statement may add something to an object that was there before. One that only gives
// a name its value fills the objects that it makes, and those are reached through that name.
func mayRegister(d *definition) bool {
	return d.Effect != trace.NoEffect || d.Form == trace.Class || d.Form == trace.Function
}

// registriesOf returns the names of what a function may store its arguments in.
func (s *search) registriesOf(function *definition) []trace.Mention {
	// Such a method only saves its object the work of the next call.
	if function.Keeps == trace.KeepsInObject && function.isBypassed() {
		return nil
	}
	mayBeRegistry := func(variable *definition) bool { return variable.IsEmpty }
	var calls []trace.Symbol
	for _, name := range function.Mentions {
		if name.IsCall {
			calls = append(calls, name.Name)
		}
	}
	names := slices.Concat(function.Fills, s.touchedState(function, calls, mayBeRegistry))
	if function.Keeps != trace.KeepsGlobally {
		return names
	}
	// A cached function only gains one more result.
	isOwn := func(m trace.Mention) bool { return m.Name == function.symbol() }
	return append(names, slices.DeleteFunc(slices.Clone(function.Writes), isOwn)...)
}

// reachRegistries reaches the registries that a new or changed statement may fill, or a function that one calls.
// No trace has seen that version run, so this follows the names that it calls and did not call before.
func (s *search) reachRegistries(d *definition, why *Step) {
	var earlier []trace.Mention
	if before := s.before[d.file.path]; before != nil && before.byKey[d.Key()] != nil {
		earlier = before.byKey[d.Key()].Mentions
	}
	scan := registryScan{search: s, by: d, why: why}
	if d.Form == trace.Function {
		s.reachRegistry(d, d, why)
	}
	for _, name := range d.Mentions {
		if slices.Contains(earlier, name) {
			continue
		}
		scan.follow(name, d)
		if name.IsCall && !d.Form.IsCalled() {
			scan.followAssignments(name)
		}
	}
}

// registryScan follows the calls of one definition.
type registryScan struct {
	*search
	by  *definition
	why *Step
}

// follow takes a name that some code mentions.
func (r registryScan) follow(name trace.Mention, from *definition) {
	// A class's bases and its metaclass run code when it is made.
	derives := from.Form == trace.Class && !name.IsCall
	if !name.IsCall && !derives {
		return
	}
	for _, callee := range r.callablesNamed(name, from) {
		if callee.Form == trace.Class {
			r.enterClass(callee, derives)
		} else {
			r.enter(callee)
		}
	}
}

func (r registryScan) isNewFor(d *definition, how string) bool {
	key := fmt.Sprint(d.Key(), d.Digest, how, mayRegister(r.by))
	return r.isNew(task{action: scanForRegistries, path: d.file.path, key: key})
}

func (r registryScan) enter(function *definition) {
	if !r.isNewFor(function, "call") {
		return
	}
	r.reachRegistry(function, r.by, r.why)
	for _, name := range function.Mentions {
		r.follow(name, function)
	}
}

// enterClass takes a class that is called or, if isDerived, one that another class is made from or with.
func (r registryScan) enterClass(class *definition, isDerived bool) {
	if !r.isNewFor(class, fmt.Sprint(isDerived)) {
		return
	}
	for _, member := range class.file.members[class.shortName()] {
		if member.IsConstructor && member.MakesClasses == isDerived {
			r.enter(member)
		}
	}
	for _, name := range class.Mentions {
		for _, base := range r.callablesNamed(name, class) {
			if base.Form == trace.Class {
				r.enterClass(base, isDerived)
			}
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
func (r registryScan) followAssignments(name trace.Mention) {
	for _, assignment := range r.code.assignments[name.Name] {
		for _, part := range assignment.Mentions {
			for _, callee := range r.callablesNamed(part, assignment) {
				switch {
				case assignment.IsAlias:
					r.enter(callee)
				case callee.Keeps == trace.KeepsInClosure:
					r.reachDefinition(assignment, assignment.step(r.why, "holds a closure that may store that"))
				}
			}
		}
	}
}

// providers returns the test files whose collection has loaded code that does something for other files' tests.
func (s *search) providers() map[string]bool {
	providers := map[string]bool{}
	if s.trace.Isolates {
		return providers
	}
	for _, f := range s.code.ordered {
		load, known := s.ids[trace.Key{Kind: trace.Load, Path: f.path}]
		if !known || (!slices.ContainsFunc(f.definitions, s.servesOthers) && !s.isUsedWithoutImport(f)) {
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

// isUsedWithoutImport reports whether code takes a module from its package, and relies on another file to import it.
func (s *search) isUsedWithoutImport(f *file) bool {
	isImporter := func(other *file) bool { return other.importers[f.Module] != nil }
	if slices.ContainsFunc(s.code.byModule[f.Package], isImporter) {
		return false
	}
	return slices.ContainsFunc(s.code.mentions[f.Module], func(m mention) bool {
		return m.Module == f.Package && !isImporter(m.by.file)
	})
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
