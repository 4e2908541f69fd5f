package reach

// This file finds the functions that have run above a change.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// climbFrom notes that a node's callers may now get another result from it.
func (s *search) climbFrom(id trace.ID, why *Step) {
	if s.starts[id] == nil && !s.trace.Isolates {
		s.starts[id] = why
		s.climb(id, why)
	}
}

// climb goes up through all callers that any test has shown, and notes those that keep state.
func (s *search) climb(id trace.ID, why *Step) {
	if s.climbed[id] {
		return
	}
	s.climbed[id] = true
	d := s.code.byNode[id]
	if isStatement := d != nil && !d.Form.IsCalled(); isStatement {
		return
	}
	s.later(func() {
		for caller := range s.trace.Nodes[id].Callers.All() {
			s.addCaller(id, caller, why)
		}
		if d == nil {
			return
		}
		s.noteKeeper(d)
		if s.trace.LacksCallers {
			s.climbByAnyName(d, why)
		} else {
			s.climbByName(d, why)
		}
	})
}

func (s *search) addCaller(callee, caller trace.ID, why *Step) {
	s.callees[caller] = append(s.callees[caller], callee)
	s.climb(caller, why)
}

// climbByName adds the callers that name a function, since a trace lacks some callers of one that is called often.
func (s *search) climbByName(function *definition, why *Step) {
	for _, m := range s.code.mentions[function.symbol()] {
		// Very many methods share a name, so one in another file counts only for a caller that keeps state.
		isInSameFile := m.by.file.path == function.file.path
		isNear := isInSameFile || m.by.Keeps == trace.KeepsGlobally
		isOfIt := isNear && m.IsMember
		if function.Class == "" {
			isImported := m.IsLocal() && s.imports(m.by.file, function)
			isOfIt = isImported || ((isNear || !m.IsMember) && s.code.refersTo(m, function.file))
		}
		switch {
		case !isOfIt:
		case m.by.Form.IsCalled() && m.by.isInTrace && m.IsCall:
			s.addCaller(function.node, m.by.node, why)
		case !m.by.Form.IsCalled() && m.by.Keeps == trace.KeepsGlobally:
			s.reachDefinition(m.by, m.by.step(why, "keeps results of code that leads to that"))
		}
	}
}

// climbByAnyName adds as callers all the functions that name another, directly or through an import.
func (s *search) climbByAnyName(function *definition, why *Step) {
	type binding struct {
		name trace.Symbol
		file *file
	}
	bindings := []binding{{function.symbol(), function.file}}
	for i := 0; i < len(bindings); i++ {
		for _, m := range s.code.mentions[bindings[i].name] {
			switch {
			case m.IsLocal() && m.by.file != bindings[i].file:
			case m.by.Form.IsCalled() && m.by.isInTrace:
				s.addCaller(function.node, m.by.node, why)
			case m.by.Form.IsCalled():
			case m.by.Keeps == trace.KeepsGlobally:
				s.reachDefinition(m.by, m.by.step(why, "keeps results of code that leads to that"))
			case m.by.Form == trace.Import || m.by.IsAlias:
				for _, name := range m.by.Binds {
					if next := (binding{trace.SymbolOf(name), m.by.file}); !slices.Contains(bindings, next) {
						bindings = append(bindings, next)
					}
				}
			}
		}
	}
}

func (s *search) imports(f *file, function *definition) bool {
	return f.byKey[trace.DefinitionKey(trace.Import, function.Name, 0)] != nil
}

// confirmCallers returns, by node, the change to which a keeper has a chain of calls within one
// scope. A trace's callers are those of all scopes together, so the other keepers are above the change only on paper.
func (s *search) confirmCallers() (inTests, elsewhere []*Step) {
	inTests = make([]*Step, len(s.trace.Nodes))
	elsewhere = make([]*Step, len(s.trace.Nodes))
	walk := &callWalk{
		starts:      s.starts,
		callees:     s.callees,
		isKeeper:    make([]bool, len(s.trace.Nodes)),
		unvisitedIn: make([]*trace.Node, len(s.trace.Nodes)),
	}
	for _, k := range s.keepers {
		walk.isKeeper[k.node] = true
	}
	for id := range s.trace.Nodes {
		scope := &s.trace.Nodes[id]
		switch {
		case scope.Kind == trace.Case:
			walk.confirmWithin(scope, inTests)
		case s.reached[id] != nil:
			walk.confirmWithin(scope, elsewhere)
		}
	}
	return inTests, elsewhere
}

// callWalk follows calls from keepers down to the change. Its slices, other than the queue, are indexed by node.
type callWalk struct {
	// starts and callees are as in a [search].
	starts   []*Step
	callees  [][]trace.ID
	isKeeper []bool
	// unvisitedIn holds the scope that uses a node, until the node is known to lead to no change within that scope.
	unvisitedIn []*trace.Node
	queue       []trace.ID
}

// confirmWithin adds to found the keepers that a scope uses, and that lead to the change through what else it uses.
func (w *callWalk) confirmWithin(scope *trace.Node, found []*Step) {
	var keepers []trace.ID
	for used := range scope.Uses.All() {
		if w.isKeeper[used] && found[used] == nil {
			keepers = append(keepers, used)
		}
	}
	if len(keepers) == 0 {
		return
	}

	usesChange := false
	for used := range scope.Uses.All() {
		w.unvisitedIn[used] = scope
		usesChange = usesChange || w.starts[used] != nil
	}
	if !usesChange {
		return
	}
	for _, keeper := range keepers {
		if w.unvisitedIn[keeper] == scope {
			found[keeper] = w.changeBelow(keeper, scope)
		}
	}
}

// changeBelow returns the nearest change that a function leads to within a scope, or nil.
func (w *callWalk) changeBelow(function trace.ID, scope *trace.Node) *Step {
	w.queue = append(w.queue[:0], function)
	w.unvisitedIn[function] = nil
	for i := 0; i < len(w.queue); i++ {
		if why := w.starts[w.queue[i]]; why != nil {
			// Another keeper may lead to the change through the same nodes.
			for _, visited := range w.queue {
				w.unvisitedIn[visited] = scope
			}
			return why
		}
		for _, callee := range w.callees[w.queue[i]] {
			if w.unvisitedIn[callee] == scope {
				w.unvisitedIn[callee] = nil
				w.queue = append(w.queue, callee)
			}
		}
	}
	return nil
}
