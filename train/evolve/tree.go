package evolve

import (
	"math"
	"slices"

	"github.com/cisave/cisave/models"
)

// operator says how a node joins its two children.
type operator int

const (
	and operator = iota
	or
)

// node is a rule: either one condition, or the AND or OR of two nodes. It never changes, so rules can share parts.
type node struct {
	// condition is set in a leaf.
	condition models.Rule
	// These are set in any other node.
	operator    operator
	left, right *node

	// holds is the set of training rows for which the rule holds.
	holds rowSet
}

func join(op operator, left, right *node) *node {
	joined := &node{operator: op, left: left, right: right}
	if op == and {
		joined.holds = left.holds.intersection(right.holds)
	} else {
		joined.holds = left.holds.union(right.holds)
	}
	return joined
}

func (n *node) isLeaf() bool { return n.left == nil }

// size returns the number of nodes in the tree.
func (n *node) size() int {
	if n.isLeaf() {
		return 1
	}
	return 1 + n.left.size() + n.right.size()
}

// depth is zero for a leaf.
func (n *node) depth() int {
	if n.isLeaf() {
		return 0
	}
	return 1 + max(n.left.depth(), n.right.depth())
}

// subtree returns the node at a position. Positions count from 0, in preorder.
func (n *node) subtree(position int) *node {
	if position == 0 {
		return n
	}
	leftSize := n.left.size()
	if position <= leftSize {
		return n.left.subtree(position - 1)
	}
	return n.right.subtree(position - 1 - leftSize)
}

// withSubtree returns a tree that has the replacement at a position, counted as for subtree.
func (n *node) withSubtree(position int, replacement *node) *node {
	if position == 0 {
		return replacement
	}
	leftSize := n.left.size()
	if position <= leftSize {
		return join(n.operator, n.left.withSubtree(position-1, replacement), n.right)
	}
	return join(n.operator, n.left, n.right.withSubtree(position-1-leftSize, replacement))
}

// rule returns the tree as a bundle stores it.
func (n *node) rule() models.Rule {
	if n.isLeaf() {
		return n.condition
	}
	parts := []models.Rule{n.left.rule(), n.right.rule()}
	if n.operator == and {
		return models.Rule{All: parts}
	}
	return models.Rule{Any: parts}
}

// candidateConditions returns the leaves that rules are made of, grouped by column. Each threshold t of a column
// gives two: x <= t and x > t. A column without thresholds has no group.
func candidateConditions(columns []string, rows [][]float64) [][]*node {
	var groups [][]*node
	for column, name := range columns {
		var group []*node
		for _, threshold := range thresholds(rows, column) {
			atMost := models.Rule{Feature: name, Threshold: threshold}
			above := models.Rule{Feature: name, Threshold: threshold, Above: true}
			group = append(group, newLeaf(atMost, rows, column), newLeaf(above, rows, column))
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func newLeaf(condition models.Rule, rows [][]float64, column int) *node {
	names := []string{condition.Feature}
	holds := rowsWhere(len(rows), func(row int) bool {
		return condition.Holds(names, rows[row][column:column+1])
	})
	return &node{condition: condition, holds: holds}
}

// thresholds returns a column's least value and its deciles, in ascending order and each once.
// Missing values are ignored. The greatest value is left out, since it would part no rows from the others.
func thresholds(rows [][]float64, column int) []float64 {
	var values []float64
	for _, row := range rows {
		if !math.IsNaN(row[column]) {
			values = append(values, row[column])
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)

	const deciles = 10
	greatest := values[len(values)-1]
	var found []float64
	for decile := range deciles {
		value := values[decile*len(values)/deciles]
		if value < greatest {
			found = append(found, value)
		}
	}
	return slices.Compact(found)
}
