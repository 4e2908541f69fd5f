package reach

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

var anyName = trace.SymbolOf(trace.AnyName)

// reachDefinition notes that a function may do something else when called, or that a statement may have another result.
func (s *search) reachDefinition(d *definition, why *Step) {
	if d.isInTrace {
		s.reachNode(d.node, why)
	}
	if !d.Form.IsCalled() && s.isNew(task{action: runStatement, path: d.file.path, key: d.Key() + d.Digest}) {
		s.later(func() { s.reachStatement(d, why) })
	}
}

func (s *search) reachStatement(d *definition, why *Step) {
	if d.Form == trace.Note {
		s.spreadNote(d, why)
		return
	}
	s.mustLoad(d.file, why)
	if d.Form == trace.Import {
		s.spreadImport(d, why)
		return
	}

	s.reachLibraryUsers(d, why)
	s.spreadBindings(d, why)
	s.reachBody(d, why)
	s.reachWritten(d, d.Writes, why)
	s.reachFilled(d, why)
	if d.Form == trace.Class {
		s.reachKey(trace.Key{Kind: trace.Instances, Path: d.file.path, Name: d.Name}, why)
		s.reachMethods(d, why)
	}
	if d.Class != "" {
		s.reachOwner(d, why)
		return
	}

	s.reachComputedUsers(d, why)
	isDoneForEffect := len(d.Binds) == 0 || d.Form == trace.Assignment
	if isDoneForEffect && d.Effect != trace.NoEffect {
		s.reachLoaders(d.file, why)
	}
}

// reachComputedUsers reaches those who have imported a file by a name that they worked out, and so may read any public
// name in it.
func (s *search) reachComputedUsers(d *definition, why *Step) {
	isPrivate := !slices.ContainsFunc(d.Binds, isPublic) && d.Form == trace.Assignment
	isPrivate = isPrivate || (len(d.Binds) > 0 && !slices.ContainsFunc(d.Binds, d.file.mayExport))
	// What is imported for the file's own use is not meant for others, and a test file is imported only for a setting.
	isForOwnUse := d.Form == trace.Import && d.Effect == trace.NoEffect && !d.file.IsPackage
	isOfTests := d.file.hasTests && d.Form != trace.Assignment && d.Form != trace.Import
	if !isPrivate && !isForOwnUse && !isOfTests {
		step := &Step{Text: fmt.Sprintf("%q is imported by a name that is worked out", d.file.path), Cause: why}
		s.reachKey(trace.Key{Kind: trace.Name, Path: d.file.path, Name: trace.AnyName}, step)
	}
}

// isPublic reports whether a library may look for a name. None depends on the project's version.
func isPublic(name string) bool { return !strings.HasPrefix(name, "_") && name != "VERSION" }

func (f *file) mayExport(name string) bool {
	return f.exports(trace.SymbolOf(name)) || name == "__all__"
}

// exports reports whether a file lists a name as one for others, or has no such list.
func (f *file) exports(name trace.Symbol) bool {
	return len(f.Exports) == 0 || slices.Contains(f.Exports, name)
}

// reachBody reaches the function that a declaration makes.
func (s *search) reachBody(d *definition, why *Step) {
	if body := d.body(); body != nil {
		s.reachDefinition(body, why)
	}
}

// spreadBindings reaches the users of the names that a statement binds.
func (s *search) spreadBindings(d *definition, why *Step) {
	for _, name := range d.Binds {
		s.reachKey(trace.Key{Kind: trace.Name, Name: name}, why)
		if d.Class != "" {
			s.spreadMemberOf(d, trace.SymbolOf(name), why)
			continue
		}
		s.reachKey(trace.Key{Kind: trace.Name, Path: d.file.path, Name: name}, why)
		s.spreadName(d.file, trace.SymbolOf(name), why)
	}
}

// spreadName reaches the users of a name that a file binds outside its classes.
func (s *search) spreadName(f *file, name trace.Symbol, why *Step) {
	if s.isNew(task{action: spreadName, path: f.path, symbol: name}) {
		s.reachMentions(name, why, func(m mention) bool { return s.code.refersTo(m, f) })
		s.reachWholeModule(f, f.exports(name), why)
	}
}

