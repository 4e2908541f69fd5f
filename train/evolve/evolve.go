// Package evolve learns a rule of ANDs and ORs by genetic programming, as Saidani21 does. SPEA2
// (Zitzler, Laumanns and Thiele, 2001) keeps the rules that best trade true against false positives.
package evolve

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/models"
)

// The paper's replication package gives no settings, so these are ours.
const (
	population, generations = 100, 300
	crossoverChance         = 0.9
	mutationChance          = 0.3
	maxDepth                = 4
)

// individual is a rule, and its two errors on the training rows.
type individual struct {
	tree                *node
	missed, falseAlarms float64
	// fitness is below 1 if no other is better in both errors. Lower is better.
	fitness float64
}

// Fit returns the rule of the last generation that is nearest to holding for exactly the positive rows.
// The same rows and seed give the same rule. Without both classes it is the zero Rule, which never holds.
func Fit(columns []string, rows [][]float64, positive []bool, seed uint64) models.Rule {
	b := newBreeder(columns, rows, positive, rand.New(rand.NewPCG(seed, 0)))
	if len(b.conditions) == 0 || !slices.Contains(positive, true) || !slices.Contains(positive, false) {
		return models.Rule{}
	}
	var archive, young []individual
	for range population {
		young = append(young, b.score(b.grow(1+b.random.IntN(maxDepth))))
	}
	for range generations {
		archive = survivors(append(archive, young...), population)
		young = young[:0:0]
		pick := func() *node {
			first := archive[b.random.IntN(len(archive))]
			second := archive[b.random.IntN(len(archive))]
			if second.fitness < first.fitness {
				return second.tree
			}
			return first.tree
		}
		for range population {
			young = append(young, b.score(b.breed(pick(), pick())))
		}
	}
	return slices.MinFunc(append(archive, young...), func(a, b individual) int {
		return cmp.Or(cmp.Compare(math.Hypot(a.missed, a.falseAlarms), math.Hypot(b.missed, b.falseAlarms)), a.tree.size()-b.tree.size())
	}).tree.rule()
}

func (a individual) dominates(b individual) bool {
	return a.missed <= b.missed && a.falseAlarms <= b.falseAlarms && (a.missed < b.missed || a.falseAlarms < b.falseAlarms)
}

// neighbours returns each individual's distances to the others, nearest first.
func neighbours(all []individual) [][]float64 {
	distances := make([][]float64, len(all))
	for i, a := range all {
		for j, b := range all {
			if i != j {
				distances[i] = append(distances[i], math.Hypot(a.missed-b.missed, a.falseAlarms-b.falseAlarms))
			}
		}
		slices.Sort(distances[i])
	}
	return distances
}

// survivors is SPEA2's selection. Of rules with equal errors, only the smallest competes.
func survivors(all []individual, size int) []individual {
	slices.SortStableFunc(all, func(a, b individual) int {
		return cmp.Or(cmp.Compare(a.missed, b.missed), cmp.Compare(a.falseAlarms, b.falseAlarms), a.tree.size()-b.tree.size())
	})
	all = slices.CompactFunc(all, func(a, b individual) bool { return a.missed == b.missed && a.falseAlarms == b.falseAlarms })
	if len(all) == 1 {
		return all
	}
	strengths := make([]float64, len(all))
	for i, a := range all {
		for _, b := range all {
			if a.dominates(b) {
				strengths[i]++
			}
		}
	}
	undominated := 0
	kth := int(math.Sqrt(float64(len(all)))) - 1
	for i, distances := range neighbours(all) {
		all[i].fitness = 1 / (distances[kth] + 2)
		for j, other := range all {
			if other.dominates(all[i]) {
				all[i].fitness += strengths[j]
			}
		}
		if all[i].fitness < 1 {
			undominated++
		}
	}
	slices.SortStableFunc(all, func(a, b individual) int { return cmp.Compare(a.fitness, b.fitness) })
	all = all[:min(len(all), max(undominated, size))]
	for len(all) > size { // The most crowded goes first.
		distances := neighbours(all)
		crowded := 0
		for i := range all {
			if slices.Compare(distances[i], distances[crowded]) < 0 {
				crowded = i
			}
		}
		all = slices.Delete(all, crowded, crowded+1)
	}
	return all
}
