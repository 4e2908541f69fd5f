package train

import (
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/evolve"
)

// commitRow is one commit as Saidani21 sees it.
type commitRow struct {
	values []float64
	// marked means that the commit says [ci skip].
	marked bool
	fold   int
}

// fitSaidani21 evolves a rule from Abdalkareem20's samples, which have the given columns.
// The rule's rates are measured out of fold.
func fitSaidani21(set trainingSet, columns []string) models.SkipRule {
	columns = slices.Concat(columns, features.Saidani21Columns())
	rows := saidani21Rows(set)
	// There is a rule without each inner fold. No row is in the fold after those, so its rule is the final one.
	var rules [innerFolds + 1]models.Rule
	parallel.Each(len(rules), func(fold int) {
		rules[fold] = evolveWithout(fold, rows, columns, set.seed)
	})

	shareHeld := func(marked bool) float64 {
		var held, all float64
		for _, row := range rows {
			if row.marked == marked {
				held += features.Bit(rules[row.fold].Holds(columns, row.values))
				all++
			}
		}
		return held / max(1, all)
	}
	return models.SkipRule{
		Rule:              rules[innerFolds],
		TruePositiveRate:  shareHeld(true),
		FalsePositiveRate: shareHeld(false),
	}
}

func saidani21Rows(set trainingSet) []commitRow {
	var rows []commitRow
	for i, project := range set.projects {
		for _, sample := range set.samples[i] {
			id := project.Builds[sample.Build].Commit
			own := features.Saidani21Row(features.Fold(project.Commits[id]), features.Lineage(project.Commits, id))
			rows = append(rows, commitRow{
				values: slices.Concat(sample.Row, own),
				marked: !sample.Failed,
				fold:   set.foldOf(i, sample.Build),
			})
		}
	}
	return rows
}

func evolveWithout(fold int, rows []commitRow, columns []string, seed uint64) models.Rule {
	var values [][]float64
	var labels []bool
	for _, row := range rows {
		if row.fold != fold {
			values = append(values, row.values)
			labels = append(labels, row.marked)
		}
	}
	return evolve.Fit(columns, values, labels, seed)
}
