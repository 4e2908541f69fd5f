// Package compare sets techniques beside each other, with projects as the
// unit: bootstrap intervals, rank tests and their effect sizes. NaN marks a project without a value.
package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Draws is the number of resamples.
const Draws = 1000

// MinProjects is the fewest that give an interval. With fewer, a bootstrap only repeats their range.
const MinProjects = 5

// Resampled holds a statistic of the projects as they are, and then of each resample.
type Resampled []float64

// Bootstrap draws projects with replacement. All statistics of one Bootstrap are paired, draw by draw.
type Bootstrap struct {
	// counts has how often each project occurs in each draw. In the first, every one does once.
	counts [][]int
}

// NewBootstrap draws the resamples.
func NewBootstrap(projects int, seed uint64) Bootstrap {
	random := rand.New(rand.NewPCG(seed, 0))
	counts := [][]int{slices.Repeat([]int{1}, projects)}
	for range Draws {
		drawn := make([]int, projects)
		for range projects {
			drawn[random.IntN(projects)]++
		}
		counts = append(counts, drawn)
	}
	return Bootstrap{counts}
}

// Median takes a value for each project. It averages the two middle ones of an even number.
func (b Bootstrap) Median(values []float64) Resampled {
	var order []int
	for p, value := range values {
		if !math.IsNaN(value) {
			order = append(order, p)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return b.each(len(order), func(counts []int) float64 {
		drawn := 0
		below := 0
		lower := math.NaN()
		for _, p := range order {
			drawn += counts[p]
		}
		for _, p := range order {
			below += counts[p]
			if math.IsNaN(lower) && below > (drawn-1)/2 && drawn > 0 {
				lower = values[p]
			}
			if below > drawn/2 {
				return (lower + values[p]) / 2
			}
		}
		return math.NaN()
	})
}

func (b Bootstrap) each(projects int, statistic func(counts []int) float64) Resampled {
	resampled := Resampled(slices.Repeat([]float64{math.NaN()}, len(b.counts)))
	for d, counts := range b.counts {
		if d == 0 || projects >= MinProjects {
			resampled[d] = statistic(counts)
		}
	}
	return resampled
}

// Minus returns the difference in each draw.
func (r Resampled) Minus(other Resampled) Resampled {
	difference := slices.Clone(r)
	for d := range difference {
		difference[d] -= other[d]
	}
	return difference
}

// Interval returns the middle 95% of the resamples that have a value, or NaN if most have none.
func (r Resampled) Interval() (low, high float64) {
	drawn := slices.DeleteFunc(slices.Clone(r[1:]), math.IsNaN)
	slices.Sort(drawn)
	if len(drawn) <= Draws/2 {
		return math.NaN(), math.NaN()
	}
	return stat.Quantile(0.025, stat.Empirical, drawn, nil), stat.Quantile(0.975, stat.Empirical, drawn, nil)
}
