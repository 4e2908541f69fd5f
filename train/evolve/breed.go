package evolve

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/models"
)

// node is a condition, or the AND or OR of two nodes. It never changes, so rules share their parts.
type node struct {
	condition   models.Rule
	left, right *node
	isAnd       bool
	// holds has a bit for each training row.
	holds *big.Int
}

func join(isAnd bool, left, right *node) *node {
	if isAnd {
		return &node{left: left, right: right, isAnd: true, holds: new(big.Int).And(left.holds, right.holds)}
	}
	return &node{left: left, right: right, holds: new(big.Int).Or(left.holds, right.holds)}
}

func (n *node) size() int {
	if n.left == nil {
		return 1
	}
	return 1 + n.left.size() + n.right.size()
}

func (n *node) depth() int {
	if n.left == nil {
		return 0
	}
	return 1 + max(n.left.depth(), n.right.depth())
}

// at returns a part of the tree, numbered in preorder, and a way to make the tree with another in its place.
func (n *node) at(place int) (part *node, replace func(*node) *node) {
	switch {
	case place == 0:
		return n, func(other *node) *node { return other }
	case place <= n.left.size():
		part, replace := n.left.at(place - 1)
		return part, func(other *node) *node { return join(n.isAnd, replace(other), n.right) }
	}
	part, replaceRight := n.right.at(place - 1 - n.left.size())
	return part, func(other *node) *node { return join(n.isAnd, n.left, replaceRight(other)) }
}

func (n *node) rule() models.Rule {
	switch {
	case n.left == nil:
		return n.condition
	case n.isAnd:
		return models.Rule{All: []models.Rule{n.left.rule(), n.right.rule()}}
	}
	return models.Rule{Any: []models.Rule{n.left.rule(), n.right.rule()}}
}

type breeder struct {
	// conditions is by feature, so that one with many values is drawn no more often than another.
	conditions [][]*node
	positive   *big.Int
	rows       int
	random     *rand.Rand
}

func newBreeder(columns []string, rows [][]float64, positive []bool, random *rand.Rand) *breeder {
	where := func(holds func(row int) bool) *big.Int {
		set := new(big.Int)
		for row := len(rows) - 1; row >= 0; row-- {
			if holds(row) {
				set.SetBit(set, row, 1)
			}
		}
		return set
	}
	b := &breeder{positive: where(func(row int) bool { return positive[row] }), rows: len(rows), random: random}
	for c, name := range columns {
		var conditions []*node
		for _, threshold := range thresholds(rows, c) {
			for _, above := range []bool{false, true} {
				rule := models.Rule{Feature: name, Above: above, Threshold: threshold}
				conditions = append(conditions, &node{condition: rule, holds: where(func(row int) bool { return rule.Holds(columns[c:c+1], rows[row][c:c+1]) })})
			}
		}
		if len(conditions) > 0 {
			b.conditions = append(b.conditions, conditions)
		}
	}
	return b
}

// thresholds are those of a column's deciles, and its least value, that have a value above them.
func thresholds(rows [][]float64, column int) (cuts []float64) {
	var values []float64
	for _, row := range rows {
		if !math.IsNaN(row[column]) {
			values = append(values, row[column])
		}
	}
	slices.Sort(values)
	for tenth := 0; tenth < 10 && len(values) > 0; tenth++ {
		if value := values[tenth*len(values)/10]; value < values[len(values)-1] {
			cuts = append(cuts, value)
		}
	}
	return slices.Compact(cuts)
}

func (b *breeder) grow(depth int) *node {
	if depth == 0 || b.random.IntN(4) == 0 {
		feature := b.conditions[b.random.IntN(len(b.conditions))]
		return feature[b.random.IntN(len(feature))]
	}
	return join(b.random.IntN(2) == 0, b.grow(depth-1), b.grow(depth-1))
}

// breed grafts a part of the father onto the mother, and may then replace a part at random. A child that is too deep is the mother again.
func (b *breeder) breed(mother, father *node) *node {
	child := mother
	graft := func(part *node) {
		_, replace := child.at(b.random.IntN(child.size()))
		child = replace(part)
	}
	if b.random.Float64() < crossoverChance {
		part, _ := father.at(b.random.IntN(father.size()))
		graft(part)
	}
	if b.random.Float64() < mutationChance {
		graft(b.grow(b.random.IntN(2)))
	}
	if child.depth() > maxDepth {
		return mother
	}
	return child
}

func (b *breeder) score(tree *node) individual {
	positives := count(b.positive)
	found := count(new(big.Int).And(tree.holds, b.positive))
	return individual{tree: tree, missed: 1 - found/positives, falseAlarms: (count(tree.holds) - found) / (float64(b.rows) - positives)}
}

func count(set *big.Int) (ones float64) {
	for _, word := range set.Bits() {
		ones += float64(bits.OnesCount(uint(word)))
	}
	return ones
}
