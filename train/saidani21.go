package train

import (
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/evolve"
)

// fitSaidani21 takes Abdalkareem20's samples, in which a commit without a marker has "failed".
func fitSaidani21(samples [][]Sample, columns []string, folds split, seed uint64) models.SkipRule {
	columns = slices.Concat(columns, features.Saidani21Columns())
	var rows [][]float64
	var marked []bool
	var foldOfRow []int
	for p, project := range folds.projects {
		for _, sample := range samples[p] {
			commit := project.Builds[sample.Build].Commit
			rows = append(rows, slices.Concat(sample.Row, features.Saidani21Row(features.Fold(project.Commits[commit]), features.Lineage(project.Commits, commit))))
			marked = append(marked, !sample.Failed)
			foldOfRow = append(foldOfRow, folds.fold(p, sample.Build))
		}
	}
	var rules [innerFolds + 1]models.Rule // The last leaves nothing out.
	parallel.Each(len(rules), func(fold int) {
		var kept [][]float64
		var labels []bool
		for i, row := range rows {
			if foldOfRow[i] != fold {
				kept = append(kept, row)
				labels = append(labels, marked[i])
			}
		}
		rules[fold] = evolve.Fit(columns, kept, labels, seed)
	})
	rate := func(ofMarked bool) float64 {
		var held, all float64
		for i, row := range rows {
			if marked[i] == ofMarked {
				held += features.Bit(rules[foldOfRow[i]].Holds(columns, row))
				all++
			}
		}
		return held / max(1, all)
	}
	return models.SkipRule{Rule: rules[innerFolds], TruePositiveRate: rate(true), FalsePositiveRate: rate(false)}
}
