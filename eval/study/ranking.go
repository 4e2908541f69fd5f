package study

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
)

// projectColumn is something that was measured in each project.
type projectColumn struct {
	name   string
	format report.Format
	values []float64
}

// projectTable has a row for each project.
func (a *analysis) projectTable(name, caption string, columns []projectColumn) report.Table {
	table := report.Table{Name: name, Caption: caption}
	for p, project := range a.judged.Projects {
		row := []report.Cell{report.Text("Project", project.Name)}
		for _, column := range columns {
			row = append(row, report.Number(column.name, column.format, column.values[p]))
		}
		table.Rows = append(table.Rows, row)
	}
	table.Header = table.Rows[0]
	return table
}

// ranking holds columns in falling order of their medians.
type ranking []rankedColumn

type rankedColumn struct {
	projectColumn
	median eval.Estimate
	// aboveNext is the lead over the next column of the ranking.
	aboveNext difference
}

// rank takes at least one column. Columns with equal medians keep their order.
func (a *analysis) rank(columns []projectColumn) ranking {
	ranked := make(ranking, len(columns))
	for i, column := range columns {
		ranked[i] = rankedColumn{projectColumn: column, median: a.median(column.values), aboveNext: noDifference}
	}
	slices.SortStableFunc(ranked, func(x, y rankedColumn) int { return cmp.Compare(y.median.Value, x.median.Value) })

	for i := range len(ranked) - 1 {
		ranked[i].aboveNext = a.differenceOfMedians(ranked[i].values, ranked[i+1].values)
	}
	applyHolm(ranked, func(column *rankedColumn) *difference { return &column.aboveNext })
	return ranked
}

// String lists each name with its median.
func (r ranking) String() string {
	if !r[0].median.Value.Defined() {
		return "none, for lack of failures"
	}
	parts := make([]string, len(r))
	for i, column := range r {
		parts[i] = column.name + " " + report.Display(column.format, column.median.Value)
	}
	return strings.Join(parts, ", ")
}

func (r ranking) chart(name, title, axisLabel string) report.Chart {
	chart := report.Chart{
		Name:    name,
		Title:   title,
		Caption: "Thin lines are 95% intervals.",
		X:       report.Axis{Label: axisLabel, Plain: true},
	}
	for _, column := range r {
		chart.Bars = append(chart.Bars, report.Bar{Label: column.name, Estimate: column.median})
	}
	return chart
}

// table has the medians under the given heading.
func (r ranking) table(name, caption, heading string) report.Table {
	return report.NewTable(name, caption, r, func(column rankedColumn) []report.Cell { return column.cells(heading) })
}

func (c rankedColumn) cells(heading string) []report.Cell {
	cells := []report.Cell{
		report.Text("Feature", c.name),
		report.Interval(heading, c.format, c.median),
		report.Number("Mean", c.format, eval.Mean(c.values)),
	}
	return append(cells, c.aboveNext.cells("Above the next by", c.format)...)
}
