// Package store keeps a dataset as a folder of Parquet files:
//
//	builds.parquet          one row for each build of every project
//	failed_tests.parquet    failed tests from other sources than the build table
//	commits/NAME.parquet    one row for each mined commit of a project
//
// Each file stands on its own and is replaced atomically, so a command that
// fails or is killed leaves a whole dataset. docs/data.md lists the columns.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
)

// Dataset is the path of a dataset's folder.
type Dataset string

func (d Dataset) file(name string) string { return filepath.Join(string(d), name) }

// Projects reads every project's builds, but no commits. Projects are sorted by name.
func (d Dataset) Projects() ([]*datasets.Project, error) {
	projects, err := d.readBuilds()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a dataset: it has no %s; make one with `cisave-lab import`", d, buildsFile)
	}
	if err != nil {
		return nil, err
	}
	return projects, d.joinFailedTests(projects)
}

// Load is Projects with the mined commits too.
func (d Dataset) Load() ([]*datasets.Project, error) {
	projects, err := d.Projects()
	if err != nil {
		return nil, err
	}
	return projects, parallel.Try(len(projects), func(i int) error { return d.ReadCommits(projects[i]) })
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
