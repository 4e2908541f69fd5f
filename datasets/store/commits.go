package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
)

const minerKey = "cisave.miner_version"

func (d Dataset) commitsFile(project string) string { return d.projectFile("commits", project) }

// MinerVersion returns the version given to WriteCommits, or zero if the project was never mined.
func (d Dataset) MinerVersion(project string) (int, error) {
	file, err := openChecked(d.commitsFile(project))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	stamp, _ := file.Lookup(minerKey)
	version, _ := strconv.Atoi(stamp)
	return version, file.Close()
}

// WriteCommits replaces a project's mined commits.
func (d Dataset) WriteCommits(project *datasets.Project, minerVersion int) error {
	// Neighbours in time reach much the same tests, which compresses well.
	commits := slices.SortedFunc(maps.Values(project.Commits), func(a, b *datasets.Commit) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
	})
	return writeRows(d.commitsFile(project.Name), func(yield func(commitRow) bool) {
		for _, commit := range commits {
			if !yield(newCommitRow(project.Name, commit)) {
				return
			}
		}
	}, parquet.KeyValueMetadata(minerKey, strconv.Itoa(minerVersion)))
}

// ReadCommits sets project.Commits, to an empty map if the project was never mined.
func (d Dataset) ReadCommits(project *datasets.Project) error {
	project.Commits = map[string]*datasets.Commit{}
	seen := newRepeats()
	err := readRows(d.commitsFile(project.Name), func(row commitRow) { project.Commits[row.Commit] = row.commit(seen) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
