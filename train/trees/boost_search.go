package trees

// findSplits sets the best split and the gain of two sibling leaves. For the root, large is nil.
//
// Only the rows of small are counted. The leaf large arrives with the parent's histograms, and gets its own by
// subtraction. Threads share the features and not the rows, so that no sum depends on the number of threads.
func (g *boostGrower) findSplits(small, large *growingLeaf) {
	stats := g.gatherStats(small.rows)
	g.team.Each(g.threads, func(thread int) {
		fromGroup, toGroup := stretch(len(g.groups), thread, g.threads)
		g.fillHistograms(small, stats, fromGroup, toGroup)

		toFeature := min(toGroup*groupSize, len(g.features))
		for feature := fromGroup * groupSize; feature < toFeature; feature++ {
			g.smallSplits[feature] = g.bestSplitOn(small, feature)
			if large != nil {
				large.histogram(feature).subtract(small.histogram(feature), len(g.features[feature].edges)+1)
				g.largeSplits[feature] = g.bestSplitOn(large, feature)
			}
		}
	})

	g.chooseSplit(small, g.smallSplits)
	if large != nil {
		g.chooseSplit(large, g.largeSplits)
	}
}

func (leaf *growingLeaf) histogram(feature int) *histogram {
	return &leaf.histograms[feature/groupSize][feature%groupSize]
}

// gatherStats returns the stats of the given rows side by side, so that each group of features reads them in sequence.
// The result is valid until the next call.
func (g *boostGrower) gatherStats(rows []int32) []rowStat {
	if len(rows) == len(g.stats) {
		return g.stats
	}
	g.inChunks(len(rows), func(from, to int) {
		stats := g.stats
		gathered := g.gathered[from:to]
		for i, row := range rows[from:to] {
			gathered[i] = stats[row]
		}
	})
	return g.gathered[:len(rows)]
}

// fillHistograms counts a leaf's rows, whose gathered stats are given, for the groups in [fromGroup, toGroup).
// It takes one chunk of rows through all groups before the next, so that the chunk is read from the cache.
func (g *boostGrower) fillHistograms(leaf *growingLeaf, stats []rowStat, fromGroup, toGroup int) {
	clear(leaf.histograms[fromGroup:toGroup])
	for from := 0; from < len(leaf.rows); from += chunkRows {
		to := min(from+chunkRows, len(leaf.rows))
		for group := fromGroup; group < toGroup; group++ {
			accumulate(&leaf.histograms[group], g.groups[group], leaf.rows[from:to], stats[from:to])
		}
	}
}

// bestSplitOn returns the leaf's best split on one feature, or the zero split if none is allowed.
func (g *boostGrower) bestSplitOn(leaf *growingLeaf, feature int) split {
	if leaf.total.rows < 2*g.rules.minRows {
		return split{}
	}
	hist := leaf.histogram(feature)
	var occupied [binCount]uint8
	var count uint8
	for bin := range len(g.features[feature].edges) + 1 {
		// Each bin is written, and only an occupied one is kept. A branch here could not be predicted.
		occupied[count] = uint8(bin)
		count += indicator(hist[bin].rows > 0)
	}

	rules := g.rules
	rules.monotone = g.monotone(feature)
	var best split
	rules.improve(&best, feature, hist, occupied[:count], leaf.total)
	return best
}

// chooseSplit gives the leaf the candidate with the highest score. A tie goes to the first.
func (g *boostGrower) chooseSplit(leaf *growingLeaf, candidates []split) {
	for _, candidate := range candidates {
		if candidate.score > leaf.best.score {
			leaf.best = candidate
		}
	}

	// These tolerances keep a rounding error from passing for a gain.
	const relativeTolerance = 1e-12
	const absoluteTolerance = 1e-15
	unsplitScore := g.rules.score(leaf.total)
	if leaf.best.found() && leaf.best.score > unsplitScore*(1+relativeTolerance)+absoluteTolerance {
		leaf.gain = leaf.best.score - unsplitScore
	}
}
