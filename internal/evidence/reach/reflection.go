package reach

// This file follows a change that only reflection can see: of a docstring, an annotation or a line's number.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// anyDescription is what a parser has code mention that reads docstrings or annotations.
var anyDescription = trace.SymbolOf("__doc__")

// changeDescription handles a function or a class that has another docstring, annotation or default.
func (s *search) changeDescription(d *definition, why *Step) {
	if !d.IsProperty {
		s.describe(d, why)
	}
	for _, m := range s.code.mentions[anyName] {
		if d.file.isNamedBy(m.Mention) && m.by.isInTrace && m.by.Form.IsCalled() && m.by.file.path != d.file.path {
			s.markOnly(m.by.node, m.by.step(why, "holds that module"))
		}
	}

	classes := d.file.classes[d.Class]
	if d.Form == trace.Class {
		classes = []*definition{d}
	}
	for _, class := range classes {
		s.reflectOn(class, why)
	}
}

// reflectOn reaches the tests that use a class and also enter code that reads descriptions, which may be the class's.
func (s *search) reflectOn(class *definition, why *Step) {
	var readers []trace.ID
	for _, m := range s.code.mentions[anyDescription] {
		if m.by.isInTrace && m.by.Form.IsCalled() {
			readers = append(readers, m.by.node)
		}
	}
	step := class.step(why, "is used together with code that reads descriptions")
	isUsedByClass := func(reader trace.ID) bool { return slices.Contains(s.users[reader], class.node) }
	if class.isInTrace && slices.ContainsFunc(readers, isUsedByClass) {
		s.reachDefinition(class, step)
	}
	s.pairs = append(s.pairs, pair{s.signsOfUse(class), readers, step})
}

// signsOfUse returns the nodes through which a test may have had a class, or one of its objects.
func (s *search) signsOfUse(class *definition) []trace.ID {
	var nodes []trace.ID
	if id, known := s.ids[trace.Key{Kind: trace.Instances, Path: class.file.path, Name: class.Name}]; known {
		nodes = append(nodes, id)
		nodes = append(nodes, s.users[id]...)
	}
	users := slices.Clone(class.file.members[class.shortName()])
	for _, m := range s.code.mentions[class.symbol()] {
		if !m.IsAnnotation {
			users = append(users, m.by)
		}
	}
	for _, d := range users {
		if d.isInTrace {
			nodes = append(nodes, d.node)
		}
	}
	return nodes
}

// pair reaches the cases that use one node of each of two lists.
type pair struct {
	first, second []trace.ID
	why           *Step
}

// spreadNote reaches the code that reads a file's docstring or its line numbers.
func (s *search) spreadNote(note *definition, why *Step) {
	if slices.Contains(note.Binds, "__doc__") {
		s.reachWholeModule(note.file, true, why)
	}
	for _, name := range note.Binds {
		for _, m := range s.code.mentions[trace.SymbolOf(name)] {
			// Any code may be handed a frame, but only an importer has the module.
			hasModule := m.by.file.importers[note.file.Module] != nil
			isInSight := m.by.file.path == note.file.path || (m.IsMember && (hasModule || m.Name != anyDescription))
			switch {
			case isInSight && m.by.isInTrace && m.by.Form.IsCalled():
				s.markOnly(m.by.node, m.by.step(why, "may read them"))
			case !m.by.Form.IsCalled() && m.by.file.path == note.file.path && !m.IsAnnotation:
				s.reachDefinition(m.by, m.by.step(why, "may read them"))
			}
		}
	}
}

// describe notes that a function or a class does what it did, but looks different to reflection.
// That reaches those who hand it to other code, and not those who call it.
func (s *search) describe(d *definition, why *Step) {
	if !s.isNew(task{action: describeStatement, path: d.file.path, key: d.Key()}) {
		return
	}
	if d.file.hasTests {
		setOnce(s.toCollect, d.file.path, why)
	}
	for _, name := range d.Binds {
		for _, m := range s.code.mentions[trace.SymbolOf(name)] {
			s.describeTo(m, d, why)
		}
	}
	// A star import may bring a class's tests into another file.
	for _, m := range s.code.mentions[anyName] {
		if m.Module == d.file.Module && m.by.file.hasTests {
			setOnce(s.toCollect, m.by.file.path, why)
		}
	}
}

// describeTo follows another description of a definition to one mention of its name.
func (s *search) describeTo(m mention, d *definition, why *Step) {
	isOfIt := m.IsMember
	if d.Class == "" {
		isOfIt = s.code.refersTo(m, d.file)
	}
	if !isOfIt || m.IsCall || m.IsText || m.IsHolder || s.isIdle(m) {
		return
	}
	step := m.by.step(why, "mentions that")
	if m.by.Form == trace.Import || m.by.Form == trace.Class || m.by.IsAlias {
		s.later(func() { s.describe(m.by, step) })
	} else {
		s.reachDefinition(m.by, step)
	}
}
