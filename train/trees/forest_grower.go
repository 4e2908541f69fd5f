package trees

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cisave/cisave/models"
)

// forestGrower grows one tree at a time, depth first. Each thread has its own.
type forestGrower struct {
	settings ForestSettings
	data     *Data
	features []binnedFeature

	// The remaining fields belong to the tree that is being grown.

	random *rand.Rand
	tree   models.Tree
	// featureOrder holds each feature's index once. Each node shuffles as much of its front as it needs.
	featureOrder []int
	stats        []rowStat
	scratch      []int32
	// histogram is all zero between uses.
	histogram histogram
}

func newForestGrower(settings ForestSettings, data *Data, features []binnedFeature) *forestGrower {
	return &forestGrower{
		settings: settings,
		data:     data,
		features: features,
		stats:    make([]rowStat, data.Rows()),
		scratch:  make([]int32, data.Rows()),
	}
}

func (g *forestGrower) growTree(random *rand.Rand) models.Tree {
	g.random = random
	g.tree = models.Tree{}
	g.featureOrder = random.Perm(len(g.features))
	rows, total := g.drawSample()
	g.growNode(rows, total, 0)
	return g.tree
}

// drawSample draws the tree's bootstrap sample into stats, and returns the rows that are in it.
// A row that is drawn several times is listed once, with that many times its weight.
func (g *forestGrower) drawSample() (rows []int32, total sums) {
	clear(g.stats)
	for range g.stats {
		row := g.random.IntN(len(g.stats))
		g.stats[row].weight += g.data.weights[row]
	}

	rows = make([]int32, 0, len(g.stats))
	for row := range g.stats {
		stat := &g.stats[row]
		if stat.weight == 0 {
			continue
		}
		if g.data.labels[row] {
			stat.target = stat.weight
		}
		rows = append(rows, int32(row))
		total.addRow(*stat)
	}
	return rows, total
}

// growNode adds a subtree for the given rows, which have depth splits above them, and returns its root.
func (g *forestGrower) growNode(rows []int32, total sums, depth int) models.Child {
	positiveShare := total.target / total.weight
	var best split
	if g.maySplit(len(rows), positiveShare, depth) {
		best = g.bestSplit(rows, total)
	}
	if !best.found() {
		g.tree.Leaves = append(g.tree.Leaves, roundLeaf(clamp(positiveShare, 0, 1)))
		g.tree.LeafRows = append(g.tree.LeafRows, len(rows))
		return models.Leaf(len(g.tree.Leaves) - 1)
	}

	index := len(g.tree.Splits)
	g.tree.Splits = append(g.tree.Splits, best.toModel(g.features))
	leftRows, rightRows := best.partition(g.features[best.feature].bins, rows, g.scratch)
	left := g.growNode(leftRows, best.left, depth+1)
	right := g.growNode(rightRows, total.minus(best.left), depth+1)
	g.tree.Splits[index].Left = left
	g.tree.Splits[index].Right = right
	return models.Child(index)
}

func (g *forestGrower) maySplit(rows int, positiveShare float64, depth int) bool {
	// A right child's sums come from a subtraction, so the share in a pure node may be off by a rounding error.
	const tolerance = 1e-9
	isMixed := positiveShare > tolerance && positiveShare < 1-tolerance
	hasRoom := g.settings.MaxDepth == 0 || depth < g.settings.MaxDepth
	return isMixed && hasRoom && rows >= 2*g.settings.MinLeafRows
}

// bestSplit tries a random choice of features, and returns the zero split if none allows a split.
// Like scikit-learn, it tries more than its quota only while every feature so far was constant in this node.
func (g *forestGrower) bestSplit(rows []int32, total sums) split {
	quota := int(math.Sqrt(float64(len(g.features))))
	rules := splitRules{minRows: float64(g.settings.MinLeafRows)}

	var best split
	var buffer [binCount]uint8
	allConstant := true
	for drawn := 0; drawn < len(g.features) && (drawn < quota || allConstant); drawn++ {
		feature := g.drawFeature(drawn)
		occupied := g.fillHistogram(g.features[feature].bins, rows, buffer[:0])
		if len(occupied) > 1 {
			allConstant = false
			rules.improve(&best, feature, &g.histogram, withoutMissingBin(occupied), total)
		}
		for _, bin := range occupied {
			g.histogram[bin] = cell{}
		}
	}
	return best
}

// drawFeature returns a feature other than those that this node has drawn, whose number is given.
// It is one step of a Fisher-Yates shuffle.
func (g *forestGrower) drawFeature(drawn int) int {
	order := g.featureOrder
	pick := drawn + g.random.IntN(len(order)-drawn)
	order[drawn], order[pick] = order[pick], order[drawn]
	return order[drawn]
}

// fillHistogram counts the rows, and appends the bins that hold any to occupied, in ascending order.
// It notes those bins in a bit set, because most nodes of a deep tree are too small to afford a pass over all bins.
func (g *forestGrower) fillHistogram(bins []uint8, rows []int32, occupied []uint8) []uint8 {
	const wordBits = 64
	var bitSet [binCount / wordBits]uint64
	for _, row := range rows {
		bin := bins[row]
		g.histogram[bin].addRow(g.stats[row])
		bitSet[bin/wordBits] |= 1 << (bin % wordBits)
	}

	for i, word := range bitSet {
		for word != 0 {
			occupied = append(occupied, uint8(i*wordBits+bits.TrailingZeros64(word)))
			word &= word - 1 // This clears the lowest bit that is set.
		}
	}
	return occupied
}

// withoutMissingBin takes bins in ascending order, of which there must be at least one.
func withoutMissingBin(bins []uint8) []uint8 {
	last := len(bins) - 1
	if bins[last] == missingBin {
		return bins[:last]
	}
	return bins
}
