package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
)

// minerVersionKey is the key of the miner's version in the metadata of a file of commits.
const minerVersionKey = "cisave.miner_version"

func (d Dataset) commitsFile(project string) string {
	return d.projectFile("commits", project)
}

// MinerVersion returns the version that was given to WriteCommits, or zero if the project was never mined.
func (d Dataset) MinerVersion(project string) (int, error) {
	file, err := openFile(d.commitsFile(project))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	version := metadataNumber(file.File, minerVersionKey)
	return version, file.Close()
}

// WriteCommits replaces a project's mined commits, and records the version of the miner that made them.
func (d Dataset) WriteCommits(project *datasets.Project, minerVersion int) error {
	// Commits that are close in time reach much the same tests, so this order compresses well.
	commits := slices.SortedFunc(maps.Values(project.Commits), compareByTime)
	rows := func(yield func(commitRow) bool) {
		for _, commit := range commits {
			if !yield(newCommitRow(project.Name, commit)) {
				return
			}
		}
	}
	version := parquet.KeyValueMetadata(minerVersionKey, strconv.Itoa(minerVersion))
	return writeRows(d.commitsFile(project.Name), rows, version)
}

func compareByTime(a, b *datasets.Commit) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
}

// ReadCommits sets project.Commits, to an empty map if the project was never mined.
// The commits share their equal file changes, Reach slices and test files, so the caller must not change those.
func (d Dataset) ReadCommits(project *datasets.Project) error {
	_, err := d.readCommits(project)
	return err
}

// readCommits also returns the file's content, which is nil if there is no file.
func (d Dataset) readCommits(project *datasets.Project) ([]byte, error) {
	path := d.commitsFile(project.Name)
	project.Commits = map[string]*datasets.Commit{}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return content, decodeCommits(path, content, project.Commits)
}

func decodeCommits(path string, content []byte, into map[string]*datasets.Commit) error {
	file, err := parquetfile.Parse(path, content)
	if err != nil {
		return err
	}
	shared := newInterner()
	return visitRows(path, file, func(row commitRow) { into[row.Commit] = row.toCommit(shared) })
}

// readPackedCommits keeps the file's bytes, so that unpacking reads the same commits even if the file is replaced.
func (d Dataset) readPackedCommits(project *datasets.Project) error {
	content, err := d.readCommits(project)
	if err != nil || content == nil {
		return err
	}
	for _, commit := range project.Commits {
		commit.Files = nil
		commit.Reach = nil
		commit.Terms = nil
	}
	project.Unpack = func() map[string]*datasets.Commit {
		commits := make(map[string]*datasets.Commit, len(project.Commits))
		_ = decodeCommits(project.Name, content, commits) // These bytes have been decoded before.
		return commits
	}
	return nil
}
