package features

import "github.com/cisave/cisave/datasets"

// Jin20Columns names the features of Jin20's first phase. Its sizes accumulate
// over skipped builds because a Change reaches back to the last one that passed.
func Jin20Columns() []string { return append(names(jin20Columns), filesColumn) }

var jin20Columns = []column{
	{"source_churn", total(churnOf(datasets.Source))},
	{"test_churn", total(churnOf(datasets.Test))},
	{"commits", func(s *summary) float64 { return float64(s.Commits) }},
	{"project_source_lines", func(s *summary) float64 { return float64(s.Size.SourceLines) }},
	{"project_test_cases", func(s *summary) float64 { return float64(s.Size.TestCases) }},
	{"project_days", fromAncestry(func(h *datasets.Ancestry) float64 { return h.ProjectDays })},
}

// Jin20Row returns their values for a known change.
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

// Jin20Safe joins the two phases. After an observed failure it runs every build
// until one passes; otherwise it follows the model, whose vote is predicted.
func Jin20Safe(subsequentFailure, predicted float64) float64 {
	if subsequentFailure == 1 {
		return 1
	}
	return predicted
}
