package graph

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Changed is a path that has just been passed to [Graph.Set], and the file that Set returned.
// The old version counts too: its users are the ones a deletion breaks.
type Changed struct {
	Path     string
	Previous *File
}

// Reach returns the tests that depend on any of the changed files, sorted by path,
// each with its least distance. A changed test has distance zero.
func (g *Graph) Reach(changes []Changed) []datasets.Reach {
	var reached []datasets.Reach
	g.walkUsers(changes, g.provided, func(n *node, distance int) {
		if n.file.isTest() {
			reached = append(reached, datasets.Reach{Test: n.file.test, Distance: distance})
		}
	})
	slices.SortFunc(reached, func(a, b datasets.Reach) int { return cmp.Compare(a.Test.Path, b.Test.Path) })
	return reached
}

// linkFunc returns the lists of the files that use a node directly. It decides which links a search follows.
type linkFunc func(*node) []*users

// walkUsers visits the changed files and then their users, nearest first.
// It calls provided once for each visited file, and once for each previous version.
func (g *Graph) walkUsers(changes []Changed, provided linkFunc, visit func(n *node, distance int)) {
	g.search++
	var level []*node
	for _, change := range changes {
		level = append(level, g.versions(change)...)
		current := g.nodes[change.Path]
		if current != nil {
			current.lastSearch = g.search
			visit(current, 0)
		}
	}

	for distance := 1; len(level) > 0; distance++ {
		var next []*node
		for _, n := range level {
			g.steps++
			for _, list := range provided(n) {
				next = g.appendUnvisited(next, list)
			}
		}
		for _, user := range next {
			visit(user, distance)
		}
		level = next
	}
}

// appendUnvisited appends the users that the current search has not met yet, and marks them as met.
func (g *Graph) appendUnvisited(nodes []*node, list *users) []*node {
	if list.lastSearch == g.search {
		return nodes
	}
	list.lastSearch = g.search
	for _, user := range list.nodes {
		if user.lastSearch != g.search {
			user.lastSearch = g.search
			nodes = append(nodes, user)
		}
	}
	return nodes
}

// versions returns a changed file as it is and as it was, leaving out a version that does not exist.
// The node of the previous version is not part of the graph, so it uses nothing.
func (g *Graph) versions(change Changed) []*node {
	var versions []*node
	current := g.nodes[change.Path]
	if current != nil {
		versions = append(versions, current)
	}
	if change.Previous != nil {
		provides := g.usersOfEach(change.Previous.Links.Provides)
		versions = append(versions, &node{file: change.Previous, provides: provides, isPrevious: true})
	}
	return versions
}

// provided is the linkFunc of the ordinary links. No other package can import a test.
func (g *Graph) provided(n *node) []*users {
	key, importable := g.modules.ImportKey(n.file.Path, n.file.Language)
	if !importable || n.file.isTest() {
		return n.provides
	}
	return append(slices.Clip(n.provides), g.usersOf(key))
}

// providedLoosely is the linkFunc of both the ordinary and the loose links.
func (g *Graph) providedLoosely(n *node) []*users {
	looseKeys := source.LooseKeys(n.file.Path, g.exists)
	return slices.Concat(g.provided(n), g.usersOfEach(looseKeys))
}

func (g *Graph) exists(file string) bool { return g.nodes[file] != nil }
