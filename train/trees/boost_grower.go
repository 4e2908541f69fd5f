package trees

import (
	"math"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// boostGrower grows a tree leaf by leaf, always splitting the one that gains most.
type boostGrower struct {
	settings BoostSettings
	limits   limits
	features []binned
	stats    []rowStat // by row

	rows, scratch []int32
	gathered      []rowStat     // one leaf's stats, side by side
	histograms    [][]histogram // by leaf, then feature; reused between trees
	candidates    []split       // by feature
}

type growingLeaf struct {
	rows       []int32
	total      sums
	depth      int
	histograms []histogram
	best       split
	gain       float64
	parent     int // the split above, or -1
	// low and high bound its step, so that no split below undoes a monotone one above.
	low, high float64
}

func newBoostGrower(settings BoostSettings, features []binned, rows int) *boostGrower {
	return &boostGrower{
		settings: settings, features: features,
		limits: limits{minRows: settings.MinLeafRows, minWeight: minLeafHessian, l2: settings.L2},
		stats:  make([]rowStat, rows), gathered: make([]rowStat, rows),
		rows: make([]int32, rows), scratch: make([]int32, rows),
		candidates: make([]split, 2*len(features)),
	}
}

func (g *boostGrower) growTree() (models.Tree, []*growingLeaf) {
	root := &growingLeaf{rows: g.rows, histograms: g.histogramsFor(0), parent: -1, low: math.Inf(-1), high: math.Inf(1)}
	for row, stat := range g.stats {
		g.rows[row] = int32(row)
		root.total = root.total.plus(sums{stat.target, stat.weight, 1})
	}
	g.findSplits(root, nil)

	var tree models.Tree
	leaves := []*growingLeaf{root}
	for len(leaves) < g.settings.Leaves {
		chosen := 0
		for i, leaf := range leaves {
			if leaf.gain > leaves[chosen].gain {
				chosen = i
			}
		}
		if leaves[chosen].gain <= 0 {
			break
		}
		left, right := g.divide(&tree, leaves[chosen], chosen, len(leaves))
		leaves[chosen] = left
		leaves = append(leaves, right)
	}
	for _, leaf := range leaves {
		tree.Leaves = append(tree.Leaves, shorten(g.settings.LearningRate*g.step(leaf)))
	}
	return tree, leaves
}

func (g *boostGrower) step(leaf *growingLeaf) float64 {
	return max(leaf.low, min(g.limits.step(leaf.total), leaf.high))
}

func (g *boostGrower) trend(feature int) float64 {
	if len(g.settings.Monotone) == 0 {
		return 0
	}
	return float64(g.settings.Monotone[g.features[feature].column])
}

// bound gives a leaf's children its bounds and, for a monotone split, one between them.
func (g *boostGrower) bound(leaf, left, right *growingLeaf) {
	left.low, left.high, right.low, right.high = leaf.low, leaf.high, leaf.low, leaf.high
	switch middle, trend := (g.step(left)+g.step(right))/2, g.trend(leaf.best.feature); {
	case trend > 0:
		left.high, right.low = middle, middle
	case trend < 0:
		left.low, right.high = middle, middle
	}
}

// divide splits a leaf. The left child keeps its number and the right one takes newNumber.
func (g *boostGrower) divide(tree *models.Tree, leaf *growingLeaf, number, newNumber int) (left, right *growingLeaf) {
	index := len(tree.Splits)
	node := leaf.best.node(g.features)
	node.Left, node.Right = models.Leaf(number), models.Leaf(newNumber)
	tree.Splits = append(tree.Splits, node)
	if leaf.parent >= 0 {
		if above := &tree.Splits[leaf.parent]; above.Left == models.Leaf(number) {
			above.Left = models.Child(index)
		} else {
			above.Right = models.Child(index)
		}
	}

	leftRows, rightRows := leaf.best.partition(g.features[leaf.best.feature].bins, leaf.rows, g.scratch)
	left = &growingLeaf{rows: leftRows, total: leaf.best.left, depth: leaf.depth + 1, parent: index}
	right = &growingLeaf{rows: rightRows, total: leaf.total.minus(leaf.best.left), depth: leaf.depth + 1, parent: index}
	g.bound(leaf, left, right)
	if newNumber+1 == g.settings.Leaves || left.depth == g.settings.MaxDepth {
		return left, right
	}
	small, large := left, right
	if len(rightRows) < len(leftRows) {
		small, large = right, left
	}
	small.histograms, large.histograms = g.histogramsFor(newNumber), leaf.histograms
	g.findSplits(small, large)
	return left, right
}

func (g *boostGrower) histogramsFor(leaf int) []histogram {
	for len(g.histograms) <= leaf {
		g.histograms = append(g.histograms, make([]histogram, len(g.features)))
	}
	return g.histograms[leaf]
}

// findSplits counts the rows of small. Its sibling large, if any, arrives with
// their parent's histograms and gets its own by subtraction. One thread sums
// each feature, so the sums do not depend on the number of threads.
func (g *boostGrower) findSplits(small, large *growingLeaf) {
	stats := g.gathered[:len(small.rows)]
	for i, row := range small.rows {
		stats[i] = g.stats[row]
	}
	ofSmall, ofLarge := g.candidates[:len(g.features)], g.candidates[len(g.features):]
	parallel.Each(len(g.features), func(f int) {
		bins, hist := g.features[f].bins, &small.histograms[f]
		*hist = histogram{}
		for i, row := range small.rows {
			cell := &hist[bins[row]]
			cell.target += stats[i].target
			cell.weight += stats[i].weight
			cell.rows++
		}
		ofSmall[f] = g.featureSplit(small, f)
		if large != nil {
			for bin, cell := range hist {
				large.histograms[f][bin] = large.histograms[f][bin].minus(cell)
			}
			ofLarge[f] = g.featureSplit(large, f)
		}
	})
	g.choose(small, ofSmall)
	if large != nil {
		g.choose(large, ofLarge)
	}
}

func (g *boostGrower) featureSplit(leaf *growingLeaf, feature int) (best split) {
	hist := &leaf.histograms[feature]
	occupied := make([]uint8, 0, binCount)
	for bin := range len(g.features[feature].edges) + 1 {
		if hist[bin].rows > 0 {
			occupied = append(occupied, uint8(bin))
		}
	}
	limits := g.limits
	limits.trend = g.trend(feature)
	limits.improve(&best, feature, hist, occupied, leaf.total)
	return best
}

func (g *boostGrower) choose(leaf *growingLeaf, candidates []split) {
	for _, candidate := range candidates {
		if candidate.score > leaf.best.score {
			leaf.best = candidate
		}
	}
	// The margin keeps rounding errors from passing for gains.
	if unsplit := g.limits.score(leaf.total); leaf.best.found() && leaf.best.score > unsplit*(1+1e-12)+1e-15 {
		leaf.gain = leaf.best.score - unsplit
	}
}
