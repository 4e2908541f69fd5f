package store

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

const buildsFile = "builds.parquet"

// buildRow is a datasets.Build without its Tests. The rows are sorted by project, and then by build.
// An optional field that is zero is stored as null.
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

func newBuildRow(project string, build datasets.Build) buildRow {
	return buildRow{
		Project:         project,
		Build:           build.ID,
		Commit:          build.Commit,
		Branch:          build.Branch,
		PullRequest:     build.PullRequest,
		StartedAt:       build.StartedAt,
		Failed:          build.Failed,
		Seconds:         nullIfNaN(build.Seconds),
		FailedTestCount: int64(build.FailedTestCount),
		FailedTests:     build.FailedTests,
		FromTests:       build.FromTests,
	}
}

func (row buildRow) toBuild() datasets.Build {
	return datasets.Build{
		ID:              row.Build,
		Commit:          row.Commit,
		Branch:          row.Branch,
		PullRequest:     row.PullRequest,
		StartedAt:       row.StartedAt.UTC(),
		Failed:          row.Failed,
		Seconds:         nanIfNull(row.Seconds),
		FailedTestCount: int(row.FailedTestCount),
		FailedTests:     row.FailedTests,
		FromTests:       row.FromTests,
	}
}

func buildRows(projects []*datasets.Project) iter.Seq[buildRow] {
	return func(yield func(buildRow) bool) {
		for _, project := range projects {
			for _, build := range project.Builds {
				if !yield(newBuildRow(project.Name, build)) {
					return
				}
			}
		}
	}
}

func (d Dataset) readBuilds() ([]*datasets.Project, error) {
	var projects []*datasets.Project
	var current *datasets.Project
	err := readRows(d.file(buildsFile), func(row buildRow) {
		if current == nil || current.Name != row.Project {
			current = &datasets.Project{Name: row.Project}
			projects = append(projects, current)
		}
		current.Builds = append(current.Builds, row.toBuild())
	})
	return projects, err
}

// AddBuilds merges the builds and test results of projects into the dataset, which it creates if need be. It returns
// all the projects that the dataset then holds.
//
// A build replaces an earlier one with the same project and ID. But if it is known only from its tests, and the earlier
// one is not, then it adds only its test results.
func (d Dataset) AddBuilds(added []*datasets.Project) ([]*datasets.Project, error) {
	var all []*datasets.Project
	err := d.withLock(func() (err error) {
		all, err = d.addBuildsLocked(added)
		return err
	})
	return all, err
}

func (d Dataset) addBuildsLocked(added []*datasets.Project) ([]*datasets.Project, error) {
	earlier, err := d.readBuilds()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	// The results go first, so that an interruption cannot leave a build without them.
	for _, project := range datasets.WithTestResults(added) {
		if err := d.addTestResults(project); err != nil {
			return nil, err
		}
	}

	all := mergeProjects(slices.Concat(added, earlier))
	if err := writeRows(d.file(buildsFile), buildRows(all)); err != nil {
		return nil, err
	}
	return all, nil
}

// mergeProjects joins the projects that share a name, and sorts them by it. Of the builds that share an ID it keeps
// the first in the order of compareBuilds and, among equals, the first that it was given.
func mergeProjects(parts []*datasets.Project) []*datasets.Project {
	buildsOf := map[string][]datasets.Build{}
	for _, part := range parts {
		buildsOf[part.Name] = append(buildsOf[part.Name], part.Builds...)
	}

	var projects []*datasets.Project
	for _, name := range slices.Sorted(maps.Keys(buildsOf)) {
		builds := buildsOf[name]
		slices.SortStableFunc(builds, compareBuilds)
		builds = slices.CompactFunc(builds, func(a, b datasets.Build) bool { return a.ID == b.ID })
		projects = append(projects, &datasets.Project{Name: name, Builds: builds})
	}
	return projects
}

// compareBuilds orders builds by ID. Within an ID, it puts last those that are known only from their tests.
func compareBuilds(a, b datasets.Build) int {
	switch {
	case a.ID != b.ID:
		return cmp.Compare(a.ID, b.ID)
	case a.FromTests == b.FromTests:
		return 0
	case a.FromTests:
		return 1
	default:
		return -1
	}
}
