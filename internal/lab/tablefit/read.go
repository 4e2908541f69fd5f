package tablefit

import (
	"math"
	"slices"
	"strings"
	"unique"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// maxWeight keeps the sums of weights, and their squares, finite.
const maxWeight = 1e100

// pandasIndexNames are the names that pandas gives its index in a file. Such a column is never a feature.
var pandasIndexNames = []string{"", "Unnamed: 0", "__index_level_0__"}

// Columns names the columns of a table that are not features. Every other numeric column is one.
type Columns struct {
	// Label is the column to predict. It holds 1 or 0, true or false, or failed or passed.
	Label string
	// Weight is a column of row weights. If it is empty, each row weighs 1.
	Weight  string
	Dropped []string
}

// labelledRows is a training table, by column.
type labelledRows struct {
	features []string
	columns  [][]float64
	labels   []bool
	weights  []float64
	// projects is nil unless the table has such a column.
	projects []string
}

// readTable reads a training table. A column in which most cells that are not empty hold text is left out, and
// reported to onTextColumn. In any other column, text is an error.
func readTable(path string, columns Columns, onTextColumn func(name string)) (*labelledRows, error) {
	reader, err := parquetfile.OpenTable(path, columns.Label)
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	labelColumn := reader.Require(columns.Label)
	projectColumn := reader.Column("project")
	isFeatureTable := projectColumn != table.Absent && reader.Column("build") != table.Absent
	weightColumn := table.Absent
	switch {
	case columns.Weight != "":
		weightColumn = reader.Require(columns.Weight)
	case isFeatureTable && !slices.Contains(columns.Dropped, "weight"):
		weightColumn = reader.Column("weight")
	}
	excluded := append(ignoredColumns(reader, columns.Dropped, isFeatureTable), labelColumn, weightColumn)
	candidates := newCandidates(reader, excluded)

	labels := make([]bool, 0, reader.ExpectedRows())
	weights := make([]float64, 0, reader.ExpectedRows())
	var projects []string
	for reader.Scan() {
		if projectColumn != table.Absent {
			projects = append(projects, unique.Make(reader.Text(projectColumn)).Value())
		}
		labels = append(labels, readLabel(reader, labelColumn))
		weights = append(weights, readWeight(reader, weightColumn))
		for _, candidate := range candidates {
			candidate.readCell(reader)
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}

	names, values, err := numericColumns(candidates, onTextColumn)
	if err != nil {
		return nil, err
	}
	return &labelledRows{features: names, columns: values, labels: labels, weights: weights, projects: projects}, nil
}

// ignoredColumns returns the indices of the dropped columns, and of those that only describe a row in the tables that
// `cisave-lab features` writes. Some of those are known only once a build has run.
func ignoredColumns(reader *table.Reader, dropped []string, isFeatureTable bool) []int {
	var ignored []int
	for _, name := range dropped {
		ignored = append(ignored, reader.Require(name))
	}
	if !isFeatureTable {
		return ignored
	}
	describing := []string{"project", "build"}
	if reader.Column("fold") != table.Absent {
		describing = store.NotFeatures
	}
	for _, name := range describing {
		ignored = append(ignored, reader.Column(name))
	}
	return ignored
}

// candidate is a column that will be a feature, unless it turns out to hold text.
type candidate struct {
	name   string
	index  int
	values []float64
	// numberCells and textCells count the cells so far. An empty cell is neither.
	numberCells, textCells int
	// firstTextErr names the place of the first text.
	firstTextErr error
}

func newCandidates(reader *table.Reader, excluded []int) []*candidate {
	var candidates []*candidate
	for index, name := range reader.Header() {
		if slices.Contains(pandasIndexNames, name) || slices.Contains(excluded, index) {
			continue
		}
		candidates = append(candidates, &candidate{
			name:   name,
			index:  reader.Column(name), // Looking the name up makes the reader refuse two columns of that name.
			values: make([]float64, 0, reader.ExpectedRows()),
		})
	}
	return candidates
}

// readCell appends the column's value in the present row. It leaves any error with the reader.
func (c *candidate) readCell(reader *table.Reader) {
	value, err := reader.TryNumber(c.index)
	c.values = append(c.values, value)
	switch {
	case math.IsInf(value, 0):
		reader.Reject(c.index, "is infinite; use a finite number, or leave the cell empty")
	case err != nil && table.IsNumber(reader.Text(c.index)):
		// The cell is a number that could be read in two ways, and not text. Number records the error that says so.
		reader.Number(c.index)
	case err != nil:
		c.textCells++
		if c.firstTextErr == nil {
			c.firstTextErr = err
		}
	case !math.IsNaN(value):
		c.numberCells++
	}
}

// numericColumns returns the names and values of the candidates that are features.
func numericColumns(candidates []*candidate, onTextColumn func(name string)) ([]string, [][]float64, error) {
	var names []string
	var values [][]float64
	for _, c := range candidates {
		if c.textCells > c.numberCells {
			onTextColumn(c.name)
			continue
		}
		if c.firstTextErr != nil {
			return nil, nil, c.firstTextErr
		}
		names = append(names, c.name)
		values = append(values, c.values)
	}
	return names, values, nil
}

func readLabel(reader *table.Reader, column int) bool {
	switch strings.ToLower(reader.Text(column)) {
	case "failed":
		return true
	case "passed":
		return false
	}
	label, present := reader.Bool(column)
	if !present {
		reader.Reject(column, "is empty; every row needs a label")
	}
	return label
}

func readWeight(reader *table.Reader, column int) float64 {
	if column == table.Absent {
		return 1
	}
	weight := reader.Number(column)
	if weight < 0 || weight > maxWeight || math.IsNaN(weight) {
		reader.Reject(column, "is not a weight; it must be a finite number, zero or more")
	}
	return weight
}
