package features

import (
	"slices"

	"github.com/cisave/cisave/datasets"
)

// Jin20Columns names the features of Jin20's first phase. Its sizes accumulate
// over skipped builds because a Change reaches back to the last one that passed.
func Jin20Columns() []string { return append(names(jin20Columns), filesColumn) }

var (
	jin20SizeColumns = []column{
		{"source_churn", total(churnOf(datasets.Source))},
		{"test_churn", total(churnOf(datasets.Test))},
		{"commits", func(s *summary) float64 { return float64(s.Commits) }},
	}
	jin20ProjectColumns = []column{
		{"project_source_lines", func(s *summary) float64 { return float64(s.Size.SourceLines) }},
		{"project_test_cases", func(s *summary) float64 { return float64(s.Size.TestCases) }},
		{"project_days", fromAncestry(func(a *datasets.Ancestry) float64 { return a.ProjectDays })},
	}
	jin20Columns = slices.Concat(jin20SizeColumns, jin20ProjectColumns)
)

// Jin20Row returns the values that [Jin20Columns] names. The change must be known.
func Jin20Row(change *Change) []float64 {
	s := &summary{Change: change}
	row := make([]float64, 0, len(jin20Columns)+1)
	for _, c := range jin20Columns {
		row = append(row, c.value(s))
	}
	return append(row, float64(len(change.Files)))
}

func churnOf(kind datasets.FileKind) func(*datasets.FileChange) int {
	return func(file *datasets.FileChange) int {
		if file.Kind != kind {
			return 0
		}
		return churn(file)
	}
}

// Jin20Safe joins the two phases into one vote. After an observed failure it votes to run every build until one passes.
// Otherwise it returns the vote of the first phase's model.
func Jin20Safe(subsequentFailure, modelVote float64) float64 {
	if subsequentFailure == 1 {
		return 1
	}
	return modelVote
}
