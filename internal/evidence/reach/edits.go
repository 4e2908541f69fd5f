package reach

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// startFrom returns the first step of each chain that starts from an edit of a definition.
func (s *search) startFrom(d *definition, predicate string) *Step {
	step := d.step(nil, predicate)
	s.origins[step] = len(s.edits)
	s.edits = append(s.edits, d)
	return step
}

// changeSources starts the search from each changed file that the suite loads.
func (s *search) changeSources() {
	unloaded := map[trace.Symbol][]SourceChange{}
	var loaded []SourceChange
	for _, change := range s.change.Sources {
		switch {
		case s.trace.Sources[change.Path] != nil || change.IsLoaded || s.isLookedFor(change):
			loaded = append(loaded, change)
		case change.New.IsParsed():
			unloaded[change.New.Module] = append(unloaded[change.New.Module], change)
		}
	}

	// A file that the suite never loaded matters only if changed code now imports it.
	for i := 0; i < len(loaded); i++ {
		f := newFile(loaded[i].Path, loaded[i].New, s.ids)
		s.changed[f.path] = f
		for _, d := range f.definitions {
			for _, module := range d.Loads {
				loaded = append(loaded, unloaded[module]...)
				delete(unloaded, module)
			}
		}
	}
	for _, change := range loaded {
		s.changeSource(change)
	}
}

// isLookedFor reports whether a new file is where code has looked for modules, as a package does for its plug-ins.
func (s *search) isLookedFor(change SourceChange) bool {
	folder := path.Dir(change.Path)
	if change.New.IsParsed() && change.New.IsPackage {
		folder = path.Dir(folder)
	}
	for id := range s.change.Inputs {
		input := s.trace.Nodes[id].Key
		hasName := change.New.IsParsed() && trace.SymbolOf(input.Name) == change.New.Module
		isByName := input.Kind == trace.Lookup && hasName
		if input.Path == folder && (isByName || (input.Kind == trace.Listing && s.loadsByName(id, folder))) {
			return true
		}
	}
	return false
}

// loadsByName reports whether a folder may have been listed in order to load its files. That is so if it was listed
// outside any test, or if one of its files was imported by a name that was worked out.
func (s *search) loadsByName(listing trace.ID, folder string) bool {
	return len(s.users[listing]) > 0 || slices.ContainsFunc(s.code.ordered, func(f *file) bool {
		_, isComputed := s.ids[trace.Key{Kind: trace.Name, Path: f.path, Name: trace.AnyName}]
		return isComputed && strings.HasPrefix(f.path, folder+"/")
	})
}

func (s *search) changeSource(change SourceChange) {
	before := newFile(change.Path, change.Old, s.ids)
	s.before[change.Path] = before
	after := s.changed[change.Path]
	whole := &Step{Path: change.Path, Text: fmt.Sprintf("%q changed", change.Path)}
	s.mustLoad(after, whole)
	// No test had the file. Those that have it now are reached through what loads it.
	if s.trace.Isolates && s.trace.Sources[change.Path] == nil {
		return
	}

	if change.New == nil {
		s.collectAll = whole
	}
	// A runner may refuse two test files of one name, but only if it loads both.
	for _, namesake := range s.code.byModule[after.Module] {
		if change.Old == nil && namesake.hasTests {
			setOnce(s.toCollect, namesake.path, whole)
		}
	}
	isUnreadable := (change.Old != nil && !change.Old.IsParsed()) || (change.New != nil && !change.New.IsParsed())
	if isUnreadable {
		whole.Text += ", and could not be parsed"
	}
	if change.Old != nil && (isUnreadable || change.New == nil) {
		s.reachLoaders(before, whole)
	}

	s.reorderImports(before, after)
	moved := movedAmong(before, after, s.isOrdered)
	for _, d := range after.definitions {
		s.compare(before, before.byKey[d.Key()], d, moved[d.Key()])
	}
	for _, d := range before.definitions {
		if after.byKey[d.Key()] == nil {
			s.remove(d, after)
		}
	}
}

// compare starts the search from a definition that may have been added or changed. old is nil if it was added.
func (s *search) compare(before *file, old, now *definition, moved bool) {
	switch {
	case old == nil:
		isInNewClass := now.Class != "" && before.classes[now.Class] == nil
		s.add(now, isInNewClass)
	case old.Digest != now.Digest || moved:
		why := s.startFrom(now, "changed")
		s.edit(now, why)
		s.edit(old, why)
	case old.Signature != now.Signature:
		why := s.startFrom(now, "has other parameters")
		s.spreadBindings(now, why)
		s.reachBody(now, why)
	case old.Description != now.Description:
		s.changeDescription(now, s.startFrom(now, "has another docstring, annotation or default"))
	}
}

