package evolve

import "math/rand/v2"

// breeder makes every random choice of a fit.
type breeder struct {
	// conditions is grouped by column, so that a column with many thresholds is drawn no more often than another.
	conditions [][]*node
	random     *rand.Rand
}

// founder returns a rule for the first generation.
func (b breeder) founder() *node {
	return b.randomTree(1 + b.random.IntN(maxDepth))
}

// randomTree returns a tree of at most the given depth.
func (b breeder) randomTree(depth int) *node {
	// One branch in this many ends before it has to.
	const earlyLeafOneIn = 4
	if depth == 0 || b.random.IntN(earlyLeafOneIn) == 0 {
		group := pick(b.random, b.conditions)
		return pick(b.random, group)
	}
	op := pick(b.random, []operator{and, or})
	left := b.randomTree(depth - 1)
	right := b.randomTree(depth - 1)
	return join(op, left, right)
}

// tournament returns the fitter of two individuals drawn at random. A tie goes to the first.
func (b breeder) tournament(archive []individual) *node {
	first := pick(b.random, archive)
	second := pick(b.random, archive)
	if second.fitness < first.fitness {
		return second.tree
	}
	return first.tree
}

// breed returns a variation of the mother. A crossover may replace one of her subtrees with one of the father's,
// and a mutation may then replace one with a small random tree. If the child is too deep, breed returns the mother.
func (b breeder) breed(mother, father *node) *node {
	child := mother
	if b.random.Float64() < crossoverChance {
		donated := father.subtree(b.randomPosition(father))
		child = child.withSubtree(b.randomPosition(child), donated)
	}
	if b.random.Float64() < mutationChance {
		const maxMutationDepth = 1
		mutation := b.randomTree(b.random.IntN(maxMutationDepth + 1))
		child = child.withSubtree(b.randomPosition(child), mutation)
	}
	if child.depth() > maxDepth {
		return mother
	}
	return child
}

func (b breeder) randomPosition(tree *node) int {
	return b.random.IntN(tree.size())
}

func pick[T any](random *rand.Rand, choices []T) T {
	return choices[random.IntN(len(choices))]
}
