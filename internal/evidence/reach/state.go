package reach

// This file follows a change into state that outlives a test. The test that fills a cache is the only one to enter the
// code below it, but every later user of the cache depends on that code too.

import (
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// keeper is a function that keeps state, and that may be above a change.
type keeper struct {
	*definition
	// consumers is the node that is used by those who get at the state through the function.
	consumers trace.ID
	// kept holds the names through which the state can be seen otherwise.
	kept []trace.Mention
	// isForLoads means that the state lasts only if it is kept while a file loads.
	isForLoads bool
	// setsLibrary means that the state is a library's.
	setsLibrary bool
}

// noteKeeper holds a function back until [search.reachKeepers] can tell whether it ran above the change.
func (s *search) noteKeeper(function *definition) {
	if function.Keeps == trace.KeepsInObject {
		if reused, isReused := s.ids[function.keyAs(trace.Reused)]; isReused {
			s.keepers = append(s.keepers, keeper{definition: function, consumers: reused})
		}
	}
	if s.ranOnLoad(function) {
		s.noteLoadKeeper(function)
	}

	kept := s.touchedState(function, function.StoresIn, s.wasMutated)
	isKeeper := function.Keeps != trace.KeepsNothing && s.outlivesTests(function)
	// Whoever gets at what an ordinary method has kept in its object enters that method again.
	if isKeeper && (function.Keeps != trace.KeepsInObject || function.isBypassed()) {
		kept = append(kept, s.lastingWrites(function)...)
	}
	if isKeeper || len(kept) > 0 || s.callsBackThroughKeeper(function) {
		s.keepers = append(s.keepers, keeper{definition: function, consumers: function.node, kept: kept})
	}
}

// callsBackThroughKeeper reports whether a function gives a callback to one that keeps state. Without callers, nothing
// else shows that the keeper is above the callback.
func (s *search) callsBackThroughKeeper(function *definition) bool {
	isKeeper := func(callee *definition) bool { return callee.isInTrace && callee.Keeps != trace.KeepsNothing }
	return s.trace.LacksCallers && slices.ContainsFunc(function.StoresIn, func(name trace.Symbol) bool {
		return slices.ContainsFunc(s.code.callables[name], isKeeper)
	})
}

func (s *search) noteLoadKeeper(function *definition) {
	k := keeper{definition: function, consumers: function.node, kept: function.Writes, isForLoads: true}
	k.setsLibrary = len(s.foreignAmong(function.Sets, function)) > 0
	if k.setsLibrary || (function.Keeps == trace.KeepsInObject && function.isBypassed()) {
		s.keepers = append(s.keepers, k)
	}
}

// reachKeepers reaches the users of what is kept by each function that has run above the change.
func (s *search) reachKeepers() {
	if len(s.keepers) == 0 {
		return
	}
	inTests, elsewhere := s.confirmCallers()
	keepers := s.keepers
	s.keepers = nil
	for _, k := range keepers {
		const predicate = "keeps state that depends on that"
		switch {
		case k.isForLoads && elsewhere[k.node] == nil:
			s.keepers = append(s.keepers, k)
		case k.setsLibrary:
			s.reachLibraryUsers(k.definition, k.step(elsewhere[k.node], predicate))
		case elsewhere[k.node] != nil:
			step := k.step(elsewhere[k.node], predicate)
			s.markOnly(k.consumers, step)
			s.reachWritten(k.definition, k.kept, step)
		case inTests[k.node] != nil:
			step := k.step(inTests[k.node], predicate)
			s.markOnly(k.consumers, step)
			s.reachReaders(k, step)
		default:
			s.keepers = append(s.keepers, k)
		}
	}
}

// ranOnLoad reports whether a function was entered while a file was being loaded.
func (s *search) ranOnLoad(function *definition) bool {
	return slices.ContainsFunc(s.users[function.node], func(user trace.ID) bool { return s.code.byNode[user] != nil })
}

// touchedState returns the variables that are state, and that a function gets hold of by their names or through some
// calls that may return them. The results name their modules.
func (s *search) touchedState(
	function *definition, calls []trace.Symbol, isState func(*definition) bool,
) []trace.Mention {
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
	for _, call := range calls {
		for _, callee := range s.code.accessors[call] {
			add(callee.Returns, callee)
		}
	}
	return names
}

func (s *search) wasMutated(variable *definition) bool {
	return slices.ContainsFunc(variable.Binds, func(name string) bool {
		return slices.Contains(s.mutated[variable.file.path], name) || s.wasFilledByOthers(variable.file, name)
	})
}

// wasFilledByOthers reports whether a variable's objects have gained an attribute that none of their methods is known
// to keep. What a method keeps is followed through that method.
func (s *search) wasFilledByOthers(f *file, name string) bool {
	filled, known := s.ids[trace.Key{Kind: trace.Filled, Path: f.path, Name: name}]
	if !known {
		return false
	}
	for member := range s.trace.Nodes[filled].Uses.All() {
		symbol := trace.SymbolOf(s.trace.Nodes[member].Name)
		isKeeper := func(m mention) bool {
			return m.by.isInTrace && m.by.Keeps == trace.KeepsInObject && m.by.writes(symbol)
		}
		if !slices.ContainsFunc(s.code.mentions[symbol], isKeeper) {
			return true
		}
	}
	return false
}

// lastingWrites returns the names through which others can see what a function keeps. Most tests put back what they
// change, so for a test these are only the names that were seen to have changed in the end.
func (s *search) lastingWrites(function *definition) []trace.Mention {
	if !function.isTest() {
		return function.Writes
	}
	wasPutBack := func(m trace.Mention) bool { return !s.mutatedNames[m.Name] }
	return slices.DeleteFunc(slices.Clone(function.Writes), wasPutBack)
}

// outlivesTests reports whether what a function keeps may last from one test to the next.
func (s *search) outlivesTests(function *definition) bool {
	switch function.Keeps {
	case trace.KeepsInClosure:
		return len(s.users[function.node]) > 0
	case trace.KeepsInObject:
		// Most such methods are entered by each user of the object, and the trace shows who has used an older one.
		_, isUnfollowed := s.ids[function.keyAs(trace.Unfollowed)]
		return (isUnfollowed || function.isBypassed()) && (s.hasSurvivor(function) || s.isUsedByFixture(function))
	default:
		return true
	}
}

// isBypassed reports whether a method is no longer entered once it has kept its result, as a cached property is not.
func (d *definition) isBypassed() bool {
	return slices.ContainsFunc(d.Writes, func(m trace.Mention) bool { return !m.IsMember || m.Name == d.symbol() })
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