// spreadImport reaches those who take an imported name from this very file.
func (s *search) spreadImport(d *definition, why *Step) {
	for _, name := range d.Binds {
		if d.Class != "" {
			s.spreadMember(trace.SymbolOf(name), why)
			continue
		}
		isRenamed := !slices.ContainsFunc(d.Mentions, func(m trace.Mention) bool { return m.Name == d.symbol() })
		s.reachKey(trace.Key{Kind: trace.Name, Path: d.file.path, Name: name}, why)
		s.reachMentions(trace.SymbolOf(name), why, func(m mention) bool {
			if !m.IsMember {
				return s.code.refersTo(m, d.file) && (m.IsLocal() || d.file.isNamedBy(m.Mention))
			}
			// Whoever takes a name from some object has been reached where it was defined, unless it has another here.
			mayHoldModule := m.by.file.importers[d.file.Module] != nil
			return s.code.refersTo(m, d.file) && (mayHoldModule || (isRenamed && len(d.Mentions) > 0))
		})
		s.reachWholeModule(d.file, d.file.mayExport(name), why)
	}
}

// reachWholeModule reaches the code that holds a module as a value, and so may read any name in it.
// A text that names the module may lead to it too, but only for a name that is exported.
// Code that holds a module which its parser could not name mentions any name as a member.
func (s *search) reachWholeModule(f *file, isExported bool, why *Step) {
	if s.isNew(task{action: spreadName, path: f.path, symbol: anyName, key: fmt.Sprint(isExported)}) {
		holdsModule := func(m mention) bool {
			return (m.IsMember || f.isNamedBy(m.Mention)) && (isExported || !m.IsText)
		}
		s.reachMentions(anyName, why, holdsModule)
	}
}

// spreadMember reaches the code that takes a name from any object.
func (s *search) spreadMember(name trace.Symbol, why *Step) {
	if s.isNew(task{action: spreadMember, symbol: name}) {
		s.reachMentions(name, why, func(m mention) bool { return m.IsMember })
	}
}

func (s *search) reachMentions(name trace.Symbol, why *Step, matches func(mention) bool) {
	for _, m := range s.code.mentions[name] {
		wasNeverEntered := m.by.Form.IsCalled() && !m.by.isInTrace
		switch {
		case wasNeverEntered || !matches(m):
		case !s.isIdle(m):
			s.reachDefinition(m.by, m.by.step(why, "mentions that"))
		case !m.by.Form.IsCalled():
			// An annotation may be worked out when its file is loaded, and fail.
			s.mustLoad(m.by.file, why)
		}
	}
}

// isIdle reports whether a mention is in an annotation that nothing reads. Those of a class may be read by its base or
// its decorator, as a data class's are.
func (s *search) isIdle(m mention) bool {
	isOfField := m.by.Form == trace.Assignment && m.by.Class != ""
	return m.IsAnnotation && (!isOfField || s.isInWatchedClass(m.by))
}

// hasUnseenReader reports whether a file has a public variable that no code of the project mentions.
// That is how a framework's settings look.
func (s *search) hasUnseenReader(d *definition) bool {
	if s.trace.Sources[d.file.path] == nil {
		return false
	}
	return slices.ContainsFunc(d.Binds, func(name string) bool {
		return isPublic(name) && !s.isMentioned(trace.SymbolOf(name), d)
	})
}

func (s *search) isMentioned(name trace.Symbol, binding *definition) bool {
	isUse := func(m mention) bool {
		isOwn := m.by.file.path == binding.file.path && m.by.Class == "" && m.by.Name == binding.Name
		return m.Name == name && !isOwn && s.code.refersTo(m, binding.file)
	}
	if slices.ContainsFunc(s.code.mentions[name], isUse) {
		return true
	}
	for _, f := range s.changed {
		for _, d := range f.definitions {
			if slices.ContainsFunc(d.Mentions, func(m trace.Mention) bool { return isUse(mention{m, d}) }) {
				return true
			}
		}
	}
	return false
}
