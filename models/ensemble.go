// Package models stores and scores tree models.
//
// Every model, whether cisave, LightGBM or XGBoost trained it, becomes an
// [Ensemble], is stored as LightGBM text and is scored by the leaves library
// through a [Model]. A [Bundle] is the set of models behind one decision.
package models

import (
	"errors"
	"fmt"
	"math"
)

// Ensemble is a binary classifier made of trees.
type Ensemble struct {
	Features []string
	Trees    []Tree
	// Average divides the sum of the trees by their number.
	Average bool
	// Sigmoid is the slope of the logistic function that turns the result into
	// a probability. Zero means that it already is one, as in our forests.
	Sigmoid float64
	// ExactZero turns off LightGBM's habit of reading values within 1e-35 of
	// zero as zero, which XGBoost does not share.
	ExactZero bool
}

// Tree is one decision tree. Splits[0] is the root; a tree without splits has one leaf.
type Tree struct {
	Splits []Split
	Leaves []float64
}

// Child is the index of a split or, if negative, the complement of a leaf's.
type Child int32

// Leaf returns the child that stands for Leaves[index].
func Leaf(index int) Child { return Child(^index) }

// Missing says which values a split treats as missing.
type Missing uint8

// The values are LightGBM's.
const (
	MissingNone Missing = iota // NaN is read as zero
	MissingZero                // zero and NaN
	MissingNaN
)

// Split sends a row left if its feature is at most Threshold or, in a
// categorical split, is one of Categories.
type Split struct {
	Feature     int
	Threshold   float64
	Categories  []uint32 // a bit set; nil in a numerical split
	Missing     Missing
	MissingLeft bool
	Left, Right Child
}

// validate refuses what would make leaves panic, loop or return a non-probability.
func (e *Ensemble) validate() error {
	if len(e.Trees) == 0 || len(e.Features) == 0 {
		return errors.New("it has no trees or no features")
	}
	if e.Sigmoid < 0 || !isFinite(e.Sigmoid) || (e.Sigmoid == 0 && !e.Average) {
		return errors.New("its output is not a probability")
	}
	for i, tree := range e.Trees {
		if err := tree.validate(len(e.Features)); err != nil {
			return fmt.Errorf("tree %d %w", i, err)
		}
		for _, leaf := range tree.Leaves {
			if !isFinite(leaf) || math.Abs(leaf) > 1e100 || (e.Sigmoid == 0 && (leaf < 0 || leaf > 1)) {
				return fmt.Errorf("tree %d has the leaf value %v", i, leaf)
			}
		}
	}
	return nil
}

func (t Tree) validate(features int) error {
	if len(t.Leaves) != len(t.Splits)+1 {
		return fmt.Errorf("has %d splits but %d leaves", len(t.Splits), len(t.Leaves))
	}
	if len(t.Splits) == 0 {
		return nil
	}
	seen := make([]bool, len(t.Splits)+len(t.Leaves))
	reached := 0
	for pending := []Child{0}; len(pending) > 0; reached++ {
		node := int(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		if node >= len(t.Splits) || ^node >= len(t.Leaves) || seen[node+len(t.Leaves)] {
			return fmt.Errorf("has a missing or repeated node, %d", node)
		}
		seen[node+len(t.Leaves)] = true
		if node < 0 {
			continue
		}
		split := t.Splits[node]
		if split.Feature < 0 || split.Feature >= features || math.IsNaN(split.Threshold) || split.Missing > MissingNaN {
			return fmt.Errorf("has an invalid split, %d", node)
		}
		pending = append(pending, split.Left, split.Right)
	}
	if reached != len(seen) {
		return errors.New("has nodes that its root does not lead to")
	}
	return nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
