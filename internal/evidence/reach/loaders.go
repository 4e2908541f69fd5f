package reach

// This file follows a change to all who load a file, and makes sure that changed files are seen to load.

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// mustLoad notes that a file may no longer load, or may have other tests.
func (s *search) mustLoad(f *file, why *Step) {
	setOnce(s.toLoad, f.path, why)
	if f.hasTests {
		setOnce(s.toCollect, f.path, why)
	}
}

// reachLoaders reaches every test that loads a file, directly or through others. A trace shows only the first to do
// so, since a file is loaded once, and so this follows the imports.
func (s *search) reachLoaders(f *file, why *Step) {
	if !s.isNew(task{action: reachLoadersOf, path: f.path}) {
		return
	}
	step := &Step{Path: f.path, Text: fmt.Sprintf("that may matter to all who load %q", f.path), Cause: why}
	s.later(func() {
		s.reachKey(trace.Key{Kind: trace.Load, Path: f.path}, step)
		if s.trace.Isolates {
			return
		}
		s.reachKey(trace.Key{Kind: trace.Collection, Path: f.path}, step)
		s.reachKey(trace.Key{Kind: trace.Name, Path: f.path, Name: trace.AnyName}, step)
		for _, d := range f.definitions {
			if d.isInTrace && d.Form.IsCalled() {
				s.markOnly(d.node, step)
			}
		}
		for _, importer := range s.importersOf(f) {
			if importer.Form.IsCalled() {
				s.reachDefinition(importer, importer.step(step, "imports that"))
			} else {
				s.reachLoaders(importer.file, step)
			}
		}
		s.reachPackage(f, step)
	})
}

func (s *search) reachPackage(f *file, why *Step) {
	if !f.IsPackage {
		return
	}
	for _, inner := range s.code.ordered {
		if strings.HasPrefix(inner.path, path.Dir(f.path)+"/") {
			s.reachLoaders(inner, why)
		}
	}
}

// importersOf returns the definitions that may import a file, before the change or after it.
func (s *search) importersOf(f *file) []*definition {
	importers := slices.Clone(s.code.importers[f.Module])
	for _, change := range s.change.Sources {
		if changed := s.changed[change.Path]; changed != nil {
			importers = append(importers, changed.importers[f.Module]...)
		}
	}
	return importers
}

// editDependency handles a module that is now loaded before a file, or no longer is, or is at another time.
func (s *search) editDependency(d *definition, why *Step) {
	s.mustLoad(d.file, why)
	modules := slices.Clone(d.Loads)
	seen := map[trace.Symbol]bool{}
	for i := 0; i < len(modules); i++ {
		if seen[modules[i]] {
			continue
		}
		seen[modules[i]] = true
		files := s.versionsOf(modules[i])
		// Nothing is known of a library. In a cycle, the first file to be loaded decides what each one finds.
		matters := len(files) == 0 || modules[i] == d.file.Module
		for _, f := range files {
			for _, other := range f.definitions {
				matters = matters || (other.Effect != trace.NoEffect && runsOnLoad(other))
				modules = append(modules, other.Loads...)
			}
		}
		if matters {
			s.reachLoaders(d.file, why)
			return
		}
	}
}

// versionsOf returns the files that may be a module, before the change and after it.
func (s *search) versionsOf(module trace.Symbol) []*file {
	files := slices.Clone(s.code.byModule[module])
	for _, change := range s.change.Sources {
		if f := s.changed[change.Path]; f != nil && f.Module == module {
			files = append(files, f)
		}
	}
	return files
}

// reachSearchers reaches those who load a file that may find a new one.
func (s *search) reachSearchers() {
	for _, f := range s.code.ordered {
		if f.Searches && s.change.AddsFiles {
			s.reachLoaders(f, &Step{Path: f.path, Text: fmt.Sprintf("a file is new, and %q may look for it", f.path)})
		}
	}
}

