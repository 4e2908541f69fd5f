// Package graph keeps the static import graph of one tree, and follows a
// history by changing one file at a time.
//
// Files are not linked to each other directly. Each provides some keys and needs others (see [source.Links]),
// and the graph lists the users of each key. So replacing a file touches only that file's own keys.
//
// Start reading at [Graph.Set], which changes the tree, and [Graph.Reach], which finds the tests behind a change.
package graph

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// node is a path in the current tree.
type node struct {
	file *File
	// provides holds the users of each key that the file provides.
	provides []*users
	// needs has an entry for each key that the file needs, in the same order.
	needs []need
	// isPrevious means that the node stands for a version that a change has replaced, and is not in the tree.
	isPrevious bool
	// lastSearch is the number of the last search that visited the node.
	lastSearch int
}

// need is a node's place among the users of a key. With it, the node can leave a long list without searching it.
type need struct {
	list     *users
	position int
}

// users lists the nodes that need one key.
type users struct {
	key   source.Key
	nodes []*node
	// lastSearch is the number of the last search that went through the list.
	lastSearch int
	// providers is the way back during [Graph.usedBy]: the nodes through which its search came to the list.
	providers []*node
}

// Graph is a tree of files. It is not safe for concurrent use.
type Graph struct {
	nodes   map[string]*node
	users   map[source.Key]*users
	modules source.Modules
	size    datasets.ProjectSize
	// search is the number of the current search. With it, marks of earlier visits need no clearing.
	search int
	// steps counts the files that searches have passed through, for tests.
	steps int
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
	previous = n.file

	var oldNeeds, newNeeds []source.Key
	if previous != nil {
		oldNeeds = previous.Links.Needs
		g.addToSize(previous, -1)
		delete(g.modules, name)
	}
	if file == nil {
		delete(g.nodes, name)
	} else {
		newNeeds = file.Links.Needs
		n.provides = g.usersOfEach(file.Links.Provides)
		g.addToSize(file, +1)
		g.addModule(file)
	}

	g.replaceNeeds(n, oldNeeds, newNeeds)
	n.file = file
	return previous
}

// replaceNeeds moves a node from the users of the old keys to those of the new ones. Both lists are sorted.
func (g *Graph) replaceNeeds(n *node, oldNeeds, newNeeds []source.Key) {
	for i, key := range oldNeeds {
		_, isKept := slices.BinarySearch(newNeeds, key)
		if !isKept {
			n.needs[i].list.removeAt(n.needs[i].position)
		}
	}
	needs := make([]need, len(newNeeds))
	for i, key := range newNeeds {
		oldIndex, isKept := slices.BinarySearch(oldNeeds, key)
		if isKept {
			needs[i] = n.needs[oldIndex]
			continue
		}
		list := g.usersOf(key)
		needs[i] = need{list: list, position: len(list.nodes)}
		list.nodes = append(list.nodes, n)
	}
	n.needs = needs
}

// removeAt fills the gap with the last node, and tells that node its new place.
func (u *users) removeAt(position int) {
	last := len(u.nodes) - 1
	moved := u.nodes[last]
	index, _ := slices.BinarySearch(moved.file.Links.Needs, u.key)
	moved.needs[index].position = position
	u.nodes[position] = moved
	u.nodes = u.nodes[:last]
}

func (g *Graph) usersOf(key source.Key) *users {
	list := g.users[key]
	if list == nil {
		list = &users{key: key}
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

// addToSize adds a file to the totals if sign is +1, and takes it out of them if sign is -1.
func (g *Graph) addToSize(file *File, sign int) {
	switch file.Kind {
	case datasets.Test:
		g.size.TestFiles += sign
		g.size.TestCases += sign * file.test.Cases
		g.size.TestLines += sign * file.codeLines
	case datasets.Source:
		g.size.SourceLines += sign * file.codeLines
	}
}

func (g *Graph) addModule(file *File) {
	if file.module != "" {
		g.modules[file.Path] = file.module
	}
}

// Files returns the current tree, sorted by path.
func (g *Graph) Files() []*File {
	files := make([]*File, 0, len(g.nodes))
	for _, n := range g.nodes {
		files = append(files, n.file)
	}
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// Tests returns the test files of the current tree, sorted by path.
func (g *Graph) Tests() []*datasets.TestFile {
	var tests []*datasets.TestFile
	for _, n := range g.nodes {
		if n.file.isTest() {
			tests = append(tests, n.file.test)
		}
	}
	slices.SortFunc(tests, func(a, b *datasets.TestFile) int { return cmp.Compare(a.Path, b.Path) })
	return tests
}
