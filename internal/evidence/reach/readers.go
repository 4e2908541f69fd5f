package reach

// This file finds the code that can see a variable which other code changes in place.

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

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
		s.climbFrom(reader.node, step)
	case reader.Form == trace.Import || reader.IsAlias:
		for _, name := range reader.Binds {
			alias := trace.Mention{Name: trace.SymbolOf(name), IsMember: reader.Class != ""}
			s.forEachReader(reader, []trace.Mention{alias}, func(next *definition) { s.reachReader(next, why) })
		}
	}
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
	for _, name := range s.withOriginals(writer, names) {
		owners := s.ownersOf(name, writer)
		if name.Name == anyName {
			s.forEachImporter(owners, visit)
			continue
		}
		for _, m := range s.code.mentions[name.Name] {
			isOfIt := name.IsMember && m.IsMember
			isOfIt = isOfIt || slices.ContainsFunc(owners, func(f *file) bool { return s.code.refersTo(m, f) })
			// The statements that fill it mention it too, but they do not depend on what it holds.
			isReader := m.by.isInTrace
			if !m.by.Form.IsCalled() {
				isReader = !m.by.writes(name.Name)
			}
			if isOfIt && isReader && !s.isIdle(m) {
				visit(m.by)
			}
		}
	}
}

// withOriginals adds to some variables those for which they are only another name.
func (s *search) withOriginals(writer *definition, names []trace.Mention) []trace.Mention {
	all := slices.Clone(names)
	for _, name := range names {
		for _, f := range s.ownersOf(name, writer) {
			for _, alias := range f.bindings(name.Name, trace.Assignment) {
				if alias.IsAlias {
					all = append(all, alias.originals()...)
				}
			}
		}
	}
	return all
}

// originals returns what an alias mentions, each with its module.
func (d *definition) originals() []trace.Mention {
	names := slices.Clone(d.Mentions)
	for i := range names {
		if names[i].IsLocal() {
			names[i].Module = d.file.Module
		}
	}
	return names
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
