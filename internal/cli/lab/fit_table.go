package lab

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/train/trees"
)

// columnRoles names the columns of a training table that are not features.
type columnRoles struct {
	label, weight string
	dropped       []string
}

// candidateColumn may turn out to be a feature, or text.
type candidateColumn struct {
	index          int
	values         []float64
	numbers, texts int
	firstText      error
}

func readTrainingTable(env cli.Env, path string, roles columnRoles) (*trees.Data, error) {
	rows, err := parquetfile.OpenTable(path, roles.label)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	label := rows.Require(roles.label)
	weight := table.Absent
	if roles.weight != "" {
		weight = rows.Require(roles.weight)
	}
	candidates := candidateColumns(rows, []int{label, weight}, roles.dropped)

	labels := make([]bool, 0, rows.ExpectedRows())
	weights := make([]float64, 0, rows.ExpectedRows())
	for rows.Scan() {
		labels = append(labels, readLabel(rows, label))
		weights = append(weights, readWeight(rows, weight))
		for _, c := range candidates {
			c.read(rows)
		}
	}
	if rows.Err() != nil {
		return nil, rows.Err()
	}

	var names []string
	var columns [][]float64
	for _, c := range candidates {
		switch name := rows.Header()[c.index]; {
		case c.texts > c.numbers:
			env.Notef("column %q holds text, and is left out", name)
		case c.texts > 0:
			return nil, c.firstText
		default:
			names = append(names, name)
			columns = append(columns, c.values)
		}
	}
	data := trees.FromColumns(names, columns, labels, weights)
	if !data.HasBothClasses() {
		return nil, fmt.Errorf("%s: column %s must hold both classes, in rows of some weight", path, roles.label)
	}
	return data, nil
}

func candidateColumns(rows *table.Reader, taken []int, dropped []string) (candidates []*candidateColumn) {
	for _, name := range dropped {
		taken = append(taken, rows.Require(name))
	}
	// These two identify a row of our own feature tables.
	if project, build := rows.Column("project"), rows.Column("build"); project != table.Absent && build != table.Absent {
		taken = append(taken, project, build)
	}
	for index, name := range rows.Header() {
		// pandas writes its index without a name, and names it when reading it back.
		isIndex := name == "" || name == "Unnamed: 0" || name == "__index_level_0__"
		if !isIndex && !slices.Contains(taken, index) {
			candidates = append(candidates, &candidateColumn{index: rows.Column(name), values: make([]float64, 0, rows.ExpectedRows())})
		}
	}
	return candidates
}

func (c *candidateColumn) read(rows *table.Reader) {
	value, err := rows.TryNumber(c.index)
	c.values = append(c.values, value)
	switch {
	case math.IsInf(value, 0):
		rows.Reject(c.index, "is infinite; use a finite number, or leave the cell empty")
	case err != nil && table.IsNumber(rows.Text(c.index)): // It is ambiguous.
		rows.Number(c.index)
	case err != nil:
		c.texts++
		if c.texts == 1 {
			c.firstText = err
		}
	case !math.IsNaN(value):
		c.numbers++
	}
}

func readLabel(rows *table.Reader, column int) bool {
	if text := strings.ToLower(rows.Text(column)); text == "failed" || text == "passed" {
		return text == "failed"
	}
	value, present := rows.Bool(column)
	if !present {
		rows.Reject(column, "is empty; every row needs a label")
	}
	return value
}

func readWeight(rows *table.Reader, column int) float64 {
	if column == table.Absent {
		return 1
	}
	weight := rows.Number(column)
	if !(weight >= 0 && weight <= 1e100) {
		rows.Reject(column, "is not a weight; it must be a finite number, zero or more")
	}
	return weight
}
