package eval

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/cisave/cisave/internal/table"
)

// WriteOrders writes one CSV row for each test of each build, in running order, under each named strategy.
func (r *Result) WriteOrders(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"project", "build", "strategy", "test", "selected"}) // Errors persist until out.Error.
	for _, t := range r.tested() {
		for a, arm := range r.Arms {
			for _, order := range t.Orders[a] {
				build := t.Builds[order.Build]
				row := []string{table.AsText(t.Name), strconv.FormatInt(build.ID, 10), arm.OrdersName, "", ""}
				for i, test := range order.Tests {
					row[3], row[4] = table.AsText(build.Tests[test].Test), strconv.FormatBool(i < order.Selected)
					_ = out.Write(row)
				}
			}
		}
	}
	out.Flush()
	return out.Error()
}

// WriteTables writes the means over projects for people: of orders, of selections, and of queues.
func (m *TestMetrics) WriteTables(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "order\tAPFD\tAPFDc (95%)\tAPFDc, new failures\tfirst failure sooner than original\tthan random\tP_opt")
	for _, s := range m.Settings {
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", s.Setting, s.APFD.Value.Decimal(), s.APFDc, s.APFDcNew,
			s.SoonerThanOriginal.Percent(), s.SoonerThanRandom.Percent(), s.POpt.Decimal())
	}
	header := "\nselection\ttime saved\ttests skipped\tfailing builds caught\tin the worst project\twith a new failure\ttest recall\tslip-throughs\tcost reduction\n"
	for _, s := range m.Settings {
		if s.SkippedTests > 0 {
			fmt.Fprintf(out, "%s%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", header, s.Setting, s.SavedTime.Percent(), s.SkippedTests.Percent(), s.Caught.Value.Percent(),
				s.LowestCaught.Percent(), s.CaughtNew.Value.Percent(), s.TestRecall.Percent(), s.SlipThroughs.Percent(), s.CostReduction.Percent())
			header = ""
		}
	}
	if header != "" {
		fmt.Fprintln(out, "\nno test was left out")
	}
	if len(m.Queues) > 0 {
		fmt.Fprintln(out, "\nqueue (all failures)\tbatch\tgained run order\tagainst googletcp")
	}
	for _, q := range m.Queues {
		gained := "-"
		if !math.IsNaN(float64(q.GainedRunOrder)) {
			gained = fmt.Sprint(q.GainedRunOrder)
		}
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", q.Technique, q.Batch, gained, q.PercentageGain.Percent())
	}
	return out.Flush()
}
