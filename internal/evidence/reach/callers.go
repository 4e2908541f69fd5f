package reach

// This file finds the functions that have run above a change.

import (
	"github.com/cisave/cisave/internal/evidence/trace"
)

// climbFrom notes that a node's callers may now get another result from it.
func (s *search) climbFrom(id trace.ID, why *Step) {
	if s.starts[id] == nil {
		s.starts[id] = why
		s.climb(id, why)
	}
}

// climb goes up through all callers that any test has shown, and notes those that keep state.
func (s *search) climb(id trace.ID, why *Step) {
	d := s.code.byNode[id]
	isStatement := d != nil && !d.Form.IsCalled()
	if isStatement || !s.isNew(task{action: climbNode, node: id}) {
		return
	}
	s.later(func() {
		for caller := range s.trace.Nodes[id].Callers.All() {
			s.addCaller(id, caller, why)
		}
		if d != nil {
			s.noteKeeper(d)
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

func (s *search) imports(f *file, function *definition) bool {
	return f.byKey[trace.DefinitionKey(trace.Import, function.Name, 0)] != nil
}

// confirmCallers returns, by node, the change to which a keeper has a chain of calls within one
// scope. A trace's callers are those of all scopes together, so the other keepers are above the change only on paper.
func (s *search) confirmCallers() (inTests, elsewhere []*Step) {
	inTests = make([]*Step, len(s.trace.Nodes))
	elsewhere = make([]*Step, len(s.trace.Nodes))
	walk := s.newCallWalk()
	for id := range s.trace.Nodes {
		scope := &s.trace.Nodes[id]
		switch {
		case scope.Kind == trace.Case:
			walk.within(scope, inTests)
		case s.reached[id] != nil:
			walk.within(scope, elsewhere)
		}
	}
	return inTests, elsewhere
}

// callWalk holds the calls that may lead from a keeper to the change. Its slices are indexed by node.
type callWalk struct {
	starts       []*Step
	callers      [][]trace.ID
	isBelowState []bool
	// unvisitedIn holds the scope that uses a node, until the walk within that scope has come to it.
	unvisitedIn []*trace.Node
	queue       []visit
}

type visit struct {
	node trace.ID
	why  *Step
}

func (s *search) newCallWalk() *callWalk {
	size := len(s.trace.Nodes)
	w := &callWalk{
		starts:       s.starts,
		callers:      make([][]trace.ID, size),
		isBelowState: make([]bool, size),
		unvisitedIn:  make([]*trace.Node, size),
	}
	var below []trace.ID
	add := func(id trace.ID) {
		if !w.isBelowState[id] {
			w.isBelowState[id] = true
			below = append(below, id)
		}
	}
	for _, k := range s.keepers {
		add(k.node)
	}
	for i := 0; i < len(below); i++ {
		for _, callee := range s.callees[below[i]] {
			w.callers[callee] = append(w.callers[callee], below[i])
			add(callee)
		}
	}
	return w
}

// within climbs from the change through the nodes that a scope uses, and adds each one to found.
func (w *callWalk) within(scope *trace.Node, found []*Step) {
	w.queue = w.queue[:0]
	for used := range scope.Uses.All() {
		switch {
		case !w.isBelowState[used]:
		case w.starts[used] != nil:
			w.queue = append(w.queue, visit{used, w.starts[used]})
		default:
			w.unvisitedIn[used] = scope
		}
	}
	for i := 0; i < len(w.queue); i++ {
		here := w.queue[i]
		if found[here.node] == nil {
			found[here.node] = here.why
		}
		for _, caller := range w.callers[here.node] {
			if w.unvisitedIn[caller] == scope {
				w.unvisitedIn[caller] = nil
				w.queue = append(w.queue, visit{caller, here.why})
			}
		}
	}
}
