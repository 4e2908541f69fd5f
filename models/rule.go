package models

import "slices"

// Rule is a tree of conditions on features. Exactly one of All, Any and Feature is set.
type Rule struct {
	// All holds if each of its rules does, and Any if at least one does.
	All []Rule `json:"all,omitempty"`
	Any []Rule `json:"any,omitempty"`
	// Feature must be above Threshold if Above is set, and otherwise at most Threshold. A missing value is neither.
	Feature   string  `json:"feature,omitempty"`
	Above     bool    `json:"above,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
}

// Holds applies the rule to a row with the given columns. A condition on a feature that is not among them does not
// hold, and neither does the zero Rule.
func (r Rule) Holds(columns []string, row []float64) bool {
	holds := func(part Rule) bool { return part.Holds(columns, row) }
	fails := func(part Rule) bool { return !part.Holds(columns, row) }
	if len(r.All) > 0 {
		return !slices.ContainsFunc(r.All, fails)
	}
	if len(r.Any) > 0 {
		return slices.ContainsFunc(r.Any, holds)
	}

	column := slices.Index(columns, r.Feature)
	switch {
	case column < 0:
		return false
	case r.Above:
		return row[column] > r.Threshold
	default:
		return row[column] <= r.Threshold
	}
}

// SkipRule is the model of the technique Saidani21: a rule that holds for commits like those marked [ci skip].
type SkipRule struct {
	Rule Rule `json:"rule"`
	// These are the shares of the marked commits, and of the others, for which rules held out of fold.
	TruePositiveRate  float64 `json:"held_out_true_positive_rate"`
	FalsePositiveRate float64 `json:"held_out_false_positive_rate"`
}
