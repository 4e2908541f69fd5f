// Package store keeps a dataset as a folder of Parquet files:
//
//	builds.parquet          one row for each build of every project
//	failed_tests.parquet    failed tests from other sources than the build table
//	own_features.parquet    the values of a team's own columns
//	commits/NAME.parquet    one row for each mined commit of a project
//	tests/NAME.parquet      one row for each result of a test in a project
//	faults/NAME/            a file for each commit in which faults were tried, which is no Parquet
//
// Start with [Dataset.AddBuilds] and [Dataset.Load]. Each file stands on its own and is replaced atomically, so a
// command that fails or is killed leaves a whole dataset. docs/data.md lists the columns.
//
// The names of the row types become the names of the files' schemas, so renaming one changes the bytes of a dataset.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
)

// Dataset is the path of a dataset's folder.
type Dataset string

// ErrNoDataset means that no builds have been imported into a folder.
var ErrNoDataset = errors.New("is not a dataset")

// Projects reads every project's builds, but no commits or test results. The projects are sorted by name.
func (d Dataset) Projects() ([]*datasets.Project, error) {
	projects, err := d.readBuilds()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w: it has no %s; make one with `cisave-lab import`", d, ErrNoDataset, buildsFile)
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(d.joinFailedTests(projects), d.joinOwnFeatures(projects)); err != nil {
		return nil, err
	}
	return projects, nil
}

// Load reads every project with its builds, its mined commits and its test results.
func (d Dataset) Load() ([]*datasets.Project, error) {
	return d.LoadSome(datasets.Filter{})
}

// LoadSome is like Load, but reads only what a filter keeps.
func (d Dataset) LoadSome(filter datasets.Filter) ([]*datasets.Project, error) {
	return d.loadEach(filter, d.LoadDetails)
}

// SomeProjects is like Projects, but returns only what a filter keeps.
func (d Dataset) SomeProjects(filter datasets.Filter) ([]*datasets.Project, error) {
	projects, err := d.Projects()
	if err != nil {
		return nil, err
	}
	return filter.Apply(projects)
}

// LoadDetails adds the mined commits and the test results to a project that Projects returned.
func (d Dataset) LoadDetails(project *datasets.Project) error {
	return errors.Join(d.ReadCommits(project), d.joinTestResults(project))
}

// LoadPacked is like LoadSome, but packs the projects, as [datasets.Project.Unpack] describes. That saves most of the
// memory, and costs time whenever a project is replayed.
func (d Dataset) LoadPacked(filter datasets.Filter) ([]*datasets.Project, error) {
	return d.loadEach(filter, func(project *datasets.Project) error {
		return errors.Join(d.readPackedCommits(project), d.joinTestResults(project))
	})
}

// loadEach reads the projects, and completes them in parallel. If several fail it returns the error of the first by
// name, so that the message does not depend on the number of threads.
func (d Dataset) loadEach(filter datasets.Filter, complete func(*datasets.Project) error) ([]*datasets.Project, error) {
	projects, err := d.SomeProjects(filter)
	if err != nil {
		return nil, err
	}

	errs := make([]error, len(projects))
	parallel.Each(len(projects), func(i int) { errs[i] = complete(projects[i]) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return projects, nil
}

// Files returns the paths of the existing files that Load reads for these projects.
func (d Dataset) Files(projects []*datasets.Project) []string {
	paths := []string{d.file(buildsFile), d.file(failedTestsFile), d.file(ownFeaturesFile)}
	for _, project := range projects {
		paths = append(paths, d.commitsFile(project.Name), d.testResultsFile(project.Name))
	}
	return slices.DeleteFunc(paths, isAbsent)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// file returns the path of a file of the dataset.
func (d Dataset) file(name string) string {
	return filepath.Join(string(d), name)
}

// projectFile returns the path of a project's own file in one of the dataset's folders.
func (d Dataset) projectFile(folder, project string) string {
	return d.file(filepath.Join(folder, escapeProject(project)+".parquet"))
}

// escapeProject turns any project's name into a distinct, safe file name: owner/name becomes owner+name.
func escapeProject(project string) string {
	// QueryEscape would turn a space into the + that is to stand for a slash.
	name := strings.ReplaceAll(project, " ", "%20")
	name = url.QueryEscape(name)
	name = strings.ReplaceAll(name, "%2F", "+")

	// pandas passes over files whose names start with these.
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		name = fmt.Sprintf("%%%X%s", name[0], name[1:])
	}
	return name
}

// withLock runs an update that reads files and writes them again, so that two imports cannot lose each other's rows.
// It creates the dataset's folder if need be.
func (d Dataset) withLock(update func() error) error {
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return err
	}
	lock := flock.New(d.file(".lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", d, err)
	}
	err := update()
	return errors.Join(err, lock.Unlock())
}
