package source

import (
	"path"
	"slices"
)

// Links places a file in the import graph: it depends on every file that
// provides a key it needs. Neither list depends on any other file, so the
// graph can follow a history one change at a time, and a deleted file can
// still be traced to its users.
//
// Both lists are sorted, and hold each key once.
type Links struct {
	Provides []Key
	Needs    []Key
}

func (l *Links) need(space namespace, name string) {
	l.Needs = append(l.Needs, space.key(name))
}

func (l *Links) provide(space namespace, name string) {
	l.Provides = append(l.Provides, space.key(name))
}

// location is what a language is told of a file, to place it in the graph.
type location struct {
	path string
	// folder is "." at the root.
	folder string
	// stem is the path without its extension.
	stem   string
	isTest bool
}

// LinksOf combines a file's facts, which may be nil, with its place in the tree.
func LinksOf(file string, facts *Facts, isTest bool) Links {
	where := location{path: file, folder: path.Dir(file), stem: withoutExtension(file), isTest: isTest}

	var links Links
	if facts != nil {
		links.Provides = slices.Clone(facts.provides)
		links.Needs = slices.Clone(facts.needs)
		for _, need := range facts.relativeNeeds {
			links.need(need.namespace, path.Join(where.folder, need.path))
		}
	}

	links.provide(byPath, file)
	for folder := range ancestors(where.folder) {
		links.provide(belowFolder, folder)
	}
	languages[LanguageOf(file)].place(&links, where)

	return Links{Provides: sortedSet(links.Provides), Needs: sortedSet(links.Needs)}
}
