package features

// nameIndex finds which of some names is most like another, by weighted Jaccard similarity.
// Names are numbered in the order in which they are added.
type nameIndex struct {
	// weights is by word.
	weights   []float64
	namesWith map[word][]int32
	// totals holds the weight of each name.
	totals []float64

	// shared and touched are scratch memory for bestLikeness, which runs for every test of every build.
	shared  []float64
	touched []int32
}

func (x *nameIndex) totalWeight(words []word) (sum float64) {
	for _, word := range words {
		sum += x.weights[word]
	}
	return sum
}

// add takes the known words of a name, and the weight of any other words that it has.
func (x *nameIndex) add(words []word, otherWeight float64) {
	name := int32(len(x.totals))
	for _, word := range words {
		put(&x.namesWith, word, append(x.namesWith[word], name))
	}
	x.totals = append(x.totals, x.totalWeight(words)+otherWeight)
	x.shared = append(x.shared, 0)
}

// bestLikeness returns a number from 0, if no name has a word in common with the given ones, to 1.
func (x *nameIndex) bestLikeness(words []word) (best float64) {
	x.touched = x.touched[:0]
	for _, word := range words {
		for _, name := range x.namesWith[word] {
			if x.shared[name] == 0 {
				x.touched = append(x.touched, name)
			}
			x.shared[name] += x.weights[word]
		}
	}
	own := x.totalWeight(words)
	for _, name := range x.touched {
		intersection := x.shared[name]
		union := own + x.totals[name] - intersection
		best = max(best, intersection/union)
		x.shared[name] = 0
	}
	return best
}
