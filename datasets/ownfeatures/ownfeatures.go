// Package ownfeatures imports a team's own columns, as further features of builds that a dataset has. Start at [Read].
package ownfeatures

import (
	"cmp"
	"fmt"
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/internal/buildrows"
	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/datasets/store"
)

// Fields lists the columns that say which build a row is about.
var Fields = []layout.Field{layout.Build, layout.Commit, layout.Project}

// Options says how to read a table.
type Options struct {
	Layout layout.Layout
	// Project names the project of every row. If it is empty, a column does, or else the dataset has only one.
	Project string
	// Columns names the columns that hold features.
	Columns []string
}

// Summary counts rows. Those that are not matched name no build of the dataset.
type Summary struct {
	Rows    int `json:"rows"`
	Matched int `json:"matched_rows"`
}

// Read returns a value for each column of each build that a table names, by its number or by its commit.
// An empty cell gives NaN.
func Read(path string, options Options, projects []*datasets.Project, summary *Summary) ([]store.OwnFeature, error) {
	rows, err := buildrows.Open(path, options.Layout, Fields, layout.Build)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	r := reader{rows: rows, seen: map[store.OwnFeature]float64{}}
	for _, column := range options.Columns {
		name, err := datasets.OwnFeatureName(column)
		if err != nil {
			return nil, err
		}
		r.columns = append(r.columns, featureColumn{name: name, index: rows.Require(column)})
	}

	defaultProject := datasets.ProjectOf(path)
	if len(projects) == 1 {
		defaultProject = projects[0].Name
	}
	index := newBuildIndex(projects)
	for rows.Scan() {
		summary.Rows++
		project := datasets.FindProject(projects, cmp.Or(options.Project, rows.TextOf(layout.Project), defaultProject))
		builds := index.find(project, rows)
		if len(builds) > 0 {
			summary.Matched++
		}
		for _, build := range builds {
			r.addRow(project.Name, build)
		}
	}
	return r.values, rows.Err()
}

type featureColumn struct {
	name  string
	index int
}

type reader struct {
	rows    *buildrows.Table
	columns []featureColumn
	values  []store.OwnFeature
	// seen holds the values so far, by keys that lack them.
	seen map[store.OwnFeature]float64
}

func (r *reader) addRow(project string, build int64) {
	for _, column := range r.columns {
		feature := store.OwnFeature{Project: project, Build: build, Name: column.name}
		value := r.rows.Number(column.index)
		earlier, isRepeated := r.seen[feature]
		switch {
		case math.IsInf(value, 0):
			r.rows.Reject(column.index, "is infinite; use a finite number, or leave the cell empty")
		case isRepeated && cmp.Compare(earlier, value) != 0:
			r.rows.Reject(column.index, fmt.Sprintf("differs from an earlier row of build %d", build))
		case !isRepeated:
			r.seen[feature] = value
			feature.Value = value
			r.values = append(r.values, feature)
		}
	}
}

// buildIndex holds the IDs of the builds of each commit.
type buildIndex map[*datasets.Project]map[string][]int64

func newBuildIndex(projects []*datasets.Project) buildIndex {
	index := buildIndex{}
	for _, project := range projects {
		index[project] = map[string][]int64{}
		for _, build := range project.Builds {
			index[project][build.Commit] = append(index[project][build.Commit], build.ID)
		}
	}
	return index
}

// find returns the builds that the current row names. The project may be nil.
// A table's numbers are not the dataset's if builds were numbered by their starts, and then the commit tells.
func (index buildIndex) find(project *datasets.Project, rows *buildrows.Table) []int64 {
	name := rows.BuildName()
	commit := cmp.Or(rows.TextOf(layout.Commit), name.Text)
	build := project.Build(name.Number)
	switch {
	case name.Text == "" && build != nil && (commit == "" || commit == build.Commit):
		return []int64{build.ID}
	case commit == "":
		return nil
	default:
		return index[project][commit]
	}
}
