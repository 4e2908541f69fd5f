package trees

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// ForestSettings mirror scikit-learn's RandomForestClassifier. Each tree sees
// a bootstrap sample, and each split the square root of the number of features.
type ForestSettings struct {
	Trees       int
	MaxDepth    int // zero for no limit
	MinLeafRows int
	Seed        uint64
}

// DefaultForest returns scikit-learn's defaults.
func DefaultForest() ForestSettings { return ForestSettings{Trees: 100, MinLeafRows: 1} }

// Seeded returns the settings with another seed.
func (s ForestSettings) Seeded(seed uint64) ForestSettings {
	s.Seed = seed
	return s
}

// Check reports a setting that is out of range.
func (s ForestSettings) Check() error { return checkShape(s.Trees, s.MaxDepth, s.MinLeafRows) }

// Fit grows a forest whose leaves hold the weighted share of positive rows.
func (s ForestSettings) Fit(data *Data) (*models.Ensemble, error) {
	if err := cmp.Or(s.Check(), data.check()); err != nil {
		return nil, err
	}
	features := binAll(data, s.Seed)
	ensemble := &models.Ensemble{Features: data.Features, Average: true, Trees: make([]models.Tree, s.Trees)}
	parallel.Workers(s.Trees, func() func(int) {
		grower := &forestGrower{
			settings: s, data: data, features: features,
			stats: make([]rowStat, data.Rows()), scratch: make([]int32, data.Rows()),
		}
		return func(tree int) {
			ensemble.Trees[tree] = grower.growTree(rand.New(rand.NewPCG(s.Seed, uint64(tree))))
		}
	})
	return ensemble, nil
}

// forestGrower grows one tree at a time, depth first.
type forestGrower struct {
	settings ForestSettings
	data     *Data
	features []binned

	random  *rand.Rand
	tree    models.Tree
	order   []int // features, reshuffled at each node
	stats   []rowStat
	scratch []int32
	hist    histogram // all zero between uses
}

func (g *forestGrower) growTree(random *rand.Rand) models.Tree {
	g.random = random
	g.tree = models.Tree{}
	g.order = random.Perm(len(g.features))
	clear(g.stats)
	for range g.stats {
		row := random.IntN(len(g.stats))
		g.stats[row].weight += g.data.weights[row]
	}
	rows := make([]int32, 0, len(g.stats))
	var total sums
	for row := range g.stats {
		stat := &g.stats[row]
		if stat.weight == 0 {
			continue
		}
		if g.data.labels[row] {
			stat.target = stat.weight
		}
		rows = append(rows, int32(row))
		total = total.plus(sums{stat.target, stat.weight, 1})
	}
	g.grow(rows, total, 1)
	return g.tree
}

func (g *forestGrower) grow(rows []int32, total sums, depth int) models.Child {
	// Sums come from subtraction, so a pure node's share may be off by rounding.
	const rounding = 1e-9
	share := total.target / total.weight
	var best split
	if share > rounding && share < 1-rounding && len(rows) >= 2*g.settings.MinLeafRows &&
		(g.settings.MaxDepth == 0 || depth <= g.settings.MaxDepth) {
		best = g.bestSplit(rows, total)
	}
	if !best.found() {
		g.tree.Leaves = append(g.tree.Leaves, shorten(max(0, min(share, 1))))
		return models.Leaf(len(g.tree.Leaves) - 1)
	}
	index := len(g.tree.Splits)
	g.tree.Splits = append(g.tree.Splits, best.node(g.features))
	leftRows, rightRows := best.partition(g.features[best.feature].bins, rows, g.scratch)
	left := g.grow(leftRows, best.left, depth+1)
	right := g.grow(rightRows, total.minus(best.left), depth+1)
	g.tree.Splits[index].Left, g.tree.Splits[index].Right = left, right
	return models.Child(index)
}

// bestSplit draws features without replacement. Like scikit-learn, it draws
// more than its quota only while all so far were constant in this node.
func (g *forestGrower) bestSplit(rows []int32, total sums) (best split) {
	quota := int(math.Sqrt(float64(len(g.order))))
	allowed := limits{minRows: float64(g.settings.MinLeafRows)}
	var binList [binCount]uint8
	varied := false
	for drawn := 0; drawn < len(g.order) && (drawn < quota || !varied); drawn++ {
		pick := drawn + g.random.IntN(len(g.order)-drawn)
		g.order[drawn], g.order[pick] = g.order[pick], g.order[drawn]
		feature := g.order[drawn]

		touched := g.fillHistogram(g.features[feature].bins, rows, binList[:0])
		if len(touched) > 1 {
			varied = true
			occupied := touched
			if touched[len(touched)-1] == missingBin {
				occupied = touched[:len(touched)-1]
			}
			allowed.improve(&best, feature, &g.hist, occupied, total)
		}
		for _, bin := range touched {
			g.hist[bin] = cell{}
		}
	}
	return best
}

// fillHistogram appends the bins it touched to list, in rising order. Most
// nodes of a deep tree have a few rows, and cannot afford a pass over all bins.
func (g *forestGrower) fillHistogram(bins []uint8, rows []int32, list []uint8) []uint8 {
	var touched [binCount / 64]uint64
	for _, row := range rows {
		bin := bins[row]
		stat := g.stats[row]
		cell := &g.hist[bin]
		cell.target += stat.target
		cell.weight += stat.weight
		cell.rows++
		touched[bin/64] |= 1 << (bin % 64)
	}
	for i, word := range touched {
		for ; word != 0; word &= word - 1 {
			list = append(list, uint8(i*64+bits.TrailingZeros64(word)))
		}
	}
	return list
}
