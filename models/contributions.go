package models

// This file is TreeSHAP, from Lundberg, Erion and Lee, "Consistent Individualized Feature Attribution for Tree
// Ensembles" (2018), algorithm 2.

import "slices"

// Contributions returns what each feature adds to the sum of the trees for a row, followed by the sum that is expected
// of any row. That is LightGBM's pred_contrib. For boosted trees, the values are log-odds.
//
// It returns nil if the model does not say how many training rows each leaf had.
// It panics if the row does not have one value for each feature.
func (m *Model) Contributions(row []float64) []float64 {
	if len(row) != len(m.Features()) {
		panic("models: the row does not match the features")
	}
	row = slices.Clone(row)
	m.roundToZero(row)

	contributions := make([]float64, len(row)+1)
	expected := &contributions[len(row)]
	for _, tree := range m.ensemble.Trees {
		if len(tree.Splits) == 0 {
			*expected += tree.Leaves[0]
			continue
		}
		if tree.LeafRows == nil {
			return nil
		}
		walk := shapWalk{tree: tree, splitRows: tree.splitRows(), row: row, contributions: contributions}
		for leaf, value := range tree.Leaves {
			*expected += value * walk.share(Leaf(leaf), 0)
		}
		walk.visit(0, nil, shapStep{feature: -1, unknownShare: 1, knownShare: 1})
	}
	return contributions
}

// shapWalk adds one tree's contributions.
type shapWalk struct {
	tree               Tree
	splitRows          []int
	row, contributions []float64
}

// shapStep is a feature on the way from the root to a node.
type shapStep struct {
	feature int
	// These are the shares of the rows that come this way if the feature's value is unknown, and if it is the row's.
	unknownShare, knownShare float64
	// weight is that of the subsets of features which have as many members as the step has steps before it.
	weight float64
}

// share returns the rows at a node, as a share of those at a split above it.
func (w *shapWalk) share(node, above Child) float64 {
	all := float64(max(w.splitRows[above], 1))
	if node.isLeaf() {
		return float64(w.tree.LeafRows[^node]) / all
	}
	return float64(w.splitRows[node]) / all
}

// visit takes the path to the node's parent, and the step from there.
func (w *shapWalk) visit(node Child, path []shapStep, last shapStep) {
	if last.unknownShare == 0 && last.knownShare == 0 {
		return
	}
	path = extendPath(path, last)
	if node.isLeaf() {
		for i := 1; i < len(path); i++ {
			weight := 0.0
			for _, step := range unwindPath(path, i) {
				weight += step.weight
			}
			gained := path[i].knownShare - path[i].unknownShare
			w.contributions[path[i].feature] += weight * gained * w.tree.Leaves[^node]
		}
		return
	}

	split := w.tree.Splits[node]
	taken, other := split.Right, split.Left
	if split.goesLeft(w.row[split.Feature]) {
		taken, other = other, taken
	}
	// A feature is on a path only once, with the shares of all its splits together.
	earlier := shapStep{unknownShare: 1, knownShare: 1}
	if i := slices.IndexFunc(path, func(step shapStep) bool { return step.feature == split.Feature }); i >= 0 {
		earlier = path[i]
		path = unwindPath(path, i)
	}
	w.visit(taken, path, shapStep{
		feature:      split.Feature,
		unknownShare: earlier.unknownShare * w.share(taken, node),
		knownShare:   earlier.knownShare,
	})
	w.visit(other, path, shapStep{feature: split.Feature, unknownShare: earlier.unknownShare * w.share(other, node)})
}

// extendPath returns a new path with one more step.
func extendPath(path []shapStep, step shapStep) []shapStep {
	depth := len(path)
	if depth == 0 {
		step.weight = 1
	}
	path = append(slices.Clip(path), step)
	for i := depth - 1; i >= 0; i-- {
		path[i+1].weight += step.knownShare * path[i].weight * float64(i+1) / float64(depth+1)
		path[i].weight *= step.unknownShare * float64(depth-i) / float64(depth+1)
	}
	return path
}

// unwindPath returns a new path, as it would be if it had never been extended by one of its steps.
func unwindPath(path []shapStep, place int) []shapStep {
	depth := len(path) - 1
	removed := path[place]
	rest := slices.Concat(path[:place], path[place+1:])
	next := path[depth].weight
	for i := depth - 1; i >= 0; i-- {
		unknownPart := removed.unknownShare * float64(depth-i) / float64(depth+1)
		if removed.knownShare == 0 {
			rest[i].weight = path[i].weight / unknownPart
			continue
		}
		rest[i].weight = next * float64(depth+1) / (float64(i+1) * removed.knownShare)
		next = path[i].weight - rest[i].weight*unknownPart
	}
	return rest
}
