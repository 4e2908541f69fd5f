package features

import "slices"

// traceColumn is one feature of the model that reads traces.
type traceColumn struct {
	name  string
	trend Trend
	value func(*tracedFacts, *TracedCase) float64
	// compare, unless nil, sets the values of all the change's cases against each other. Most counts mean little
	// across projects, and much within one change.
	compare func([]float64)
}

var traceRiskColumns = []traceColumn{
	{"edits_entered", Raises, count(func(c *TracedCase) int { return c.EditedFunctions }), toShareOfMost},
	{"reached_entered", Raises, count(func(c *TracedCase) int { return c.ReachedFunctions }), toShareOfMost},
	{"edited_files_entered", Raises, count(func(c *TracedCase) int { return c.FunctionsInEditedFiles }), toShareOfMost},
	{"functions_entered", Either, count(func(c *TracedCase) int { return c.Functions }), toMultipleOfMedian},
	{"chain_length", Lowers, count(func(c *TracedCase) int { return c.Chain }), toExcessOverLeast},
	{"calls_to_edit", Lowers, (*tracedFacts).callsToEdit, nil},
	{"edit_name_likeness", Raises, (*tracedFacts).nameLikeness, toShareOfMost},
	{"edit_file_likeness", Raises, (*tracedFacts).fileLikeness, nil},
	{"case_relative_seconds", Either, costOfCase, toMultipleOfMedian},
	{"cases_entering_edits", Either, func(f *tracedFacts, _ *TracedCase) float64 { return f.enteringEdits }, nil},
	{"cases_of_rarest_edit", Lowers, (*tracedFacts).casesOfRarestEdit, nil},
	{"case_variants", Either, func(f *tracedFacts, c *TracedCase) float64 { return f.variants[functionOf(c)] }, nil},
	{"case_is_file", Either, func(_ *tracedFacts, c *TracedCase) float64 { return Bit(c.Test.Case == "") }, nil},
}

// TraceRiskColumns returns the name and the trend of each value in [TracedChange.Rows].
func TraceRiskColumns() (names []string, trends []Trend) {
	for _, column := range traceRiskColumns {
		names = append(names, column.name)
		trends = append(trends, column.trend)
	}
	return names, trends
}

// Rows returns the features of each case. None of them tells how old a test is, or where it stands in its file, since
// the test that an undone fix breaks is always the newest.
func (t *TracedChange) Rows() [][]float64 {
	if len(t.Cases) == 0 {
		return nil
	}
	facts := newTracedFacts(t)
	width := len(traceRiskColumns)
	cells := make([]float64, width*len(t.Cases))
	values := make([]float64, len(t.Cases))
	for place, column := range traceRiskColumns {
		for i := range t.Cases {
			values[i] = column.value(facts, &t.Cases[i])
		}
		if column.compare != nil {
			column.compare(values)
		}
		for i, value := range values {
			cells[i*width+place] = value
		}
	}
	return slices.Collect(slices.Chunk(cells, width))
}

func count(of func(*TracedCase) int) func(*tracedFacts, *TracedCase) float64 {
	return func(_ *tracedFacts, c *TracedCase) float64 { return float64(of(c)) }
}

func toShareOfMost(values []float64) { divideBy(values, slices.Max(values)) }

func toMultipleOfMedian(values []float64) {
	divideBy(values, slices.Sorted(slices.Values(values))[len(values)/2])
}

func divideBy(values []float64, divisor float64) {
	for i := 0; i < len(values) && divisor > 0; i++ {
		values[i] /= divisor
	}
}

func toExcessOverLeast(values []float64) {
	least := slices.Min(values)
	for i := range values {
		values[i] -= least
	}
}

func costOfCase(_ *tracedFacts, c *TracedCase) float64 { return c.Cost() }
