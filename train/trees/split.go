package trees

import "github.com/cisave/cisave/models"

// split sends a row left if its bin of the feature is at most lastLeftBin. The zero value means that there is no split.
type split struct {
	// score is the sum of the two children's scores.
	score float64
	// feature is an index into the binned features.
	feature     int
	lastLeftBin uint8
	// missingLeft says where the rows in missingBin go.
	missingLeft bool
	// left describes the rows that go left.
	left sums
}

func (s split) found() bool { return s.left.rows > 0 }

// toModel returns the split as a model stores it, without its children.
func (s split) toModel(features []binnedFeature) models.Split {
	feature := features[s.feature]
	threshold := largestThreshold
	if int(s.lastLeftBin) < len(feature.edges) {
		threshold = feature.edges[s.lastLeftBin]
	}
	return models.Split{
		Feature:     feature.column,
		Threshold:   threshold,
		Missing:     models.MissingNaN,
		MissingLeft: s.missingLeft,
	}
}

// splitRules says which splits are allowed, and how they are scored.
type splitRules struct {
	// Each child must have at least minRows rows, and a weight above minWeight.
	minRows   float64
	minWeight float64
	// l2 is the penalty on the square of a leaf's value.
	l2 float64
	// monotone is 1 if the right child's step may not be below the left's, -1 if it may not be above, and else 0.
	monotone float64
}

// score measures how well one leaf fits a set of rows. A split gains its children's scores less its parent's.
func (r splitRules) score(s sums) float64 {
	return s.target * s.target / (s.weight + r.l2)
}

// newtonStep returns the value that boosting gives a leaf, before the learning rate and any monotone bounds.
func (r splitRules) newtonStep(s sums) float64 {
	return s.target / max(s.weight+r.l2, minLeafHessian)
}

func (r splitRules) allowsLeaf(s sums) bool {
	return s.rows >= r.minRows && s.weight > r.minWeight
}

// improve replaces best if the feature has a split with a strictly higher score. So a tie goes to the feature that was
// tried first, then to the lowest threshold, and then to sending missing values right.
//
// The slice occupied lists the bins that hold rows, in ascending order and without missingBin.
// The sums in total describe all of the node's rows.
func (r splitRules) improve(best *split, feature int, hist *histogram, occupied []uint8, total sums) {
	// This is the forest's hottest code. The compiler inlines the closure only while it stays about this small.
	consider := func(left sums, lastLeftBin uint8, missingLeft bool) {
		right := total.minus(left)
		if !r.allowsLeaf(left) || !r.allowsLeaf(right) {
			return
		}
		score := r.score(left) + r.score(right)
		// Under a monotone constraint, the step must also change in the allowed direction from left to right.
		if score > best.score && (r.monotone == 0 || r.monotone*(r.newtonStep(right)-r.newtonStep(left)) >= 0) {
			*best = split{
				score:       score,
				feature:     feature,
				lastLeftBin: lastLeftBin,
				missingLeft: missingLeft,
				left:        left,
			}
		}
	}

	missing := hist[missingBin].sums
	var left sums
	for i, bin := range occupied {
		left = left.plus(hist[bin].sums)
		if i == len(occupied)-1 {
			// All values go left, and only the missing ones go right.
			consider(left, valueBins-1, false)
			break
		}

		// The cut lies halfway across any bins that are empty in this node, where a learner without bins would put it.
		emptyBins := occupied[i+1] - bin - 1
		lastLeftBin := bin + emptyBins/2
		if missing.rows == 0 {
			// With no missing values to learn from, they follow the larger child, or the right one in a tie.
			consider(left, lastLeftBin, 2*left.rows > total.rows)
			continue
		}
		consider(left, lastLeftBin, false)
		consider(left.plus(missing), lastLeftBin, true)
	}
}
