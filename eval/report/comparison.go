package report

import (
	"fmt"
	"io"

	"github.com/cisave/cisave/eval"
)

// Comparison returns the page that sets two models side by side. The caller sets its provenance.
func Comparison(c *eval.Comparison) Page {
	page := Page{
		Title:      "cisave: two models compared",
		Answer:     capitalise(verdictOf(c)) + ".",
		Conditions: []string{fmt.Sprintf("A is %s, and B is %s. Their reports are in the folders a and b.", c.A, c.B)},
	}
	for _, part := range c.Parts {
		page.Sections = append(page.Sections, Section{
			ID:         part.Subject,
			ShortTitle: capitalise(part.Subject),
			Title:      capitalise(part.Subject) + ", at " + part.Setting,
			Finding:    fmt.Sprintf("B is %s: %s.", part.Verdict, part.Reason),
			Tables:     []Table{differenceTable(part)},
		})
	}
	return page
}

// WriteComparison writes the same for a terminal.
func WriteComparison(w io.Writer, c *eval.Comparison) {
	fmt.Fprintf(w, "A is %s, and B is %s\n", c.A, c.B)
	for _, part := range c.Parts {
		table := differenceTable(part)
		fmt.Fprintf(w, "\n%s, at %s. %s\n", capitalise(part.Subject), part.Setting, table.Caption)
		_ = table.WriteText(w) // The caller's writer keeps any error.
		fmt.Fprintf(w, "B is %s: %s\n", part.Verdict, part.Reason)
	}
	fmt.Fprintf(w, "\n%s\n", verdictOf(c))
}

func verdictOf(c *eval.Comparison) string {
	if c.Better {
		return "in all, B is clearly better than A"
	}
	return "in all, B is not clearly better than A"
}

func differenceTable(part eval.PartComparison) Table {
	caption := "Means over projects, with 95% intervals over " + part.Pairs + "."
	return NewTable("comparison_"+part.Subject, caption, part.Measures, func(d eval.Difference) []Cell {
		level, difference := Decimal, func(x float64) string { return fmt.Sprintf("%+.3f", x) }
		if d.IsShare {
			level, difference = Share, Points
		}
		return []Cell{
			Text("Measure", d.Name),
			Number("A", level, d.A),
			Number("B", level, d.B),
			Number("B minus A", difference, d.BMinusA.Value),
			Number("From", difference, d.BMinusA.Interval.Low()),
			Number("To", difference, d.BMinusA.Interval.High()),
		}
	})
}
