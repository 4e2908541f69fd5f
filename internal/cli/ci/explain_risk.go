package ci

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/models"
)

// printContributions lists the features, those that move the risk most first.
func printContributions(out io.Writer, plan plans.Plan) {
	explanation := plan.Explanation
	if explanation == nil {
		fmt.Fprintln(out, "\nthere is no risk from cisave's own gate to explain")
		return
	}
	size := func(feature models.Contribution) float64 { return math.Abs(*cmp.Or(feature.Contribution, new(0.0))) }
	largestFirst := slices.SortedStableFunc(slices.Values(explanation.Features), func(a, b models.Contribution) int {
		return cmp.Compare(size(b), size(a))
	})

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nfeature\tvalue\tcontribution")
	for _, feature := range largestFirst {
		value := formatKnown("%.6g", feature.Value, "missing")
		contribution := formatKnown("%+.4f", feature.Contribution, "-")
		fmt.Fprintf(table, "%s\t%s\t%s\n", cli.ForLog(feature.Name), value, contribution)
	}
	_ = table.Flush() // It writes to memory.

	if explanation.Expected == nil {
		fmt.Fprintln(out, "the model's file has no counts of rows, which contributions need; train or import it again")
		return
	}
	const sum = "with the expected value of %+.4f, these add up to the model's output, which gives a risk of %.4f\n"
	fmt.Fprintf(out, sum, *explanation.Expected, explanation.Unscaled)
	if plan.Risk != nil && *plan.Risk != explanation.Unscaled {
		fmt.Fprintf(out, "calibration turns that into %.4f\n", *plan.Risk)
	}
}

func formatKnown(format string, number *float64, ifUnknown string) string {
	if number == nil {
		return ifUnknown
	}
	return fmt.Sprintf(format, *number)
}
