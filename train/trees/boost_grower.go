package trees

import (
	"math"
	"runtime"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

const (
	// chunkRows is the number of rows that stay in a processor's cache while it works on them.
	chunkRows = 1 << 13
	// minPartitionRows is the fewest rows that are worth a thread of their own in a partition.
	minPartitionRows = 4 * chunkRows
	// noParent is the parent of the root.
	noParent = -1
)

// boostGrower grows one tree at a time, leaf by leaf. It always splits the leaf that gains most.
type boostGrower struct {
	settings BoostSettings
	rules    splitRules
	features []binnedFeature
	// groups holds the features' bins again, in the layout of groupFeatures.
	groups [][]groupBins
	// stats holds each row's gradients. The caller sets them before each tree.
	stats []rowStat

	// team is nil for a small table, which then starts new threads for each step.
	team    *parallel.Team
	threads int

	// The remaining fields are buffers that every tree reuses.

	// rows holds each row's number once. The rows of a leaf are an ascending stretch of it.
	rows    []int32
	scratch []int32
	// gathered holds the stats of one leaf's rows, side by side.
	gathered []rowStat
	// histograms has room for the histograms of each leaf.
	histograms [][]groupHistograms
	// smallSplits and largeSplits hold each feature's best split of two sibling leaves.
	smallSplits, largeSplits []split
}

// growingLeaf is a leaf of the tree that is being grown.
type growingLeaf struct {
	rows  []int32
	total sums
	depth int
	// parent is the index of the split above the leaf, or noParent.
	parent int
	// minStep and maxStep bound the leaf's value, so that no split undoes a monotone split above it.
	minStep, maxStep float64

	// histograms has an entry for each group of features.
	histograms []groupHistograms
	best       split
	// gain is what the split best would gain. It is zero if the leaf is not to be split.
	gain float64
}

func newBoostGrower(settings BoostSettings, features []binnedFeature, rows int) *boostGrower {
	groups := groupFeatures(features, rows)
	return &boostGrower{
		settings:    settings,
		rules:       splitRules{minRows: float64(settings.MinLeafRows), minWeight: minLeafHessian, l2: settings.L2},
		features:    features,
		groups:      groups,
		stats:       make([]rowStat, rows),
		threads:     min(runtime.GOMAXPROCS(0), len(groups)),
		rows:        make([]int32, rows),
		scratch:     make([]int32, rows),
		gathered:    make([]rowStat, rows/2), // Only the smaller of two siblings is gathered.
		smallSplits: make([]split, len(features)),
		largeSplits: make([]split, len(features)),
	}
}

// growTree fits a tree to the present stats. It also returns the leaves, in the order of the tree's.
// Their rows are valid until the next call.
func (g *boostGrower) growTree() (models.Tree, []*growingLeaf) {
	root := g.newRoot()
	g.findSplits(root, nil)

	var tree models.Tree
	leaves := []*growingLeaf{root}
	for len(leaves) < g.settings.Leaves {
		chosen := mostGainful(leaves)
		leaf := leaves[chosen]
		if leaf.gain <= 0 {
			break
		}

		// The left child takes over its parent's number, and the right child gets a new one.
		added := len(leaves)
		splitIndex := g.addSplit(&tree, leaf, chosen, added)
		left, right := g.newChildren(leaf, splitIndex)
		leaves[chosen] = left
		leaves = append(leaves, right)

		if len(leaves) < g.settings.Leaves && left.depth != g.settings.MaxDepth {
			small, large := bySize(left, right)
			small.histograms = g.histogramBuffer(added)
			large.histograms = leaf.histograms
			g.findSplits(small, large)
		}
	}

	for _, leaf := range leaves {
		tree.Leaves = append(tree.Leaves, roundLeaf(g.settings.LearningRate*g.boundedStep(leaf)))
		tree.LeafRows = append(tree.LeafRows, len(leaf.rows))
	}
	return tree, leaves
}

// newRoot returns a leaf that holds all rows.
func (g *boostGrower) newRoot() *growingLeaf {
	root := &growingLeaf{
		rows:       g.rows,
		parent:     noParent,
		minStep:    math.Inf(-1),
		maxStep:    math.Inf(1),
		histograms: g.histogramBuffer(0),
	}
	// The sum is not shared among threads, since its rounding would then depend on their number.
	jobs := []func(){g.resetRows, func() { root.total = sumOf(g.stats) }}
	g.team.Each(len(jobs), func(i int) { jobs[i]() })
	return root
}

func (g *boostGrower) resetRows() {
	rows := g.rows
	for row := range rows {
		rows[row] = int32(row)
	}
}

func sumOf(stats []rowStat) sums {
	var target, weight float64
	for _, stat := range stats {
		target += stat.target
		weight += stat.weight
	}
	return sums{target: target, weight: weight, rows: float64(len(stats))}
}

// mostGainful returns the index of the leaf with the highest gain. A tie goes to the first.
func mostGainful(leaves []*growingLeaf) int {
	chosen := 0
	for i, leaf := range leaves {
		if leaf.gain > leaves[chosen].gain {
			chosen = i
		}
	}
	return chosen
}

// bySize returns the leaf with fewer rows first. In a tie, that is the left one.
func bySize(left, right *growingLeaf) (small, large *growingLeaf) {
	if len(right.rows) < len(left.rows) {
		return right, left
	}
	return left, right
}

// addSplit replaces the tree's leaf leftNumber with that leaf's best split, and returns the split's index.
func (g *boostGrower) addSplit(tree *models.Tree, leaf *growingLeaf, leftNumber, rightNumber int) int {
	node := leaf.best.toModel(g.features)
	node.Left = models.Leaf(leftNumber)
	node.Right = models.Leaf(rightNumber)
	index := len(tree.Splits)
	tree.Splits = append(tree.Splits, node)
	if leaf.parent == noParent {
		return index
	}

	parent := &tree.Splits[leaf.parent]
	if parent.Left == models.Leaf(leftNumber) {
		parent.Left = models.Child(index)
	} else {
		parent.Right = models.Child(index)
	}
	return index
}

// newChildren divides a leaf's rows by its best split, which has the given index in the tree.
func (g *boostGrower) newChildren(leaf *growingLeaf, splitIndex int) (left, right *growingLeaf) {
	newChild := func(rows []int32, total sums) *growingLeaf {
		return &growingLeaf{
			rows:    rows,
			total:   total,
			depth:   leaf.depth + 1,
			parent:  splitIndex,
			minStep: leaf.minStep,
			maxStep: leaf.maxStep,
		}
	}
	leftRows, rightRows := g.partition(leaf.best, leaf.rows)
	left = newChild(leftRows, leaf.best.left)
	right = newChild(rightRows, leaf.total.minus(leaf.best.left))

	// After a monotone split, no leaf below either child may cross the middle between the two.
	middle := (g.boundedStep(left) + g.boundedStep(right)) / 2
	monotone := g.monotone(leaf.best.feature)
	switch {
	case monotone > 0:
		left.maxStep = middle
		right.minStep = middle
	case monotone < 0:
		left.minStep = middle
		right.maxStep = middle
	}
	return left, right
}

func (g *boostGrower) partition(s split, rows []int32) (left, right []int32) {
	bins := g.features[s.feature].bins
	threads := min(g.threads, len(rows)/minPartitionRows)
	if threads < 2 {
		return s.partition(bins, rows, g.scratch)
	}
	return s.partitionInParallel(g.team, threads, bins, rows, g.scratch)
}

// boundedStep returns the leaf's value before the learning rate.
func (g *boostGrower) boundedStep(leaf *growingLeaf) float64 {
	return clamp(g.rules.newtonStep(leaf.total), leaf.minStep, leaf.maxStep)
}

// monotone returns the entry of [BoostSettings.Monotone] for a binned feature.
func (g *boostGrower) monotone(feature int) float64 {
	if len(g.settings.Monotone) == 0 {
		return 0
	}
	return float64(g.settings.Monotone[g.features[feature].column])
}

// histogramBuffer returns the numbered buffer for a leaf's histograms. It may hold those of an earlier tree.
func (g *boostGrower) histogramBuffer(number int) []groupHistograms {
	for len(g.histograms) <= number {
		g.histograms = append(g.histograms, make([]groupHistograms, len(g.groups)))
	}
	return g.histograms[number]
}

// inChunks calls work, on all threads, with ranges [from, to) that together cover the given number of rows.
func (g *boostGrower) inChunks(rows int, work func(from, to int)) {
	chunks := (rows + chunkRows - 1) / chunkRows
	g.team.Each(chunks, func(chunk int) {
		from := chunk * chunkRows
		work(from, min(from+chunkRows, rows))
	})
}
