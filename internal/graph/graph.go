// Package graph keeps the static import graph of one tree, and follows a
// history by changing one file at a time.
package graph

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/source"
)

// File is one version of a path.
type File struct {
	Path     string
	Kind     datasets.FileKind
	facts    *source.Facts
	test     *datasets.TestFile // nil unless it is a test
	links    source.Links
	hazards  source.Hazards
	Language source.Language
}

// NewFile describes a version of a path. facts is nil if it was not scanned.
func NewFile(name string, facts *source.Facts) *File {
	file := &File{Path: name, Kind: source.KindOf(name, facts), facts: facts, Language: source.LanguageOf(name)}
	if file.Kind == datasets.Test {
		file.test = &datasets.TestFile{Path: name}
		if facts != nil {
			file.test.Cases = facts.TestCases
		}
	}
	file.links = source.LinksOf(name, facts, file.test != nil)
	file.hazards = source.HazardsOf(name, facts, file.test != nil)
	return file
}

// Hazards returns the ways in which the file may be linked that the graph does not hold.
func (f *File) Hazards() source.Hazards { return f.hazards }

// Packages returns the names that a JavaScript file imports without a relative path.
func (f *File) Packages() []string {
	if f.facts == nil {
		return nil
	}
	return f.facts.Packages
}

// node is a path in the current tree.
type node struct {
	file     *File
	provides []*users
	visited  int
}

// users lists the nodes that need one key.
type users struct {
	nodes   []*node
	visited int
}

// Graph is a tree of files. It is not safe for concurrent use.
type Graph struct {
	nodes   map[string]*node
	users   map[source.Key]*users
	modules source.Modules
	size    datasets.ProjectSize
	// search numbers the searches, so that visits need no clearing.
	search int
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{nodes: map[string]*node{}, users: map[source.Key]*users{}, modules: source.Modules{}}
}

// Size returns the totals of the current tree.
func (g *Graph) Size() datasets.ProjectSize { return g.size }

// Set puts a file at a path, or removes the path if file is nil. It returns
// what was there before, with which a second call undoes the first.
func (g *Graph) Set(name string, file *File) (previous *File) {
	n := g.nodes[name]
	if n == nil {
		n = &node{}
		g.nodes[name] = n
	}
	previous, n.file, n.provides = n.file, file, nil
	var oldNeeds, newNeeds []source.Key
	if previous != nil {
		oldNeeds = previous.links.Needs
		g.count(previous, -1)
	}
	if file == nil {
		delete(g.nodes, name)
	} else {
		newNeeds, n.provides = file.links.Needs, g.usersOfEach(file.links.Provides)
		g.count(file, +1)
	}
	// Most edits keep most imports, and leaving a popular key's list is slow.
	for _, key := range oldNeeds {
		if _, kept := slices.BinarySearch(newNeeds, key); !kept {
			list := g.users[key]
			last := len(list.nodes) - 1
			list.nodes[slices.Index(list.nodes, n)] = list.nodes[last]
			list.nodes = list.nodes[:last]
		}
	}
	for _, key := range newNeeds {
		if _, had := slices.BinarySearch(oldNeeds, key); !had {
			list := g.usersOf(key)
			list.nodes = append(list.nodes, n)
		}
	}
	return previous
}

func (g *Graph) usersOf(key source.Key) *users {
	list := g.users[key]
	if list == nil {
		list = &users{}
		g.users[key] = list
	}
	return list
}

func (g *Graph) usersOfEach(keys []source.Key) []*users {
	lists := make([]*users, len(keys))
	for i, key := range keys {
		lists[i] = g.usersOf(key)
	}
	return lists
}

func (g *Graph) count(file *File, sign int) {
	if file.test != nil {
		g.size.TestFiles += sign
		g.size.TestCases += sign * file.test.Cases
	}
	switch {
	case file.facts == nil:
	case file.test != nil:
		g.size.TestLines += sign * file.facts.CodeLines
	case file.Kind == datasets.Source:
		g.size.SourceLines += sign * file.facts.CodeLines
	case file.facts.Module != "" && sign > 0:
		g.modules[file.Path] = file.facts.Module
	case file.facts.Module != "":
		delete(g.modules, file.Path)
	}
}

// Files returns the current tree, by path.
func (g *Graph) Files() []*File {
	files := make([]*File, 0, len(g.nodes))
	for _, n := range g.nodes {
		files = append(files, n.file)
	}
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// Tests returns the test files of the current tree, by path.
func (g *Graph) Tests() []*datasets.TestFile {
	var tests []*datasets.TestFile
	for _, n := range g.nodes {
		if n.file.test != nil {
			tests = append(tests, n.file.test)
		}
	}
	slices.SortFunc(tests, func(a, b *datasets.TestFile) int { return cmp.Compare(a.Path, b.Path) })
	return tests
}
