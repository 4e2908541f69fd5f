package study

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
)

// projectColumn is a figure of each project.
type projectColumn struct {
	name   string
	format report.Format
	values []float64
}

func (e evidence) byProject(name, caption string, columns []projectColumn) report.Table {
	projects := make([]int, len(e.measured))
	for p := range projects {
		projects[p] = p
	}
	return report.NewTable(name, caption, projects, func(p int) []report.Cell {
		cells := []report.Cell{report.Text("Project", e.judged.Projects[p].Name)}
		for _, column := range columns {
			cells = append(cells, report.Number(column.name, column.format, column.values[p]))
		}
		return cells
	})
}

// untested stands where a row would be compared with itself.
var untested = difference{
	eval.Estimate{Value: eval.Undefined(), Interval: [2]eval.Figure{eval.Undefined(), eval.Undefined()}},
	&compare.Test{P: math.NaN(), Effect: math.NaN()},
}

// ranking orders figures by their medians, and sets each against the next.
type ranking []ranked

type ranked struct {
	projectColumn
	median eval.Estimate
	ahead  difference
}

func (e evidence) rank(columns []projectColumn) (r ranking) {
	for _, column := range columns {
		r = append(r, ranked{column, e.median(column.values), untested})
	}
	slices.SortStableFunc(r, func(a, b ranked) int { return cmp.Compare(b.median.Value, a.median.Value) })
	for i := range r[1:] {
		r[i].ahead = e.difference(r[i].values, r[i+1].values)
	}
	return corrected(r, func(row ranked) difference { return row.ahead })
}

func (r ranking) String() string {
	if math.IsNaN(float64(r[0].median.Value)) {
		return "none, for lack of failures"
	}
	parts := make([]string, len(r))
	for i, row := range r {
		parts[i] = row.name + " " + row.format.Of(row.median.Value)
	}
	return strings.Join(parts, ", ")
}

func (r ranking) chart(name, title, axis string) report.Chart {
	chart := report.Chart{Name: name, Title: title, X: report.Axis{Label: axis, Plain: true}, Caption: "Thin lines are 95% intervals."}
	for _, row := range r {
		chart.Bars = append(chart.Bars, report.Bar{Label: row.name, Estimate: row.median})
	}
	return chart
}

func (r ranking) table(name, caption, heading string) report.Table {
	return report.NewTable(name, caption, r, func(row ranked) []report.Cell {
		return append([]report.Cell{report.Text("Feature", row.name), report.Interval(heading, row.format, row.median), report.Number("Mean", row.format, eval.Mean(row.values))}, row.ahead.cells("Above the next by", row.format)...)
	})
}
