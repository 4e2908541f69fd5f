// Package store keeps a dataset as a folder of Parquet files:
//
//	builds.parquet          one row for each build of every project
//	failed_tests.parquet    failed tests from other sources than the build table
//	commits/NAME.parquet    one row for each mined commit of a project
//	tests/NAME.parquet      one row for each result of a test in a project
//
// Each file stands on its own and is replaced atomically, so a command that
// fails or is killed leaves a whole dataset. docs/data.md lists the columns.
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

func (d Dataset) file(name string) string { return filepath.Join(string(d), name) }

func (d Dataset) projectFile(folder, project string) string {
	name := strings.ReplaceAll(url.QueryEscape(strings.ReplaceAll(project, " ", "%20")), "%2F", "+")
	// pandas passes over files whose names start with these.
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		name = fmt.Sprintf("%%%X%s", name[0], name[1:])
	}
	return d.file(filepath.Join(folder, name+".parquet"))
}

// ErrNoDataset means that no builds have been imported into a folder.
var ErrNoDataset = errors.New("is not a dataset")

// Projects reads every project's builds, but no commits or test results. Projects are sorted by name.
func (d Dataset) Projects() ([]*datasets.Project, error) {
	projects, err := d.readBuilds()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w: it has no %s; make one with `cisave-lab import`", d, ErrNoDataset, buildsFile)
	}
	if err != nil {
		return nil, err
	}
	return projects, d.joinFailedTests(projects)
}

// Load is Projects with the mined commits and the test results too.
func (d Dataset) Load() ([]*datasets.Project, error) {
	projects, err := d.Projects()
	if err != nil {
		return nil, err
	}
	return projects, parallel.Try(len(projects), func(i int) error { return d.Complete(projects[i]) })
}

// Complete adds the mined commits and the test results to one of Projects.
func (d Dataset) Complete(project *datasets.Project) error {
	return errors.Join(d.ReadCommits(project), d.joinTestResults(project))
}

// Outline is Load without the commits' files, words and tests, which take most of the memory. That is enough to sum up what others have replayed.
func (d Dataset) Outline() ([]*datasets.Project, error) {
	projects, err := d.Projects()
	if err != nil {
		return nil, err
	}
	return projects, parallel.Try(len(projects), func(i int) error {
		err := d.Complete(projects[i])
		for _, commit := range projects[i].Commits {
			commit.Files = nil
			commit.Reach = nil
			commit.Terms = nil
		}
		return err
	})
}

// Files lists those that Load reads for the projects.
func (d Dataset) Files(projects []*datasets.Project) []string {
	paths := []string{d.file(buildsFile), d.file(failedTestsFile)}
	for _, project := range projects {
		paths = append(paths, d.commitsFile(project.Name), d.projectFile("tests", project.Name))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// locked runs a read-modify-write, so that two imports cannot lose each other's rows.
func (d Dataset) locked(update func() error) error {
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return err
	}
	lock := flock.New(d.file(".lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", d, err)
	}
	return errors.Join(update(), lock.Unlock())
}
