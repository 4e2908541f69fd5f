package reach

// This file has the rule for tests that do not share their loaded code.

import (
	"github.com/cisave/cisave/internal/evidence/trace"
)

// exposure returns a function that reports whether a case had anything that has changed. Names are followed through
// the code of all tests together, so they may lead to a case that never loaded the file in which they changed.
func (s *search) exposure() func(test *trace.Node) bool {
	if !s.trace.Isolates {
		return func(*trace.Node) bool { return true }
	}
	isChanged := make([]bool, len(s.trace.Nodes))
	add := func(id trace.ID) {
		isChanged[id] = true
		for _, fixture := range s.users[id] {
			isChanged[fixture] = true
		}
	}
	for id := range s.change.Inputs {
		add(id)
	}
	for _, f := range s.code.ordered {
		load, isLoaded := s.ids[trace.Key{Kind: trace.Load, Path: f.path}]
		if isLoaded && (s.changed[f.path] != nil || s.readsEarly[f.path] || (f.Searches && s.change.AddsFiles)) {
			add(load)
		}
	}

	return func(test *trace.Node) bool {
		for used := range test.Uses.All() {
			if isChanged[used] {
				return true
			}
		}
		return false
	}
}

// isLoadedUnseen reports whether something else than an import has loaded a file, and so may read any name in it.
func (s *search) isLoadedUnseen(f *file) bool {
	return !s.trace.IsStatic && !s.trace.Builds && !f.hasTests && len(s.importersOf(f)) == 0
}