// addImport handles a new import. Nothing could use its name before, but it may load more code.
func (s *search) addImport(d *definition, why *Step) {
	s.spreadImport(d, why)
	s.reachComputedUsers(d, why)

	isStar := len(d.Binds) == 0
	if isStar || slices.ContainsFunc(d.Loads, s.isUnseenModule) || (d.Effect != trace.NoEffect && s.loadsOwnCode(d)) {
		s.reachLoaders(d.file, why)
	}
}

// isUnseenModule reports whether the project has a module of which neither the trace nor the change tells anything.
func (s *search) isUnseenModule(module trace.Symbol) bool {
	for _, f := range s.changed {
		if f.Module == module {
			return false
		}
	}
	return len(s.code.byModule[module]) == 0 && s.change.Exists(module)
}

func (s *search) loadsOwnCode(d *definition) bool {
	return slices.ContainsFunc(d.Loads, s.change.Exists)
}

// removeImport handles an import that is gone. What it loaded may have registered something, or may now be loaded
// first by another file.
func (s *search) removeImport(d *definition, after *file, why *Step) {
	if d.Effect != trace.NoEffect && s.loadsOwnCode(d) {
		s.reachLoaders(d.file, why)
	}
	for _, module := range d.Loads {
		if slices.ContainsFunc(after.importers[module], runsOnLoad) {
			continue
		}
		for _, f := range s.code.byModule[module] {
			s.collectAll = why
			s.unload(f, why)
		}
	}
}

// unload reaches what a file did for others when it was loaded.
func (s *search) unload(f *file, why *Step) {
	for _, d := range f.definitions {
		if d.Form.IsCalled() {
			continue
		}
		step := d.step(why, "may no longer run")
		s.reachWritten(d, d.Writes, step)
		s.reachFilled(d, step)
		if d.Effect != trace.NoEffect && d.Form != trace.Import && d.Class == "" {
			s.reachLoaders(f, step)
		}
	}
}

func runsOnLoad(d *definition) bool { return !d.Form.IsCalled() }

// reachLibraryUsers reaches the code that uses a library in which a definition sets something while a file loads.
func (s *search) reachLibraryUsers(d *definition, why *Step) {
	for _, name := range s.foreignAmong(d.Sets, d) {
		for _, importer := range s.code.importers[name.Module] {
			step := importer.step(why, "is of a library whose state that sets")
			if importer.Form == trace.Import {
				s.spreadImport(importer, step)
			} else {
				s.reachDefinition(importer, step)
			}
		}
	}
}

// foreignAmong returns those of some names, which a definition changes, that are in no module of the project.
func (s *search) foreignAmong(names []trace.Mention, by *definition) []trace.Mention {
	isOwn := func(name trace.Mention) bool {
		return slices.ContainsFunc(s.ownersOf(name, by), func(f *file) bool {
			return len(f.topLevel[name.Name]) > len(f.bindings(name.Name, trace.Import))
		})
	}
	return slices.DeleteFunc(slices.Clone(names), func(name trace.Mention) bool {
		// In a.b.c = 1, it is enough that a.b is the project's.
		isInOwn := slices.ContainsFunc(names, func(outer trace.Mention) bool {
			return outer.Name == name.Module && isOwn(outer)
		})
		return name.Module == 0 || isOwn(name) || isInOwn || s.isOwnModule(name.Name)
	})
}

func (s *search) isOwnModule(module trace.Symbol) bool { return len(s.code.byModule[module]) > 0 }

// reorderImports reaches the registries that are filled by files which are now loaded in another order.
func (s *search) reorderImports(before, after *file) {
	moved := movedAmong(before, after, func(d *definition) bool { return d.Form == trace.Import })
	for _, d := range after.definitions {
		if !moved[d.Key()] {
			continue
		}
		for _, module := range d.Loads {
			for _, f := range s.code.byModule[module] {
				s.reachRegistered(f, d.step(nil, "has moved"))
			}
		}
	}
}

// reachRegistered reaches what a file's statements store in other files.
func (s *search) reachRegistered(f *file, why *Step) {
	for _, d := range f.definitions {
		if s.servesOthers(d) {
			step := d.step(why, "may run at another time")
			s.reachWritten(d, d.Writes, step)
			s.reachFilled(d, step)
		}
	}
}
