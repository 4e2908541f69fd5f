package source

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// Links places a file in the import graph: it depends on every file that
// provides a key it needs. Neither list depends on any other file, so the
// graph can follow a history one change at a time, and a deleted file can
// still be traced to its users.
type Links struct {
	Provides, Needs []Key // sorted and distinct
}

func (l *Links) need(space byte, name string)    { l.Needs = append(l.Needs, key(space, name)) }
func (l *Links) provide(space byte, name string) { l.Provides = append(l.Provides, key(space, name)) }

// LinksOf combines a file's facts, which may be nil, with its place in the tree.
func LinksOf(file string, facts *Facts, isTest bool) Links {
	if facts == nil {
		facts = &Facts{}
	}
	links := Links{Provides: slices.Clone(facts.provides), Needs: slices.Clone(facts.needs)}
	dir := path.Dir(file)
	stem := strings.TrimSuffix(file, path.Ext(file))
	for _, relative := range facts.relative {
		links.need(relative.space, path.Join(dir, relative.path))
	}
	links.provide(spacePath, file)
	for folder := range ancestors(dir) {
		links.provide(spaceUnder, folder)
	}
	switch LanguageOf(file) {
	case NotCode, PlainCode:
		links.provide(spaceFileName, path.Base(file))
	case Java, OtherJVM: // The package line has said it all.
	case Ruby:
		links.placeRuby(stem, isTest)
	case Gherkin:
		links.need(spaceSteps, featuresFolder(file))
	case Go:
		links.placeGo(dir, isTest)
	case Python:
		links.placePython(stem, isTest)
	case JavaScript:
		links.placeJavaScript(stem)
	}
	return Links{Provides: distinct(links.Provides), Needs: distinct(links.Needs)}
}

// ancestors yields a folder and each one above it, ending with ".".
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != "." && dir != "/" {
			dir = path.Dir(dir)
		}
	}
}

// tails yields a/b/c, b/c and c.
func tails(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(file); {
			_, file, more = strings.Cut(file, "/")
		}
	}
}

// globFolder returns the part of a pattern before its first wildcard, as a folder.
func globFolder(pattern string) string {
	if wildcard := strings.IndexAny(pattern, "*?[{"); wildcard >= 0 {
		pattern = path.Dir(pattern[:wildcard] + "x")
	}
	return pattern
}
