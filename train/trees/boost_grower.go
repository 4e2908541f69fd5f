package trees

import (
	"math"
	"runtime"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// boostGrower grows a tree leaf by leaf, always splitting the one that gains most.
type boostGrower struct {
	settings BoostSettings
	limits   limits
	team     *parallel.Team
	threads  int
	features []binned
	quads    [][]quad
	stats    []rowStat // by row

	rows, scratch []int32
	gathered      []rowStat        // the smaller child's stats, side by side
	histograms    [][][4]histogram // by leaf, then quad; reused between trees
	candidates    []split          // by feature
}

type growingLeaf struct {
	rows       []int32
	total      sums
	depth      int
	histograms [][4]histogram
	best       split
	gain       float64
	parent     int // the split above, or -1
	// low and high bound its step, so that no split below undoes a monotone one above.
	low, high float64
}

func newBoostGrower(settings BoostSettings, features []binned, rows int) *boostGrower {
	return &boostGrower{
		settings: settings, features: features, quads: interleave(features, rows),
		limits: limits{minRows: float64(settings.MinLeafRows), minWeight: minLeafHessian, l2: settings.L2},
		stats:  make([]rowStat, rows), gathered: make([]rowStat, rows/2), threads: min(runtime.GOMAXPROCS(0), (len(features)+3)/4),
		rows: make([]int32, rows), scratch: make([]int32, rows),
		candidates: make([]split, 2*len(features)),
	}
}

func (g *boostGrower) growTree() (models.Tree, []*growingLeaf) {
	root := &growingLeaf{rows: g.rows, histograms: g.histogramsFor(0), parent: -1, low: math.Inf(-1), high: math.Inf(1)}
	g.team.Each(2, func(job int) {
		if job == 0 {
			for row := range g.rows {
				g.rows[row] = int32(row)
			}
			return
		}
		var target, weight float64
		for _, stat := range g.stats {
			target += stat.target
			weight += stat.weight
		}
		root.total = sums{target, weight, float64(len(g.stats))}
	})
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
	left.low = leaf.low
	left.high = leaf.high
	right.low = leaf.low
	right.high = leaf.high
	switch middle, trend := (g.step(left)+g.step(right))/2, g.trend(leaf.best.feature); {
	case trend > 0:
		left.high = middle
		right.low = middle
	case trend < 0:
		left.low = middle
		right.high = middle
	}
}

// divide splits a leaf. The left child keeps its number and the right one takes newNumber.
func (g *boostGrower) divide(tree *models.Tree, leaf *growingLeaf, number, newNumber int) (left, right *growingLeaf) {
	index := len(tree.Splits)
	node := leaf.best.node(g.features)
	node.Left = models.Leaf(number)
	node.Right = models.Leaf(newNumber)
	tree.Splits = append(tree.Splits, node)
	if leaf.parent >= 0 {
		if above := &tree.Splits[leaf.parent]; above.Left == models.Leaf(number) {
			above.Left = models.Child(index)
		} else {
			above.Right = models.Child(index)
		}
	}

	leftRows, rightRows := g.partition(leaf.best, leaf.rows)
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
	small.histograms = g.histogramsFor(newNumber)
	large.histograms = leaf.histograms
	g.findSplits(small, large)
	return left, right
}

func (g *boostGrower) histogramsFor(leaf int) [][4]histogram {
	for len(g.histograms) <= leaf {
		g.histograms = append(g.histograms, make([][4]histogram, len(g.quads)))
	}
	return g.histograms[leaf]
}

// findSplits counts the rows of small. Its sibling large, if any, arrives with
// their parent's histograms and gets its own by subtraction. One thread sums
// each feature, so the sums do not depend on the number of threads.
func (g *boostGrower) findSplits(small, large *growingLeaf) {
	ofSmall := g.candidates[:len(g.features)]
	ofLarge := g.candidates[len(g.features):]
	stats := g.gather(small.rows)
	g.team.Each(g.threads, func(share int) {
		from := share * len(g.quads) / g.threads
		to := (share + 1) * len(g.quads) / g.threads
		clear(small.histograms[from:to])
		for first := 0; first < len(stats); first += chunkRows {
			for q := from; q < to; q++ {
				count(&small.histograms[q], g.quads[q], small.rows[first:min(first+chunkRows, len(stats))], stats[first:])
			}
		}
		for f := 4 * from; f < min(4*to, len(g.features)); f++ {
			ofSmall[f] = g.featureSplit(small, f)
			if large == nil {
				continue
			}
			counted := &small.histograms[f/4][f%4]
			rest := &large.histograms[f/4][f%4]
			for bin := range rest {
				rest[bin].sums = rest[bin].minus(counted[bin].sums)
			}
			ofLarge[f] = g.featureSplit(large, f)
		}
	})
	g.choose(small, ofSmall)
	if large != nil {
		g.choose(large, ofLarge)
	}
}

func (g *boostGrower) gather(rows []int32) []rowStat {
	if len(rows) == len(g.stats) {
		return g.stats
	}
	g.inChunks(len(rows), func(from, to int) {
		stats := g.stats
		into := g.gathered[from:to]
		for i, row := range rows[from:to] {
			into[i] = stats[row]
		}
	})
	return g.gathered[:len(rows)]
}

// chunkRows is as many as stay in a processor's cache while it works on them.
const chunkRows = 1 << 13

func (g *boostGrower) inChunks(rows int, work func(from, to int)) {
	g.team.Each((rows+chunkRows-1)/chunkRows, func(chunk int) { work(chunk*chunkRows, min(rows, (chunk+1)*chunkRows)) })
}

// partition is the split's, on every thread.
func (g *boostGrower) partition(s split, rows []int32) (left, right []int32) {
	bins := g.features[s.feature].bins
	shares := min(g.threads, len(rows)/(4*chunkRows))
	if shares < 2 {
		return s.partition(bins, rows, g.scratch)
	}
	parts := make([][]int32, 2*shares)
	g.team.Each(shares, func(share int) {
		from := share * len(rows) / shares
		to := (share + 1) * len(rows) / shares
		copy(g.scratch[from:to], rows[from:to])
		parts[share], parts[shares+share] = s.partition(bins, g.scratch[from:to], rows[from:to])
	})
	starts := []int{0}
	for i, part := range parts {
		starts = append(starts, starts[i]+len(part))
	}
	g.team.Each(len(parts), func(i int) { copy(rows[starts[i]:], parts[i]) })
	return rows[:int(s.left.rows)], rows[int(s.left.rows):]
}

func (g *boostGrower) featureSplit(leaf *growingLeaf, feature int) (best split) {
	hist := &leaf.histograms[feature/4][feature%4]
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
