package reach

// This file follows a change into state that outlives a test. The test that fills a cache is the only one to enter the
// code below it, but every later user of the cache depends on that code too.

import (
	"slices"
	"strings"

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
			s.noteKeeper(d, why)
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

// keeper is a function that keeps state, and that may be above a change.
type keeper struct {
	*definition
	// consumers is the node that is used by those who get at the state through the function.
	consumers trace.ID
	// kept holds the names through which the state can be seen otherwise.
	kept []trace.Mention
	why  *Step
}

// noteKeeper holds a function back until [search.reachKeepers] can tell whether it ran together with the change.
func (s *search) noteKeeper(function *definition, why *Step) {
	if reused, known := s.ids[function.keyAs(trace.Reused)]; known && function.Keeps == trace.KeepsInObject {
		s.keepers = append(s.keepers, keeper{definition: function, consumers: reused, why: why})
	}

	kept := s.touchedState(function, s.wasMutated)
	isKeeper := function.Keeps != trace.KeepsNothing && s.outlivesTests(function)
	if isKeeper {
		kept = append(kept, function.Writes...)
	}
	if isKeeper || len(kept) > 0 {
		s.keepers = append(s.keepers, keeper{function, function.node, kept, why})
	}
}

// touchedState returns the variables that are state, and that a function gets hold of by their names or through a
// function that returns them. The results name their modules.
func (s *search) touchedState(function *definition, isState func(*definition) bool) []trace.Mention {
	var names []trace.Mention
	add := func(touched []trace.Mention, by *definition) {
		for _, name := range touched {
			for _, f := range s.ownersOf(name, by) {
				if slices.ContainsFunc(f.bindings(name.Name, trace.Assignment), isState) {
					names = append(names, trace.Mention{Name: name.Name, Module: f.Module})
				}
			}
		}
	}
	add(function.Touches, function)
	for _, name := range function.Mentions {
		for _, callee := range s.code.accessors[name.Name] {
			if name.IsCall {
				add(callee.Returns, callee)
			}
		}
	}
	return names
}

func (s *search) wasMutated(variable *definition) bool {
	return slices.ContainsFunc(variable.Binds, func(name string) bool {
		_, known := s.ids[trace.Key{Kind: trace.Mutated, Path: variable.file.path, Name: name}]
		return known
	})
}

// reachKeepers reaches the users of what is kept by each function that ran in a scope which the change has reached.
// A trace's callers are those of all tests together, so the others are above the change only on paper.
func (s *search) reachKeepers() {
	if len(s.keepers) == 0 {
		return
	}
	inReachedCase := s.usedByReachedCases()
	var waiting []keeper
	for _, k := range s.keepers {
		ranOutsideTests := slices.ContainsFunc(s.users[k.node], func(user trace.ID) bool { return s.reached[user] != nil })
		if !ranOutsideTests && !inReachedCase[k.node] {
			waiting = append(waiting, k)
			continue
		}
		step := k.step(k.why, "keeps state that depends on that")
		s.markOnly(k.consumers, step)
		if ranOutsideTests {
			s.reachWritten(k.definition, k.kept, step)
		} else {
			s.reachReaders(k, step)
		}
	}
	s.keepers = waiting
}

// usedByReachedCases says of each node whether a case uses it together with one that has been reached.
func (s *search) usedByReachedCases() []bool {
	causes := s.causes()
	isUsed := make([]bool, len(s.trace.Nodes))
	for id := range s.trace.Nodes {
		node := &s.trace.Nodes[id]
		if node.Kind != trace.Case || firstCause(node, causes) == nil {
			continue
		}
		for used := range node.Uses.All() {
			isUsed[used] = true
		}
	}
	return isUsed
}

// reachReaders reaches the tests that can see what a function has kept during another test.
// That was after the files were loaded, so what their statements made is as it was.
func (s *search) reachReaders(k keeper, why *Step) {
	s.forEachReader(k.definition, k.kept, func(reader *definition) { s.reachReader(reader, why) })
}

func (s *search) reachReader(reader *definition, why *Step) {
	if !s.isNew(task{action: readState, path: reader.file.path, key: reader.Key()}) {
		return
	}
	step := reader.step(why, "may read that")
	switch {
	case reader.Form.IsCalled():
		s.markOnly(reader.node, step)
		s.climb(reader.node, step)
	case reader.Form == trace.Import || reader.IsAlias:
		for _, name := range reader.Binds {
			alias := trace.Mention{Name: trace.SymbolOf(name), IsMember: reader.Class != ""}
			s.forEachReader(reader, []trace.Mention{alias}, func(next *definition) { s.reachReader(next, why) })
		}
	}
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

// outlivesTests reports whether what a function keeps may last from one test to the next.
func (s *search) outlivesTests(function *definition) bool {
	switch function.Keeps {
	case trace.KeepsInClosure:
		return len(s.users[function.node]) > 0
	case trace.KeepsInObject:
		// Most such methods are entered by each user of the object, and the trace shows who has used an older one.
		_, isUnfollowed := s.ids[function.keyAs(trace.Unfollowed)]
		isBypassed := slices.ContainsFunc(function.Writes, func(m trace.Mention) bool {
			return !m.IsMember || m.Name == function.symbol()
		})
		return (isUnfollowed || isBypassed) && (s.hasSurvivor(function) || s.isUsedByFixture(function))
	default:
		return true
	}
}

// hasSurvivor reports whether an object has outlived the tests with something in it that a method keeps.
func (s *search) hasSurvivor(method *definition) bool {
	class := strings.TrimSuffix(method.Name, method.shortName())
	return slices.ContainsFunc(s.survivors[method.file.path], func(name string) bool {
		member, isOfClass := strings.CutPrefix(name, class)
		isKept := func(m trace.Mention) bool { return !m.IsMember || m.Name == trace.SymbolOf(member) }
		return isOfClass && slices.ContainsFunc(method.Writes, isKept)
	})
}

// isUsedByFixture reports whether a shared fixture may hold an object of a method's class. That is gone by the end.
func (s *search) isUsedByFixture(method *definition) bool {
	isByFixture := func(id trace.ID) bool {
		return slices.ContainsFunc(s.users[id], func(user trace.ID) bool {
			return s.trace.Nodes[user].Kind == trace.Fixture
		})
	}
	if id, known := s.ids[trace.Key{Kind: trace.Instances, Path: method.file.path, Name: method.className()}]; known {
		return isByFixture(id)
	}
	// Its constructor is not watched, so the class's name has to tell.
	return slices.ContainsFunc(s.code.mentions[trace.SymbolOf(method.Class)], func(m mention) bool {
		return m.by.isInTrace && isByFixture(m.by.node)
	})
}

// reachWritten reaches the users of some names that a definition changes in place.
func (s *search) reachWritten(d *definition, names []trace.Mention, why *Step) {
	s.forEachReader(d, names, func(reader *definition) {
		s.reachDefinition(reader, reader.step(why, "mentions what that changes"))
	})
	for _, name := range names {
		for _, f := range s.ownersOf(name, d) {
			// The variable may be one that only a library reads.
			for _, assignment := range f.bindings(name.Name, trace.Assignment) {
				s.reachComputedUsers(assignment, why)
				s.reachKey(trace.Key{Kind: trace.Name, Name: assignment.Name}, why)
			}
		}
	}
}

// forEachReader visits the definitions that have run, and that mention some names which a writer changes in place.
func (s *search) forEachReader(writer *definition, names []trace.Mention, visit func(*definition)) {
	for _, name := range names {
		owners := s.ownersOf(name, writer)
		if name.Name == anyName {
			s.forEachImporter(owners, visit)
			continue
		}
		for _, m := range s.code.mentions[name.Name] {
			isOfIt := name.IsMember && m.IsMember
			isOfIt = isOfIt || slices.ContainsFunc(owners, func(f *file) bool { return s.code.refersTo(m, f) })
			// The statements that fill it mention it too, but they do not depend on what it holds.
			isFilled := func(written trace.Mention) bool { return written.Name == name.Name }
			isReader := m.by.isInTrace
			if !m.by.Form.IsCalled() {
				isReader = !slices.ContainsFunc(m.by.Writes, isFilled)
			}
			if isOfIt && isReader && !s.isIdle(m) {
				visit(m.by)
			}
		}
	}
}

// forEachImporter visits the functions of the files that import some others.
func (s *search) forEachImporter(files []*file, visit func(*definition)) {
	for _, f := range files {
		for _, importer := range s.code.importers[f.Module] {
			for _, d := range importer.file.definitions {
				if d.Form.IsCalled() && d.isInTrace {
					visit(d)
				}
			}
		}
	}
}

// ownersOf returns the files that may have a variable which a definition names, through any import that passes it on.
func (s *search) ownersOf(name trace.Mention, by *definition) []*file {
	var owners []*file
	if name.IsLocal() {
		owners = []*file{by.file}
	}
	addNamed := func(m trace.Mention) {
		for _, f := range s.code.byModule[m.Module] {
			if m.Module != 0 && f.isNamedBy(m) && !slices.Contains(owners, f) {
				owners = append(owners, f)
			}
		}
	}
	addNamed(name)
	for i := 0; i < len(owners); i++ {
		for _, alias := range owners[i].bindings(name.Name, trace.Import) {
			for _, origin := range alias.Mentions {
				addNamed(origin)
			}
		}
	}
	return owners
}
