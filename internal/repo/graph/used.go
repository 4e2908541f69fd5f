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
	var crossed []*users
	follow := func(n *node) []*users {
		if !n.isPrevious && isUser(n.file) {
			return nil // All that leads to this file is used, whatever lies beyond it.
		}
		lists := provided(n)
		for _, list := range lists {
			if len(list.nodes) > 0 {
				list.providers = append(list.providers, n)
				crossed = append(crossed, list)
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

	used := map[string]bool{}
	g.walkBack(matches, func(n *node) {
		if n.isPrevious {
			used[n.file.Path] = true
		}
	})
	for _, change := range changes {
		current := g.nodes[change.Path]
		if current != nil && current.lastSearch == g.search {
			used[change.Path] = true
		}
	}
	for _, list := range crossed {
		list.providers = list.providers[:0]
	}
	return used
}

// walkBack is a search that visits the pending nodes, and the providers on which they depend. It overwrites the slice.
func (g *Graph) walkBack(pending []*node, visit func(*node)) {
	g.search++
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n.lastSearch == g.search {
			continue
		}
		n.lastSearch = g.search
		g.steps++
		visit(n)
		for _, need := range n.needs {
			pending = append(pending, need.list.providers...)
			need.list.providers = need.list.providers[:0]
		}
	}
}
