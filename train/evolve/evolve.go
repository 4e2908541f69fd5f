// Package evolve learns a rule of ANDs and ORs by genetic programming, as the technique Saidani21 does.
//
// Start at [Fit]. A rule is a tree of conditions (tree.go), and new rules are bred from old ones (breed.go).
// In each generation, the algorithm SPEA2 of Zitzler, Laumanns and Thiele (2001) keeps the rules that best trade
// missed positives against false alarms (selection.go).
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
	populationSize  = 100
	generations     = 300
	crossoverChance = 0.9
	mutationChance  = 0.3
	// maxDepth is the most ANDs and ORs on the way to a condition.
	maxDepth = 4
)

// Fit returns the rule of the last generation that comes nearest to holding for exactly the positive rows.
// A tie goes to the smaller rule. The same rows and seed give the same rule.
//
// Each row has a value for each of the named columns. No condition holds for a missing value (NaN).
// Without both classes, or if every column is constant, the result is the zero Rule, which never holds.
func Fit(columns []string, rows [][]float64, positive []bool, seed uint64) models.Rule {
	if !slices.Contains(positive, true) || !slices.Contains(positive, false) {
		return models.Rule{}
	}
	conditions := candidateConditions(columns, rows)
	if len(conditions) == 0 {
		return models.Rule{}
	}
	breeder := breeder{conditions: conditions, random: rand.New(rand.NewPCG(seed, 0))}
	scorer := newScorer(len(rows), positive)

	offspring := make([]individual, populationSize)
	for i := range offspring {
		offspring[i] = scorer.score(breeder.founder())
	}
	var archive []individual
	for range generations {
		archive = survivors(slices.Concat(archive, offspring), populationSize)
		for i := range offspring {
			mother := breeder.tournament(archive)
			father := breeder.tournament(archive)
			offspring[i] = scorer.score(breeder.breed(mother, father))
		}
	}

	best := slices.MinFunc(slices.Concat(archive, offspring), func(a, b individual) int {
		return cmp.Or(cmp.Compare(a.totalError(), b.totalError()), compareSizes(a, b))
	})
	return best.tree.rule()
}

// individual is a rule, with its two error rates on the training rows.
type individual struct {
	tree *node
	// missed is the share of positive rows for which the rule does not hold.
	missed float64
	// falseAlarms is the share of negative rows for which it holds.
	falseAlarms float64
	// fitness is set by survivors. Lower is better, and it is below 1 only if no other individual dominates this one.
	fitness float64
}

// totalError is the distance from a rule that makes no errors.
func (a individual) totalError() float64 {
	return math.Hypot(a.missed, a.falseAlarms)
}

func compareSizes(a, b individual) int {
	return cmp.Compare(a.tree.size(), b.tree.size())
}

// scorer measures the error rates of rules.
type scorer struct {
	positiveRows         rowSet
	positives, negatives float64
}

func newScorer(rows int, positive []bool) scorer {
	positiveRows := rowsWhere(rows, func(row int) bool { return positive[row] })
	positives := positiveRows.count()
	return scorer{positiveRows: positiveRows, positives: float64(positives), negatives: float64(rows - positives)}
}

func (s scorer) score(tree *node) individual {
	truePositives := tree.holds.intersection(s.positiveRows).count()
	falsePositives := tree.holds.count() - truePositives
	return individual{
		tree:        tree,
		missed:      1 - float64(truePositives)/s.positives,
		falseAlarms: float64(falsePositives) / s.negatives,
	}
}
