package graph

import (
	"cmp"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Changed is a path that has just been Set, and the file that Set returned.
// The old version counts too: its users are the ones a deletion breaks.
type Changed struct {
	Path     string
	Previous *File
}

// Reach returns, by path, the tests that depend on any of the changed files,
// each with its least distance.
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

// User is a file that depends on another through Distance links.
type User struct {
	*File
	Distance int
}

// Users returns the changed files and all that depend on them, nearest first.
// It is more cautious than Reach: it also follows loose links.
func (g *Graph) Users(changes []Changed) (found []User) {
	g.walkUsers(changes, g.providedLoosely, func(n *node, distance int) {
		found = append(found, User{n.file, distance})
	})
	return found
}

// LooseKeys returns all that either version of a changed file provides, through loose links too.
// Its direct users are the files that need one of these keys.
func (g *Graph) LooseKeys(change Changed) []source.Key {
	var keys []source.Key
	for _, version := range g.versions(change) {
		for _, list := range g.providedLoosely(version) {
			keys = append(keys, list.key)
		}
	}
	return keys
}

// walkUsers visits the changed files and then their users, nearest first.
// It calls provided once for each visited file, and once for each previous version.
func (g *Graph) walkUsers(changes []Changed, provided func(*node) []*users, visit func(n *node, distance int)) {
	g.search++
	var level []*node
	for _, change := range changes {
		level = append(level, g.versions(change)...)
		current := g.nodes[change.Path]
		if current != nil {
			current.visited = g.search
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
	if list.visited == g.search {
		return nodes
	}
	list.visited = g.search
	for _, user := range list.nodes {
		if user.visited != g.search {
			user.visited = g.search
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
		versions = append(versions, &node{file: change.Previous, provides: provides})
	}
	return versions
}

func (g *Graph) provided(n *node) []*users {
	key, importable := g.modules.ImportKey(n.file.Path, n.file.Language)
	if !importable || n.file.isTest() {
		return n.provides
	}
	return append(slices.Clip(n.provides), g.usersOf(key))
}

func (g *Graph) providedLoosely(n *node) []*users {
	looseKeys := source.LooseKeys(n.file.Path, g.isPackage)
	return slices.Concat(g.provided(n), g.usersOfEach(looseKeys))
}

func (g *Graph) isPackage(folder string) bool {
	return g.nodes[path.Join(folder, "package.json")] != nil
}
