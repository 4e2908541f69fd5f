// Package graph keeps the static import graph of one tree, and follows a
// history by changing one file at a time.
package graph

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// node is a path in the current tree.
type node struct {
	file     *File
	provides []*users
	// positions holds, for each key that the file needs, the node's place among that key's users.
	// With it, the node can leave a long list without searching it.
	positions []int
	visited   int
}

// users lists the nodes that need one key.
type users struct {
	key     source.Key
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
		g.count(previous, -1)
	}
	if file == nil {
		delete(g.nodes, name)
	} else {
		newNeeds = file.Links.Needs
		n.provides = g.usersOfEach(file.Links.Provides)
		g.count(file, +1)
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
			g.users[key].removeAt(n.positions[i])
		}
	}
	positions := make([]int, len(newNeeds))
	for i, key := range newNeeds {
		oldIndex, isKept := slices.BinarySearch(oldNeeds, key)
		if isKept {
			positions[i] = n.positions[oldIndex]
			continue
		}
		list := g.usersOf(key)
		positions[i] = len(list.nodes)
		list.nodes = append(list.nodes, n)
	}
	n.positions = positions
}

// removeAt fills the gap with the last node, and tells that node its new place.
func (u *users) removeAt(position int) {
	last := len(u.nodes) - 1
	moved := u.nodes[last]
	need, _ := slices.BinarySearch(moved.file.Links.Needs, u.key)
	moved.positions[need] = position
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

func (g *Graph) count(file *File, sign int) {
	if file.isTest() {
		g.size.TestFiles += sign
		g.size.TestCases += sign * file.test.Cases
	}
	switch {
	case file.isTest():
		g.size.TestLines += sign * file.codeLines
	case file.Kind == datasets.Source:
		g.size.SourceLines += sign * file.codeLines
	case file.module != "" && sign > 0:
		g.modules[file.Path] = file.module
	case file.module != "":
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
		if n.file.isTest() {
			tests = append(tests, n.file.test)
		}
	}
	slices.SortFunc(tests, func(a, b *datasets.TestFile) int { return cmp.Compare(a.Path, b.Path) })
	return tests
}
