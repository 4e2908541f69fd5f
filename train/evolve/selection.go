package evolve

import (
	"cmp"
	"math"
	"slices"
)

// survivors is SPEA2's environmental selection. It returns at most size individuals, the fittest first.
// Of individuals with equal error rates, only the smallest competes. The candidates are overwritten.
func survivors(candidates []individual, size int) []individual {
	slices.SortStableFunc(candidates, func(a, b individual) int {
		return cmp.Or(compareErrors(a, b), compareSizes(a, b))
	})
	candidates = slices.CompactFunc(candidates, func(a, b individual) bool { return compareErrors(a, b) == 0 })
	if len(candidates) == 1 {
		return candidates
	}

	assignFitness(candidates)
	slices.SortStableFunc(candidates, func(a, b individual) int { return cmp.Compare(a.fitness, b.fitness) })
	undominated := 0
	for _, candidate := range candidates {
		if candidate.fitness < 1 {
			undominated++
		}
	}
	if undominated <= size {
		// The fittest of the dominated individuals fill the spare places.
		return candidates[:min(size, len(candidates))]
	}

	kept := candidates[:undominated]
	for len(kept) > size {
		crowded := mostCrowded(kept)
		kept = slices.Delete(kept, crowded, crowded+1)
	}
	return kept
}

func compareErrors(a, b individual) int {
	return cmp.Or(cmp.Compare(a.missed, b.missed), cmp.Compare(a.falseAlarms, b.falseAlarms))
}

// dominates reports whether a is better than b in one error rate, and no worse in the other.
func (a individual) dominates(b individual) bool {
	isNoWorse := a.missed <= b.missed && a.falseAlarms <= b.falseAlarms
	return isNoWorse && (a.missed < b.missed || a.falseAlarms < b.falseAlarms)
}

// assignFitness sets the fitness of two or more individuals. It is the sum of two terms: a density of at most 1/2,
// and the strengths of those that dominate the individual. A strength is the number of others that one dominates.
func assignFitness(population []individual) {
	strengths := make([]float64, len(population))
	for i, a := range population {
		for _, b := range population {
			if a.dominates(b) {
				strengths[i]++
			}
		}
	}

	// The density comes from the distance to the k-th nearest neighbour.
	k := int(math.Sqrt(float64(len(population))))
	for i, distances := range neighbourDistances(population) {
		fitness := 1 / (distances[k-1] + 2)
		for j, other := range population {
			if other.dominates(population[i]) {
				fitness += strengths[j]
			}
		}
		population[i].fitness = fitness
	}
}

// mostCrowded returns the index of the individual whose nearest neighbour is nearest.
// A tie is decided by the second nearest neighbour and so on, and at last goes to the first individual.
func mostCrowded(population []individual) int {
	distances := neighbourDistances(population)
	crowded := 0
	for i := range population {
		if slices.Compare(distances[i], distances[crowded]) < 0 {
			crowded = i
		}
	}
	return crowded
}

// neighbourDistances returns each individual's distances to the others in the plane of error rates, nearest first.
func neighbourDistances(population []individual) [][]float64 {
	distances := make([][]float64, len(population))
	for i, a := range population {
		for j, b := range population {
			if i != j {
				distance := math.Hypot(a.missed-b.missed, a.falseAlarms-b.falseAlarms)
				distances[i] = append(distances[i], distance)
			}
		}
		slices.Sort(distances[i])
	}
	return distances
}
