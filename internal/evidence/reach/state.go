package reach

// This file follows a change into state that outlives a test. The test that fills a cache is the only one to enter the
// code below it, but every later user of the cache depends on that code too.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// climb goes up from a node that was reached through its callers, and reaches what any of them keeps.
func (s *search) climb(id trace.ID, why *Step) {
	if !s.isNew(task{action: climbNode, node: id}) {
		return
	}
	d := s.code.byNode[id]
	if d != nil && !d.Form.IsCalled() {
		return
	}
	s.later(func() {
		for caller := range s.trace.Nodes[id].Callers.All() {
			s.climb(caller, why)
		}
		if d != nil {
			s.reachKept(d, why)
			s.climbByName(d, why)
		}
	})
}

// climbByName adds the callers that name a function, since a trace lacks some callers of one that is called often.
func (s *search) climbByName(function *definition, why *Step) {
	for _, m := range s.code.mentions[function.symbol()] {
		isInSameFile := m.by.file.path == function.file.path
		isOfIt := isInSameFile && m.IsMember == (function.Class != "")
		if function.Class == "" && m.IsLocal() && !isInSameFile {
			isOfIt = s.imports(m.by.file, function)
		}
		switch {
		case !isOfIt:
		case m.by.Form.IsCalled() && m.by.isInTrace && m.IsCall:
			s.climb(m.by.node, why)
		case !m.by.Form.IsCalled() && m.by.Keeps == trace.KeepsGlobally:
			s.reachDefinition(m.by, m.by.step(why, "keeps results of code that leads to that"))
		}
	}
}

func (s *search) imports(f *file, function *definition) bool {
	return f.byKey[trace.DefinitionKey(trace.Import, function.Name, 0)] != nil
}

// reachKept reaches the users of what a function keeps for later calls.
func (s *search) reachKept(function *definition, why *Step) {
	if function.Keeps == trace.KeepsNothing || !s.outlivesTests(function) {
		return
	}
	step := function.step(why, "keeps state, and that ran below it")
	if s.reached[function.node] == why {
		step = why
	}
	s.markOnly(function.node, step)
	s.reachWritten(function, function.Writes, step)
}

// markOnly reaches the tests and the fixtures that used a node, and nothing that was made from it when a file loaded.
func (s *search) markOnly(id trace.ID, why *Step) {
	if s.marked[id] != nil {
		return
	}
	s.marked[id] = why
	for _, user := range s.users[id] {
		if s.code.byNode[user] == nil {
			s.reachUser(user, why)
		}
	}
}

// outlivesTests reports whether what a function keeps may last from one test to the next. An object's does if one of
// its class may be made, or is used, outside any test.
func (s *search) outlivesTests(function *definition) bool {
	isUsedOutsideTests := func(d *definition) bool { return d.isInTrace && len(s.users[d.node]) > 0 }
	switch function.Keeps {
	case trace.KeepsInClosure:
		return isUsedOutsideTests(function)
	case trace.KeepsInObject:
		if s.longLived == nil {
			s.findLongLived()
		}
		isMethodInUse := func(d *definition) bool { return d.Form == trace.Function && isUsedOutsideTests(d) }
		members := function.file.members[function.Class]
		return s.longLived[trace.SymbolOf(function.Class)] || slices.ContainsFunc(members, isMethodInUse)
	default:
		return true
	}
}

// findLongLived finds the names that are called by code whose results last.
func (s *search) findLongLived() {
	s.longLived = map[trace.Symbol]bool{}
	for _, f := range s.code.ordered {
		for _, d := range f.definitions {
			isUsedOutsideTests := d.isInTrace && len(s.users[d.node]) > 0
			if d.Form.IsCalled() && !isUsedOutsideTests && d.Keeps != trace.KeepsGlobally {
				continue
			}
			for _, m := range d.Mentions {
				s.longLived[m.Name] = s.longLived[m.Name] || m.IsCall
			}
		}
	}
}

// reachWritten reaches the users of some names that a definition changes.
func (s *search) reachWritten(d *definition, names []trace.Mention, why *Step) {
	for _, name := range names {
		switch {
		case name.IsMember:
			s.spreadMember(name.Name, why)
		case name.IsLocal():
			s.reachVariable(d.file, name.Name, why)
		default:
			for _, f := range s.code.byModule[name.Module] {
				s.reachVariable(f, name.Name, why)
			}
		}
	}
}

// reachVariable reaches the users of a file's variable whose value has been changed in place.
func (s *search) reachVariable(f *file, name trace.Symbol, why *Step) {
	if !s.isNew(task{action: changeInPlace, path: f.path, symbol: name}) {
		return
	}
	// The statements that fill it mention it too, but they do not depend on what it holds.
	s.reachMentions(name, why, func(m mention) bool {
		fillsIt := slices.ContainsFunc(m.by.Writes, func(written trace.Mention) bool { return written.Name == name })
		return s.code.refersTo(m, f) && (m.by.Form.IsCalled() || !fillsIt)
	})
	s.reachWholeModule(f, why)
	for _, d := range f.definitions {
		bindsIt := d.Class == "" && slices.ContainsFunc(d.Binds, func(bound string) bool {
			return trace.SymbolOf(bound) == name
		})
		switch {
		case bindsIt && d.Form == trace.Import:
			s.reachWritten(d, d.Mentions, why)
		case bindsIt && d.Form == trace.Assignment:
			s.reachKey(trace.Key{Kind: trace.Name, Path: f.path, Name: trace.AnyName}, why)
			s.reachKey(trace.Key{Kind: trace.Name, Name: d.Name}, why)
		}
	}
}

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
	names := function.Fills
	if function.Keeps == trace.KeepsGlobally {
		// A cached function only gains one more result.
		isOwn := func(m trace.Mention) bool { return m.Name == function.symbol() }
		names = slices.Concat(names, slices.DeleteFunc(slices.Clone(function.Writes), isOwn))
	}
	if len(names) > 0 && s.isNew(task{action: fillRegistry, path: function.file.path, key: function.Key()}) {
		s.reachWritten(function, names, function.step(why, "stores what that gives it"))
	}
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
