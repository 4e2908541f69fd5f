package trees

import "github.com/cisave/cisave/models"

// sums describes a set of rows. In boosting, target and weight are the sums of
// negative gradients and of hessians. In a forest they are the weight of the
// positive rows and of all rows, for which the same score is the Gini gain.
type sums struct {
	target, weight, rows float64
}

func (s sums) plus(o sums) sums {
	return sums{s.target + o.target, s.weight + o.weight, s.rows + o.rows}
}
func (s sums) minus(o sums) sums {
	return sums{s.target - o.target, s.weight - o.weight, s.rows - o.rows}
}

// rowStat is one row's part in sums.
type rowStat struct{ target, weight float64 }

// cell is padded to the width of a vector.
type cell struct {
	sums
	_ float64
}

type histogram [binCount]cell

// limits says which leaves are allowed, and how they are scored.
type limits struct {
	minRows   float64
	minWeight float64
	l2        float64
	// trend, unless zero, is the sign that the right child's step less the left's may have.
	trend float64
}

// step is the Newton step for a leaf in boosting.
func (l limits) step(s sums) float64 { return s.target / max(s.weight+l.l2, minLeafHessian) }

func (l limits) allows(s sums) bool   { return s.rows >= l.minRows && s.weight > l.minWeight }
func (l limits) score(s sums) float64 { return s.target * s.target / (s.weight + l.l2) }

// split sends bins up to lastLeftBin to the left. The zero value is "no split".
type split struct {
	score       float64 // of both children together
	feature     int
	lastLeftBin uint8
	missingLeft bool
	left        sums
}

func (s split) found() bool { return s.left.rows > 0 }

// improve replaces best if the feature has a split with a higher score, so
// ties go to the first feature tried and to the lowest threshold. occupied
// lists, in rising order, the bins that hold rows, without missingBin.
func (l limits) improve(best *split, feature int, hist *histogram, occupied []uint8, total sums) {
	missing := hist[missingBin].sums
	try := func(left sums, lastLeftBin uint8, missingLeft bool) {
		right := total.minus(left)
		if !l.allows(left) || !l.allows(right) {
			return
		}
		if score := l.score(left) + l.score(right); score > best.score && (l.trend == 0 || l.trend*(l.step(right)-l.step(left)) >= 0) {
			*best = split{score, feature, lastLeftBin, missingLeft, left}
		}
	}
	var left sums
	for i, bin := range occupied {
		left = left.plus(hist[bin].sums)
		if i == len(occupied)-1 {
			try(left, missingBin-1, false)
			break
		}
		// Cut halfway across bins that are empty here, as an exact learner would.
		cut := bin + (occupied[i+1]-1-bin)/2
		if missing.rows == 0 {
			// With nothing to learn from, missing values follow the majority.
			try(left, cut, 2*left.rows > total.rows)
			continue
		}
		try(left, cut, false)
		try(left.plus(missing), cut, true)
	}
}

// partition moves the rows that go left to the front, keeping their order, and
// returns the two parts. scratch must be at least as long as rows.
func (s split) partition(bins []uint8, rows, scratch []int32) (left, right []int32) {
	var goesLeft [binCount]uint8
	for bin := range int(s.lastLeftBin) + 1 {
		goesLeft[bin] = 1
	}
	if s.missingLeft {
		goesLeft[missingBin] = 1
	}
	lefts := 0
	for i, row := range rows {
		// Writing to both sides avoids a branch that cannot be predicted.
		rows[lefts] = row
		scratch[i-lefts] = row
		lefts += int(goesLeft[bins[row]])
	}
	copy(rows[lefts:], scratch)
	return rows[:lefts], rows[lefts:]
}

// node turns the split into the stored form, without children.
func (s split) node(features []binned) models.Split {
	threshold := aboveAll
	if edges := features[s.feature].edges; int(s.lastLeftBin) < len(edges) {
		threshold = edges[s.lastLeftBin]
	}
	return models.Split{Feature: features[s.feature].column, Threshold: threshold, Missing: models.MissingNaN, MissingLeft: s.missingLeft}
}
