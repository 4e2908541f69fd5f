package models

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Ensemble is a binary classifier made of trees.
type Ensemble struct {
	// Features names the values of a row, in order.
	Features []string
	Trees    []Tree
	// Average means that the sum of the trees is divided by their number.
	Average bool
	// Sigmoid is the slope of the logistic function that turns the result into a probability.
	// Zero means that the result already is one, as it is in cisave's forests.
	Sigmoid float64
	// ExactZero means that values within 1e-35 of zero are not read as zero. LightGBM reads them so,
	// and XGBoost does not.
	ExactZero bool
}

// Tree is one decision tree. Splits[0] is the root. A tree without splits has one leaf.
type Tree struct {
	Splits []Split
	Leaves []float64
	// LeafRows counts the training rows in each leaf, or is in proportion to them. It is nil if that is unknown.
	// Only explanations need it.
	LeafRows []int
}

// Child refers to a node of a tree, as LightGBM does. It is the index of a split or, if it is negative, the bitwise
// complement of the index of a leaf.
type Child int32

// Leaf returns the child that stands for Leaves[index].
func Leaf(index int) Child { return Child(^index) }

func (c Child) isLeaf() bool { return c < 0 }

// splitRows returns the number of rows that reach each split. The tree must be valid, and have LeafRows.
func (t Tree) splitRows() []int {
	rows := make([]int, len(t.Splits))
	var count func(node Child) int
	count = func(node Child) int {
		if node.isLeaf() {
			return t.LeafRows[^node]
		}
		rows[node] = count(t.Splits[node].Left) + count(t.Splits[node].Right)
		return rows[node]
	}
	if len(rows) > 0 {
		count(0)
	}
	return rows
}

// Missing says which values a split treats as missing.
type Missing uint8

// These have the values that LightGBM stores.
const (
	MissingNone Missing = iota // nothing is missing, and NaN is read as zero
	MissingZero                // zero and NaN are missing
	MissingNaN                 // only NaN is missing
)

// Split sends a row left if its feature is at most Threshold or, in a categorical split, is one of Categories.
type Split struct {
	// Feature is an index of Ensemble.Features.
	Feature   int
	Threshold float64
	// Categories is a bit set. It is nil in a numerical split.
	Categories []uint32
	Missing    Missing
	// MissingLeft means that a missing value goes left.
	MissingLeft bool
	Left, Right Child
}

// goesLeft decides as LightGBM does.
func (s Split) goesLeft(value float64) bool {
	const bitsPerWord = 32
	if s.Categories != nil {
		isInSet := value > -1 && value < float64(bitsPerWord*len(s.Categories))
		return isInSet && s.Categories[int(value)/bitsPerWord]>>(int(value)%bitsPerWord)&1 == 1
	}
	if math.IsNaN(value) && s.Missing != MissingNaN {
		value = 0
	}
	if math.IsNaN(value) || (s.Missing == MissingZero && value == 0) {
		return s.MissingLeft
	}
	return value <= s.Threshold
}

// AddToMargin shifts the log-odds of a boosted ensemble. The format has no other place for a constant than the leaves
// of the first tree.
func (e *Ensemble) AddToMargin(shift float64) {
	for i := range e.Trees[0].Leaves {
		e.Trees[0].Leaves[i] += shift
	}
}

// validate refuses whatever would make scoring panic, loop, or return something other than a probability.
func (e *Ensemble) validate() error {
	if len(e.Trees) == 0 || len(e.Features) == 0 {
		return errors.New("it has no trees or no features")
	}
	if !e.givesProbability() {
		return errors.New("its output is not a probability")
	}
	for i, tree := range e.Trees {
		if err := tree.validate(len(e.Features)); err != nil {
			return fmt.Errorf("tree %d %w", i, err)
		}
		for _, leaf := range tree.Leaves {
			if !e.allowsLeaf(leaf) {
				return fmt.Errorf("tree %d has the leaf value %v", i, leaf)
			}
		}
	}
	return nil
}

// givesProbability reports whether the trees are averaged, or their sum goes through a rising logistic function.
func (e *Ensemble) givesProbability() bool {
	if e.Sigmoid == 0 {
		return e.Average
	}
	return e.Sigmoid > 0 && !math.IsInf(e.Sigmoid, 1)
}

// allowsLeaf reports whether a leaf may have a value. No leaf may be NaN.
func (e *Ensemble) allowsLeaf(value float64) bool {
	if e.Sigmoid == 0 {
		return value >= 0 && value <= 1
	}
	// No sum of such values can overflow.
	const maxMagnitude = 1e100
	return math.Abs(value) <= maxMagnitude
}

// validate checks that the root leads to every node exactly once. Its error continues a sentence about the tree.
func (t Tree) validate(featureCount int) error {
	if len(t.Leaves) != len(t.Splits)+1 {
		return fmt.Errorf("has %d splits but %d leaves", len(t.Splits), len(t.Leaves))
	}
	if t.LeafRows != nil && (len(t.LeafRows) != len(t.Leaves) || slices.Min(t.LeafRows) < 0) {
		return errors.New("has counts of rows that do not fit its leaves")
	}
	if len(t.Splits) == 0 {
		return nil
	}

	// Children run from -len(Leaves) to len(Splits)-1, so adding len(Leaves) to one gives its index here.
	visited := make([]bool, len(t.Leaves)+len(t.Splits))
	visitedCount := 0
	stack := []Child{0}
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		index := int(node) + len(t.Leaves)
		if index < 0 || index >= len(visited) || visited[index] {
			return fmt.Errorf("has a missing or repeated node, %d", node)
		}
		visited[index] = true
		visitedCount++
		if node.isLeaf() {
			continue
		}

		split := t.Splits[node]
		if !split.isValid(featureCount) {
			return fmt.Errorf("has an invalid split, %d", node)
		}
		stack = append(stack, split.Left, split.Right)
	}

	if visitedCount != len(visited) {
		return errors.New("has nodes that its root does not lead to")
	}
	return nil
}

func (s Split) isValid(featureCount int) bool {
	return s.Feature >= 0 && s.Feature < featureCount && !math.IsNaN(s.Threshold) && s.Missing <= MissingNaN
}