func (s *search) add(d *definition, isInNewClass bool) {
	why := s.startFrom(d, "is new")
	switch {
	case d.Form.IsCalled():
		// Nothing has entered it, and its declaration is new too.
	case d.Form == trace.Note:
	case isInNewClass:
		// Only a user of the class can see its member, but making the member may have registered it.
		s.reachRegistries(d, why)
	case d.Form == trace.Import:
		s.addImport(d, why)
	default:
		s.edit(d, why)
	}
}

func (s *search) remove(d *definition, after *file) {
	isInRemovedClass := d.Class != "" && after.classes[d.Class] == nil
	if isInRemovedClass && !d.Form.IsCalled() {
		return
	}
	why := s.startFrom(d, "is gone")
	s.edit(d, why)
	if d.Form == trace.Import {
		s.removeImport(d, after, why)
	}
}

// edit handles a definition that is itself new, gone or changed. That can do more than a change in what it uses.
func (s *search) edit(d *definition, why *Step) {
	if d.Form == trace.Dependency {
		s.editDependency(d, why)
		return
	}
	s.reachDefinition(d, why)
	if d.Form.IsCalled() {
		s.editFunction(d, why)
		return
	}

	s.reachRegistries(d, why)
	switch {
	case d.Form == trace.Import && len(d.Binds) == 0:
		s.reachLoaders(d.file, why)
	case d.Form == trace.Import:
		s.reachComputedUsers(d, why)
		for _, name := range d.Binds {
			s.reachKey(trace.Key{Kind: trace.Name, Name: name}, why)
			s.reachMentions(trace.SymbolOf(name), why, func(m mention) bool { return m.IsText })
		}
	case d.Effect == trace.OnProcess && len(s.foreignAmong(d.Writes, d)) > 0:
		s.reachEverything(&Step{Text: "it may change a library's state for all tests", Cause: why})
	case d.Class != "":
	case d.Effect != trace.NoEffect:
		s.reachLoaders(d.file, why)
	case s.trace.Isolates:
		if s.isLoadedUnseen(d.file) {
			s.reachLoaders(d.file, &Step{Text: "no code of the project imports its file, so a library may", Cause: why})
		}
	case d.Form == trace.Assignment && s.hasUnseenReader(d):
		s.reachLoaders(d.file, &Step{Text: "no code of the project names it, so a library may", Cause: why})
	}
}

func (s *search) editFunction(d *definition, why *Step) {
	if s.trace.Isolates {
		return
	}
	if !d.isInTrace {
		// Code that is never entered may still be compiled by a library, such as Numba.
		declaration := d.file.byKey[trace.DefinitionKey(trace.Declaration, d.Name, d.Repeat)]
		if declaration != nil && declaration.Effect != trace.NoEffect && d.Class == "" {
			s.spreadBindings(declaration, why)
		}
		return
	}
	// What it writes may be new, so that no caller's state accounts for it.
	if d.Keeps == trace.KeepsGlobally {
		s.keepers = append(s.keepers, keeper{definition: d, consumers: d.node, kept: s.lastingWrites(d)})
	}
	if s.ranOnLoad(d) {
		s.reachRegistries(d, why)
		s.reachLibraryUsers(d, why)
	}
}

// isOrdered reports whether it matters where a statement stands. It does for fields, members, calls and star imports,
// and for tests that hand state on. It does not for plain imports and functions.
func (s *search) isOrdered(d *definition) bool {
	switch d.Form {
	case trace.Assignment, trace.Statement, trace.Dependency:
		return true
	case trace.Import:
		return len(d.Binds) == 0
	default:
		return d.Effect != trace.NoEffect || (d.Form == trace.TestDeclaration && len(s.mutated[d.file.path]) > 0)
	}
}

// movedAmong returns the keys of some statements that are in both versions, and follow another of them now.
func movedAmong(before, after *file, counts func(*definition) bool) map[string]bool {
	predecessors := func(f, other *file) map[string]string {
		keys := map[string]string{}
		lastInClass := map[string]string{}
		for _, d := range f.definitions {
			key := d.Key()
			if counts(d) && other.byKey[key] != nil {
				keys[key] = lastInClass[d.Class]
				lastInClass[d.Class] = key
			}
		}
		return keys
	}

	moved := map[string]bool{}
	earlier := predecessors(before, after)
	for key, predecessor := range predecessors(after, before) {
		moved[key] = predecessor != earlier[key]
	}
	return moved
}
