package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

const ownFeaturesFile = "own_features.parquet"

// OwnFeature is the value of one of a team's own columns for one build.
type OwnFeature struct {
	Project string  `parquet:"project,dict"`
	Build   int64   `parquet:"build"`
	Name    string  `parquet:"name,dict"`
	Value   float64 `parquet:"value"`
}

// compareOwnFeatures does not look at the values.
func compareOwnFeatures(a, b OwnFeature) int {
	return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Build, b.Build), cmp.Compare(a.Name, b.Name))
}

// AddOwnFeatures replaces the values that the dataset has for the same builds and names. NaN removes a value.
// They have a file of their own, so that importing the builds again does not lose them.
func (d Dataset) AddOwnFeatures(added []OwnFeature) error {
	return d.withLock(func() error {
		all := slices.Clone(added)
		keep := func(row OwnFeature) { all = append(all, row) }
		if err := readOptionalRows(d.file(ownFeaturesFile), keep); err != nil {
			return err
		}
		slices.SortStableFunc(all, compareOwnFeatures)
		all = slices.CompactFunc(all, func(a, b OwnFeature) bool { return compareOwnFeatures(a, b) == 0 })
		all = slices.DeleteFunc(all, func(row OwnFeature) bool { return math.IsNaN(row.Value) })
		return writeRows(d.file(ownFeaturesFile), slices.Values(all))
	})
}

func (d Dataset) joinOwnFeatures(projects []*datasets.Project) error {
	byName := projectsByName(projects)
	return readOptionalRows(d.file(ownFeaturesFile), func(row OwnFeature) {
		build := byName[row.Project].Build(row.Build)
		if build == nil {
			return
		}
		if build.Own == nil {
			build.Own = datasets.OwnFeatures{}
		}
		build.Own[row.Name] = row.Value
	})
}

func projectsByName(projects []*datasets.Project) map[string]*datasets.Project {
	byName := map[string]*datasets.Project{}
	for _, project := range projects {
		byName[project.Name] = project
	}
	return byName
}
