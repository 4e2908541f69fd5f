package models

import "slices"

// Rule is a tree of conditions on features. Exactly one of All, Any and Feature is set.
type Rule struct {
	All []Rule `json:"all,omitempty"`
	Any []Rule `json:"any,omitempty"`
	// The feature must be above the threshold or, unless Above is set, at most that. A missing value is neither.
	Feature   string  `json:"feature,omitempty"`
	Above     bool    `json:"above,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
}

// Holds applies the rule to a row with the given columns. A condition on any other fails, and so does the zero Rule.
func (r Rule) Holds(columns []string, row []float64) bool {
	holds := func(part Rule) bool { return part.Holds(columns, row) }
	switch {
	case len(r.All) > 0:
		return !slices.ContainsFunc(r.All, func(part Rule) bool { return !holds(part) })
	case len(r.Any) > 0:
		return slices.ContainsFunc(r.Any, holds)
	}
	column := slices.Index(columns, r.Feature)
	return column >= 0 && ((r.Above && row[column] > r.Threshold) || (!r.Above && row[column] <= r.Threshold))
}

// SkipRule is Saidani21: a rule that holds for commits like those marked [ci skip].
type SkipRule struct {
	Rule Rule `json:"rule"`
	// These are the shares of marked and of other commits for which rules held, out of fold.
	TruePositiveRate  float64 `json:"held_out_true_positive_rate"`
	FalsePositiveRate float64 `json:"held_out_false_positive_rate"`
}
