package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/eval/bootstrap"
)

// Draws is the number of resamples.
const Draws = bootstrap.Draws

// MinProjects is the fewest projects that give an interval. With fewer, a bootstrap only repeats their range.
const MinProjects = 5

// Resampled holds a statistic of the projects as they are, at index 0, followed by that of each resample.
type Resampled []float64

// Bootstrap is a fixed set of resamples of the projects. All statistics of one Bootstrap come from the same
// resamples, so they can be subtracted draw by draw.
type Bootstrap struct {
	// counts[d][p] is how often project p occurs in draw d. Draw 0 is the original sample.
	counts [][]int
}

// NewBootstrap draws the resamples of the given number of projects.
func NewBootstrap(projects int, seed uint64) Bootstrap {
	original := slices.Repeat([]int{1}, projects)
	resamples := bootstrap.Repeat(seed, func(sampler bootstrap.Sampler) []int {
		counts := make([]int, projects)
		for project := range sampler.Indices(projects) {
			counts[project]++
		}
		return counts
	})
	return Bootstrap{counts: append([][]int{original}, resamples...)}
}

// Median returns the median in each draw, given a value for each project. The median of an even number of values
// is the mean of the middle two. If fewer than [MinProjects] have a value, all but the original median are NaN.
func (b Bootstrap) Median(values []float64) Resampled {
	ascending := ascendingOrder(values)
	medians := make(Resampled, len(b.counts))
	for draw, counts := range b.counts {
		if draw > 0 && len(ascending) < MinProjects {
			medians[draw] = math.NaN()
			continue
		}
		medians[draw] = countedMedian(values, counts, ascending)
	}
	return medians
}

// ascendingOrder returns the indices of the values that are not NaN, from the least value to the greatest.
func ascendingOrder(values []float64) []int {
	var order []int
	for i, value := range values {
		if !math.IsNaN(value) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// countedMedian returns the median of a sample in which values[i] occurs counts[i] times, or NaN if it is empty.
// Only the indices in ascending take part.
func countedMedian(values []float64, counts, ascending []int) float64 {
	size := 0
	for _, i := range ascending {
		size += counts[i]
	}
	valueAt := func(position int) float64 {
		passed := 0
		for _, i := range ascending {
			passed += counts[i]
			if passed > position {
				return values[i]
			}
		}
		return math.NaN()
	}
	return (valueAt((size-1)/2) + valueAt(size/2)) / 2
}

// Minus returns the difference in each draw.
func (r Resampled) Minus(other Resampled) Resampled {
	difference := slices.Clone(r)
	for draw := range difference {
		difference[draw] -= other[draw]
	}
	return difference
}

// Interval returns the middle 95% of the resamples that have a value. Both ends are NaN unless most have one.
func (r Resampled) Interval() (low, high float64) {
	return bootstrap.QuantileInterval(r[1:])
}
