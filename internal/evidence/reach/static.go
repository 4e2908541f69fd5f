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

// reachEarlyReaders reaches the code that may read files before any test begins, which no static trace has seen.
func (s *search) reachEarlyReaders() {
	if !s.trace.IsStatic || s.change.Data == "" {
		return
	}
	why := &Step{Path: s.change.Data, Text: fmt.Sprintf("%q changed", s.change.Data)}
	readers := s.code.leadingTo(s.code.mentioning(trace.Reading))
	for _, f := range s.code.ordered {
		for _, d := range f.definitions {
			if readers[d] && d.Effect != trace.NoEffect {
				s.readsEarly[f.path] = true
				s.reachLoaders(f, d.step(why, "may read files before the tests begin"))
			}
		}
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

// sharers returns the tests that can get at state which outlives them.
func (c *code) sharers() map[*definition]bool {
	targets := c.mentioning(trace.Sharing)
	for _, f := range c.ordered {
		for _, d := range f.definitions {
			targets = append(targets, c.variablesWrittenBy(d)...)
			if d.Keeps != trace.KeepsNothing {
				targets = append(targets, d)
			}
		}
	}
	return testsAmong(c.leadingTo(targets))
}

func (c *code) variablesWrittenBy(d *definition) []*definition {
	var variables []*definition
	for _, name := range d.Writes {
		for _, variable := range c.assignments[name.Name] {
			if c.refersTo(mention{name, d}, variable.file) {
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
	t.linkSharers(isSharer)
}

// linkSharers has the first sharer of each process need all the others, and those need the first.
func (t *tally) linkSharers(isSharer map[trace.ID]bool) {
	firstOf := map[trace.ID]trace.ID{}
	for _, id := range t.cases {
		if !isSharer[id] {
			continue
		}
		process := t.processOf(t.trace.Nodes[id].Path)
		if first, isKnown := firstOf[process]; isKnown {
			t.needs[id] = append(t.needs[id], first)
			t.needs[first] = append(t.needs[first], id)
		} else {
			firstOf[process] = id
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
