package reach

// This file follows a change to a member of a class.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// reachOwner reaches the class of a member. A library, or code that works out a name, may use a member that no code
// of the project mentions.
func (s *search) reachOwner(member *definition, why *Step) {
	for _, class := range member.file.classes[member.Class] {
		step := class.step(why, "has that member")
		switch {
		case member.Form == trace.TestDeclaration:
			s.describe(class, step)
		case s.isInWatchedClass(member):
			s.alter(class, member, step)
		default:
			s.reachDefinition(class, step)
		}
	}
}

// isInWatchedClass reports whether the trace shows who has used the objects that have a member.
// It does not for a change to a constructor, after which they may be made unseen.
func (s *search) isInWatchedClass(member *definition) bool {
	if body := member.body(); body != nil && body.IsConstructor {
		return false
	}
	return slices.ContainsFunc(member.file.classes[member.Class], func(class *definition) bool {
		_, isWatched := s.ids[trace.Key{Kind: trace.Watched, Path: class.file.path, Name: class.Name}]
		return isWatched
	})
}

// alter handles a class that is still the same one, with another member. That matters to those who use the class or
// hand it to other code, and not to a registry that only holds it.
func (s *search) alter(class, member *definition, why *Step) {
	s.reachKey(trace.Key{Kind: trace.Instances, Path: class.file.path, Name: class.Name}, why)
	// What is made from an object, or kept of it, is reached through the code that has made the object.
	for _, method := range class.enteredMethods() {
		s.markOnly(method.node, method.step(why, "is in that class"))
	}
	s.describe(class, why)
	if !class.isInTrace {
		return
	}
	// A metaclass or a decorator may have filed the class under the member's value.
	for used := range s.trace.Nodes[class.node].Uses.All() {
		if function := s.code.byNode[used]; function != nil && mentionsAny(function, member.Binds) {
			s.reachFilled(class, why)
		}
	}
}

func mentionsAny(d *definition, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		symbol := trace.SymbolOf(name)
		return slices.ContainsFunc(d.Mentions, func(m trace.Mention) bool { return m.Name == symbol })
	})
}

// reachMethods reaches whoever has entered a method of a class, however they got its object.
func (s *search) reachMethods(class *definition, why *Step) {
	for _, method := range class.enteredMethods() {
		s.reachDefinition(method, method.step(why, "is in that class"))
	}
}

func (d *definition) enteredMethods() []*definition {
	return slices.DeleteFunc(slices.Clone(d.file.members[d.shortName()]), func(member *definition) bool {
		return !member.Form.IsCalled() || !member.isInTrace
	})
}

// spreadMemberOf reaches the users of a name that a statement binds in a class.
func (s *search) spreadMemberOf(d *definition, name trace.Symbol, why *Step) {
	s.reachMentions(name, why, func(m mention) bool {
		return m.IsLocal() && !m.by.Form.IsCalled() && m.by.Class == d.Class && m.by.file.path == d.file.path
	})
	switch {
	case d.file.hasTests && d.Form != trace.Declaration:
		// A test's class is used only by those who name it, and its variables often have very common names.
	case s.isInWatchedClass(d):
		// A method that reads its own object's member is reached through the class of that object.
		if s.isNew(task{action: spreadForeignMember, path: d.file.path, key: d.Class, symbol: name}) {
			isForeign := func(m mention) bool {
				// Code that takes a name from a table gets at the member through the class or an object too.
				isInTable := m.IsText && m.by.Form == trace.Assignment
				return m.IsMember && !m.IsOwn && !isInTable && s.mayInherit(m.Owner, d)
			}
			s.reachMentions(name, why, isForeign)
		}
	default:
		s.spreadMember(name, why)
	}
}

// mayInherit reports whether the class of some name may have a member. The name is zero if it is not known.
func (s *search) mayInherit(name trace.Symbol, member *definition) bool {
	classes := s.code.callables[name]
	if len(classes) == 0 || len(s.code.assignments[name]) > 0 {
		return true
	}
	owner := trace.Key{Kind: trace.Instances, Path: member.file.path, Name: member.className()}
	return slices.ContainsFunc(classes, func(class *definition) bool {
		watched, isWatched := s.ids[trace.Key{Kind: trace.Watched, Path: class.file.path, Name: class.Name}]
		return !isWatched || slices.Contains(s.users[s.ids[owner]], watched)
	})
}
