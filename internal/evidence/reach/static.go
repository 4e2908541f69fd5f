package reach

// This file has the rules for a static trace, in which a test is taken to do all that its names lead to.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// leadingTo returns some definitions, and all that name one of them, directly or through others.
func (c *code) leadingTo(targets []*definition) map[*definition]bool {
	found := map[*definition]bool{}
	type binding struct {
		name trace.Symbol
		file *file
	}
	followed := map[binding]bool{}
	for queue := slices.Clone(targets); len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		if found[d] {
			continue
		}
		found[d] = true
		for _, name := range d.Binds {
			bound := binding{trace.SymbolOf(name), d.file}
			if followed[bound] {
				continue
			}
			followed[bound] = true
			for _, m := range c.mentions[bound.name] {
				if !found[m.by] && c.refersTo(m, d.file) {
					queue = append(queue, m.by)
				}
			}
		}
	}
	return found
}

// mentioning returns the definitions that mention one of the names which say what code may do.
func (c *code) mentioning(name string) []*definition {
	var found []*definition
	for _, m := range c.mentions[trace.SymbolOf(name)] {
		found = append(found, m.by)
	}
	return found
}

// testsAmong drops the definitions that are no tests.
func testsAmong(definitions map[*definition]bool) map[*definition]bool {
	maps.DeleteFunc(definitions, func(d *definition, _ bool) bool { return d.Form != trace.TestDeclaration })
	return definitions
}

// outsideCause returns why another process may behave differently, or nil.
func (s *search) outsideCause() *Step {
	if outside, known := s.ids[trace.Key{Kind: trace.Outside}]; known {
		return s.reached[outside]
	}
	return nil
}

// reachLeavers reaches the code that starts processes, if they may behave differently.
func (s *search) reachLeavers() {
	why := s.outsideCause()
	if !s.trace.IsStatic || why == nil {
		return
	}
	for _, d := range s.code.mentioning(trace.Leaving) {
		s.reachDefinition(d, d.step(why, "starts a process"))
	}
}

// casesOf returns the cases that some tests' definitions make.
func (t *tally) casesOf(tests map[*definition]bool) map[trace.ID]bool {
	keys := map[trace.Key]bool{}
	for test := range tests {
		keys[trace.Key{Kind: trace.Case, Path: test.file.path, Name: test.Name}] = true
	}
	cases := map[trace.ID]bool{}
	for _, id := range t.cases {
		cases[id] = keys[t.trace.Nodes[id].Key]
	}
	return cases
}

func (t *tally) casesThatMaySkip() map[trace.ID]bool {
	if !t.trace.HidesSkips {
		return nil
	}
	return t.casesOf(testsAmong(t.code.leadingTo(t.code.mentioning(trace.Skipping))))
}

// sharers returns the tests that can get at state which outlives them.
func (c *code) sharers() map[*definition]bool {
	targets := c.mentioning(trace.Sharing)
	for _, f := range c.ordered {
		for _, d := range f.definitions {
			targets = append(targets, c.variablesAmong(d.Writes, d, true)...)
			targets = append(targets, c.variablesAmong(d.Touches, d, false)...)
		}
	}
	return testsAmong(c.leadingTo(targets))
}

// variablesAmong returns the variables that a definition means by some names. Unless they are assigned to, it leaves
// out those whose value cannot change in place.
func (c *code) variablesAmong(names []trace.Mention, by *definition, areAssigned bool) []*definition {
	var variables []*definition
	for _, name := range names {
		for _, variable := range c.assignments[name.Name] {
			mayChange := areAssigned || variable.Keeps != trace.KeepsNothing
			if mayChange && c.refersTo(mention{name, by}, variable.file) {
				variables = append(variables, variable)
			}
		}
	}
	return variables
}

// addSharers keeps together the cases of one process that share state. One may need what another leaves behind,
// and may break on it.
func (t *tally) addSharers() {
	if !t.trace.IsStatic || t.everything != nil {
		return
	}
	sharers := t.code.sharers()
	// A changed test may have begun to share state, and so may a new one.
	causes := map[trace.ID]*Step{}
	for test := range t.codeAfterChange().sharers() {
		sharers[test] = true
		if t.changed[test.file.path] != nil && !test.isInTrace {
			causes[t.processOf(test.file.path)] = &Step{Path: test.file.path, Text: "a new test shares state"}
		}
	}

	isSharer := t.casesOf(sharers)
	for _, id := range t.cases {
		node := &t.trace.Nodes[id]
		if isSharer[id] && t.runs[id] != nil && causes[t.processOf(node.Path)] == nil {
			text := fmt.Sprintf("%s runs, and shares state with it", node.Key)
			causes[t.processOf(node.Path)] = &Step{Path: node.Path, Text: text, Cause: t.runs[id]}
		}
	}
	for _, id := range t.cases {
		if why := causes[t.processOf(t.trace.Nodes[id].Path)]; why != nil && isSharer[id] && t.runs[id] == nil {
			t.runs[id] = why
		}
	}
}

// processOf returns the fixture that stands for the process of a file's tests. It is all that their collection uses.
func (t *tally) processOf(path string) trace.ID {
	collection := t.ids[trace.Key{Kind: trace.Collection, Path: path}]
	for fixture := range t.trace.Nodes[collection].Uses.All() {
		return fixture
	}
	return collection
}

// codeAfterChange indexes the definitions as they are now.
func (s *search) codeAfterChange() *code {
	if len(s.changed) == 0 {
		return s.code
	}
	after := &trace.Trace{Sources: maps.Clone(s.trace.Sources), Nodes: s.trace.Nodes}
	for path, f := range s.changed {
		after.Sources[path] = f.Source
	}
	return newCode(after, s.ids)
}
