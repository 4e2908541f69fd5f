package graph

import (
	"cmp"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/source"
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
	g.walkUsers(changes, g.provided, func(n *node, distance int) bool {
		if n.file.test != nil {
			reached = append(reached, datasets.Reach{Test: n.file.test, Distance: distance})
		}
		return true
	})
	slices.SortFunc(reached, func(a, b datasets.Reach) int { return cmp.Compare(a.Test.Path, b.Test.Path) })
	return reached
}

// UsedByTest reports whether any test depends on the changed file.
func (g *Graph) UsedByTest(change Changed) (used bool) {
	g.walkUsers([]Changed{change}, g.provided, func(n *node, _ int) bool {
		used = n.file.test != nil
		return !used
	})
	return used
}

// User is a file that depends on another through Distance links.
type User struct {
	*File
	Distance int
}

// Users returns the changed files and all that depend on them, nearest first.
// It is more cautious than Reach: it also follows loose links.
func (g *Graph) Users(changes []Changed) (found []User) {
	isPackage := func(folder string) bool { return g.nodes[path.Join(folder, "package.json")] != nil }
	provided := func(n *node) []*users {
		return slices.Concat(g.provided(n), g.usersOfEach(source.LooseKeys(n.file.Path, isPackage)))
	}
	g.walkUsers(changes, provided, func(n *node, distance int) bool {
		found = append(found, User{n.file, distance})
		return true
	})
	return found
}

// walkUsers visits the changed files and then their users, nearest first,
// until visit returns false.
func (g *Graph) walkUsers(changes []Changed, provided func(*node) []*users, visit func(n *node, distance int) bool) {
	g.search++
	var level []*node
	for _, change := range changes {
		if n := g.nodes[change.Path]; n != nil {
			n.visited = g.search
			if level = append(level, n); !visit(n, 0) {
				return
			}
		}
		if change.Previous != nil {
			level = append(level, &node{file: change.Previous, provides: g.usersOfEach(change.Previous.links.Provides)})
		}
	}
	for distance := 1; len(level) > 0; distance++ {
		var next []*node
		for _, n := range level {
			for _, list := range provided(n) {
				if list.visited == g.search {
					continue
				}
				list.visited = g.search
				for _, user := range list.nodes {
					if user.visited == g.search {
						continue
					}
					user.visited = g.search
					if next = append(next, user); !visit(user, distance) {
						return
					}
				}
			}
		}
		level = next
	}
}

func (g *Graph) provided(n *node) []*users {
	key, importable := g.modules.ImportKey(n.file.Path, n.file.Language)
	if !importable || n.file.test != nil {
		return n.provides
	}
	return append(slices.Clip(n.provides), g.usersOf(key))
}
