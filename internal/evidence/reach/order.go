package reach

// This file keeps together the tests that hand state on to each other.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// addLaterCases adds the cases that may use what a case which runs leaves behind.
func (t *tally) addLaterCases() {
	later := map[trace.ID][]trace.ID{}
	for _, id := range t.cases {
		for earlier := range t.trace.Nodes[id].After.All() {
			later[earlier] = append(later[earlier], id)
		}
	}
	t.addLinked(func(id trace.ID) []trace.ID { return later[id] }, "leaves state behind that it uses")
}

// addEarlierCases adds the cases whose leftovers a case which runs may need.
func (t *tally) addEarlierCases() {
	earlier := func(id trace.ID) []trace.ID { return slices.Collect(t.trace.Nodes[id].After.All()) }
	t.addLinked(earlier, "runs, and may need the state that it leaves behind")
}

func (t *tally) addLinked(linked func(trace.ID) []trace.ID, predicate string) {
	queue := slices.Sorted(maps.Keys(t.runs))
	for i := 0; i < len(queue); i++ {
		id := queue[i]
		for _, other := range linked(id) {
			if t.runs[other] == nil {
				node := t.trace.Nodes[id].Key
				t.runs[other] = &Step{Path: node.Path, Text: node.String() + " " + predicate, Cause: t.runs[id]}
				queue = append(queue, other)
			}
		}
	}
}

// addFillers adds the cases that fill a variable of the project's, if a case that runs only reads it.
func (t *tally) addFillers() {
	for _, path := range slices.Sorted(maps.Keys(t.mutated)) {
		f := t.code.files[path]
		if f == nil || f.hasTests {
			continue
		}
		for _, name := range t.mutated[path] {
			isEmpty := func(variable *definition) bool { return variable.IsEmpty }
			if slices.ContainsFunc(f.bindings(trace.SymbolOf(name), trace.Assignment), isEmpty) {
				t.addFillersOf(f, name)
			}
		}
	}
}

// usersOf returns the functions that fill a variable, and those that read it and would not fill it if need be.
func (t *tally) usersOf(f *file, name trace.Symbol) (writers, readers []trace.ID) {
	var writerNames []string
	var others []*definition
	for _, m := range t.code.mentions[name] {
		switch {
		case !m.by.Form.IsCalled() || !m.by.isInTrace || !t.code.refersTo(m, f):
		case m.by.writes(name):
			writers = append(writers, m.by.node)
			writerNames = append(writerNames, m.by.shortName())
		default:
			others = append(others, m.by)
		}
	}
	for _, other := range others {
		if !mentionsAny(other, writerNames) {
			readers = append(readers, other.node)
		}
	}
	return writers, readers
}

func (t *tally) addFillersOf(f *file, name string) {
	writers, readers := t.usersOf(f, trace.SymbolOf(name))
	if len(writers) == 0 || len(readers) == 0 {
		return
	}

	var fillers []trace.ID
	isFiller := t.casesThatUse(writers)
	isReader := t.casesThatUse(readers)
	// A case that needs the last filler before it needs all of them, since each needs the one before.
	var lastFiller []trace.ID
	for _, id := range t.cases {
		if isFiller[id] {
			t.needs[id] = append(t.needs[id], lastFiller...)
			lastFiller = []trace.ID{id}
			fillers = append(fillers, id)
			continue
		}
		if !isReader[id] || t.runs[id] == nil {
			continue
		}
		t.needs[id] = append(t.needs[id], lastFiller...)
		text := fmt.Sprintf("%s runs, and may need what it stores in %s", t.trace.Nodes[id].Key, name)
		for _, filler := range fillers {
			if t.runs[filler] == nil {
				t.runs[filler] = &Step{Path: t.trace.Nodes[id].Path, Text: text, Cause: t.runs[id]}
			}
		}
		fillers = nil
	}
}
