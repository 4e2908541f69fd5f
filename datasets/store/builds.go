package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

const buildsFile = "builds.parquet"

// In these rows an optional field that is zero is stored as null.
type buildRow struct {
	Project         string    `parquet:"project,dict"`
	Build           int64     `parquet:"build"`
	Commit          string    `parquet:"commit,optional"`
	Branch          string    `parquet:"branch,optional,dict"`
	PullRequest     int64     `parquet:"pull_request,optional"`
	StartedAt       time.Time `parquet:"started_at,optional,timestamp(millisecond)"`
	Failed          bool      `parquet:"failed"`
	Seconds         *float64  `parquet:"seconds,optional"`
	FailedTestCount int64     `parquet:"failed_test_count,optional"`
	FailedTests     []string  `parquet:"failed_tests,list"`
	FromTests       bool      `parquet:"from_tests"`
}

func nullable(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

func (d Dataset) readBuilds() ([]*datasets.Project, error) {
	var projects []*datasets.Project
	err := readRows(d.file(buildsFile), func(row buildRow) {
		if len(projects) == 0 || projects[len(projects)-1].Name != row.Project {
			projects = append(projects, &datasets.Project{Name: row.Project})
		}
		project := projects[len(projects)-1]
		project.Builds = append(project.Builds, datasets.Build{
			ID: row.Build, Commit: row.Commit, Branch: row.Branch, PullRequest: row.PullRequest, StartedAt: row.StartedAt.UTC(),
			Failed: row.Failed, Seconds: orNaN(row.Seconds), FailedTestCount: int(row.FailedTestCount), FailedTests: row.FailedTests, FromTests: row.FromTests,
		})
	})
	return projects, err
}

// AddBuilds merges builds into the dataset, which it creates if need be. A
// build replaces an earlier one with the same project and ID, except that one
// known only from its tests just adds those. It returns all the projects that
// the dataset then holds.
func (d Dataset) AddBuilds(added []*datasets.Project) (projects []*datasets.Project, err error) {
	err = d.locked(func() error {
		earlier, err := d.readBuilds()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, project := range datasets.WithTestResults(added) {
			if err := d.addTestResults(project); err != nil {
				return err
			}
		}
		projects = mergeProjects(slices.Concat(added, earlier))
		return writeRows(d.file(buildsFile), func(yield func(buildRow) bool) {
			for _, project := range projects {
				for _, b := range project.Builds {
					if !yield(buildRow{
						Project: project.Name, Build: b.ID, Commit: b.Commit, Branch: b.Branch, PullRequest: b.PullRequest, StartedAt: b.StartedAt,
						Failed: b.Failed, Seconds: nullable(b.Seconds), FailedTestCount: int64(b.FailedTestCount), FailedTests: b.FailedTests, FromTests: b.FromTests,
					}) {
						return
					}
				}
			}
		})
	})
	return projects, err
}

// mergeProjects keeps the first of any builds that share a project and an ID, preferring one that is more than its tests.
func mergeProjects(parts []*datasets.Project) []*datasets.Project {
	builds := map[string][]datasets.Build{}
	for _, part := range parts {
		builds[part.Name] = append(builds[part.Name], part.Builds...)
	}
	var projects []*datasets.Project
	for _, name := range slices.Sorted(maps.Keys(builds)) {
		slices.SortStableFunc(builds[name], func(a, b datasets.Build) int {
			switch {
			case a.ID != b.ID || a.FromTests == b.FromTests:
				return cmp.Compare(a.ID, b.ID)
			case a.FromTests:
				return 1
			}
			return -1
		})
		distinct := slices.CompactFunc(builds[name], func(a, b datasets.Build) bool { return a.ID == b.ID })
		projects = append(projects, &datasets.Project{Name: name, Builds: distinct})
	}
	return projects
}
