package models

import "math"

// scorer is an ensemble in the layout in which it is scored fastest.
//
// The processor cannot predict which way a row goes at a split, and a wrong guess costs as much as several splits.
// So a row goes down all trees together, one level at a time, and each step is a comparison without a branch.
// For that, all that is special about a split is worked out beforehand, in the row's inputs.
type scorer struct {
	inputs []input
	nodes  []node
	// leaves holds what each leaf of each tree adds to the sum.
	leaves []float64
	// roots has an entry for each tree. It refers to nodes or to leaves.
	roots []Child
}

// input is one way in which splits read a feature.
type input struct {
	feature int
	// ifMissing replaces a missing value. It is minus infinity to send that left, and NaN to send it right.
	ifMissing     float64
	zeroIsMissing bool
	// categorical is nil unless the input is that of one categorical split. It then says which way the row goes.
	categorical *Split
}

// node sends a row left if its input is at most the threshold.
type node struct {
	threshold   float64
	input, tree int32
	// next holds the right child and then the left one, so that the comparison's result is the index.
	next [2]Child
}

// newScorer takes a valid ensemble.
func newScorer(ensemble *Ensemble) *scorer {
	s := &scorer{}
	treeWeight := 1.0
	if ensemble.Average {
		treeWeight /= float64(len(ensemble.Trees))
	}
	inputNumbers := map[inputKey]int32{}
	for number, tree := range ensemble.Trees {
		firstNode := Child(len(s.nodes))
		firstLeaf := Child(len(s.leaves))
		renumber := func(child Child) Child {
			if child.isLeaf() {
				return child - firstLeaf
			}
			return child + firstNode
		}

		root := Child(0)
		if len(tree.Splits) == 0 {
			root = Leaf(0)
		}
		s.roots = append(s.roots, renumber(root))
		for _, value := range tree.Leaves {
			s.leaves = append(s.leaves, value*treeWeight)
		}
		for i := range tree.Splits {
			split := &tree.Splits[i]
			s.nodes = append(s.nodes, node{
				threshold: split.Threshold,
				input:     s.inputOf(split, inputNumbers),
				tree:      int32(number),
				next:      [2]Child{renumber(split.Right), renumber(split.Left)},
			})
		}
	}
	return s
}

// inputKey holds all by which the inputs of numerical splits differ.
type inputKey struct {
	feature                    int
	missingLeft, zeroIsMissing bool
}

// inputOf returns the number of a split's input, which it adds unless it is among the known ones.
func (s *scorer) inputOf(split *Split, known map[inputKey]int32) int32 {
	if split.Categories != nil {
		s.inputs = append(s.inputs, input{feature: split.Feature, categorical: split})
		return int32(len(s.inputs) - 1)
	}

	key := inputKey{
		feature:       split.Feature,
		missingLeft:   split.goesLeft(math.NaN()),
		zeroIsMissing: split.Missing == MissingZero,
	}
	if number, isKnown := known[key]; isKnown {
		return number
	}
	known[key] = int32(len(s.inputs))
	added := input{feature: key.feature, ifMissing: standIn(key.missingLeft), zeroIsMissing: key.zeroIsMissing}
	s.inputs = append(s.inputs, added)
	return known[key]
}

// standIn returns a value that goes the same way at any threshold.
func standIn(goesLeft bool) float64 {
	if goesLeft {
		return math.Inf(-1)
	}
	return math.NaN()
}

// scratch is the memory in which one row is scored.
type scratch struct {
	row, inputs []float64
	// reached holds the row's place in each tree, and descending those of the places that are not leaves.
	reached, descending []Child
}

func (s *scorer) newScratch(features int) *scratch {
	return &scratch{
		row:        make([]float64, features),
		inputs:     make([]float64, len(s.inputs)),
		reached:    make([]Child, len(s.roots)),
		descending: make([]Child, len(s.roots)),
	}
}

// sum adds up the leaves that work.row reaches. It adds them in the trees' order, as LightGBM does.
func (s *scorer) sum(work *scratch) float64 {
	s.readInputs(work.row, work.inputs)

	descending := work.descending[:0]
	for tree, root := range s.roots {
		work.reached[tree] = root
		if !root.isLeaf() {
			descending = append(descending, root)
		}
	}
	for len(descending) > 0 {
		descending = descend(s.nodes, work.inputs, descending, work.reached)
	}

	total := 0.0
	for _, leaf := range work.reached {
		total += s.leaves[^leaf]
	}
	return total
}

func (s *scorer) readInputs(row, values []float64) {
	for i := range s.inputs {
		input := &s.inputs[i]
		value := row[input.feature]
		switch {
		case input.categorical != nil:
			value = standIn(input.categorical.goesLeft(value))
		case math.IsNaN(value) || (input.zeroIsMissing && value == 0):
			value = input.ifMissing
		}
		values[i] = value
	}
}

// descend takes one step from each of the places. It overwrites them with the new ones that are not leaves.
func descend(nodes []node, inputs []float64, places, reached []Child) []Child {
	kept := 0
	for _, place := range places {
		node := &nodes[place]
		next := node.next[oneIf(inputs[node.input] <= node.threshold)]
		reached[node.tree] = next
		// A leaf is written too, and then overwritten.
		places[kept] = next
		kept += oneIf(!next.isLeaf())
	}
	return places[:kept]
}

// oneIf compiles to code without a branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
