package graph

// UsedByTests returns the changed paths that are tests, or on which a test depends.
// It takes time in proportion to what the changes reach together, however many they are.
func (g *Graph) UsedByTests(changes []Changed) map[string]bool {
	return g.usedBy(changes, g.provided, (*File).isTest)
}

// LooselyUsedBy is like UsedByTests, but for the files that isUser matches.
// It is more cautious, and also follows the loose links of [source.LooseKeys].
func (g *Graph) LooselyUsedBy(changes []Changed, isUser func(*File) bool) map[string]bool {
	return g.usedBy(changes, g.providedLoosely, isUser)
}

// usedBy walks from all the changes to their users at once, and then back from the users that match.
// A walk from each change in turn would cross the users that they share again and again.
func (g *Graph) usedBy(changes []Changed, provided linkFunc, isUser func(*File) bool) map[string]bool {
	// providers holds the way back: the files through which the walk came to each list of users.
	providers := map[*users][]*node{}
	follow := func(n *node) []*users {
		if g.holds(n) && isUser(n.file) {
			return nil // All that leads to this file is used, whatever lies beyond it.
		}
		lists := provided(n)
		for _, list := range lists {
			if len(list.nodes) > 0 {
				providers[list] = append(providers[list], n)
			}
		}
		return lists
	}
	var matches []*node
	g.walkUsers(changes, follow, func(n *node, _ int) {
		if isUser(n.file) {
			matches = append(matches, n)
		}
	})

	reached := g.walkBack(matches, providers)
	used := map[string]bool{}
	for _, change := range changes {
		if reached[change.Path] {
			used[change.Path] = true
		}
	}
	return used
}

// walkBack returns the paths of the pending files, and of the providers on which they depend.
// It overwrites the slice and deletes from the map.
func (g *Graph) walkBack(pending []*node, providers map[*users][]*node) map[string]bool {
	g.search++
	reached := map[string]bool{}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n.lastSearch == g.search {
			continue
		}
		n.lastSearch = g.search
		g.steps++
		reached[n.file.Path] = true
		// What a previous version imported is no longer used through it.
		if !g.holds(n) {
			continue
		}
		for _, key := range n.file.Links.Needs {
			list := g.users[key]
			pending = append(pending, providers[list]...)
			delete(providers, list)
		}
	}
	return reached
}

// holds reports whether a node is in the current tree, and so is not a previous version.
func (g *Graph) holds(n *node) bool { return g.nodes[n.file.Path] == n }
