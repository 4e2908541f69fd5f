// Package changes imports tables of the paths that each commit changed, for projects whose repository is not at hand.
// Start with [Read].
package changes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// Classifier returns the kind of a file, judging by its path alone.
type Classifier func(path string) datasets.FileKind

// Read returns the commits that a folder describes, by ID. The folder holds a table "changes" with the columns commit,
// path and optionally status. It may also hold a table "commits" with commit, parents and optionally committed_at.
//
// Every commit is marked incomplete, since paths say too little to skip a whole build.
func Read(folder string, classify Classifier, dateOrder datasets.DateOrder) (map[string]*datasets.Commit, error) {
	changesPath, found := findTable(folder, "changes")
	if !found {
		return nil, fmt.Errorf("%s has no changes.parquet or changes.csv; name the folder that holds it", folder)
	}
	commits := commitSet{}
	if err := commits.readChanges(changesPath, classify); err != nil {
		return nil, err
	}
	if commitsPath, found := findTable(folder, "commits"); found {
		if err := commits.readCommits(commitsPath, dateOrder); err != nil {
			return nil, err
		}
	}

	// Of the rows that repeat a path in a commit, the first one counts.
	samePath := func(a, b *datasets.FileChange) bool { return a.Path == b.Path }
	for _, commit := range commits {
		slices.SortStableFunc(commit.Files, datasets.CompareFiles)
		commit.Files = slices.CompactFunc(commit.Files, samePath)
	}
	return commits, nil
}

// findTable looks for the named table in each format that it may have.
func findTable(folder, name string) (path string, found bool) {
	for _, extension := range []string{".parquet", ".csv", ".csv.gz", ".tsv"} {
		path := filepath.Join(folder, name+extension)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

// commitSet holds commits by ID.
type commitSet map[string]*datasets.Commit

// commitOfRow returns the commit that the current row names, and adds it to the set if it is new.
func (s commitSet) commitOfRow(rows *table.Reader, column int) *datasets.Commit {
	id := rows.Text(column)
	if id == "" {
		rows.Reject(column, "is empty; every row needs a commit")
	}
	if s[id] == nil {
		s[id] = &datasets.Commit{ID: id, Commits: 1, Incomplete: true}
	}
	return s[id]
}

// readChanges adds a changed file for each row of the table "changes".
func (s commitSet) readChanges(tablePath string, classify Classifier) error {
	rows, err := parquetfile.OpenTable(tablePath, "commit", "path")
	if err != nil {
		return err
	}
	defer rows.Close()

	commitColumn := rows.Require("commit")
	pathColumn := rows.Require("path")
	statusColumn := rows.Column("status")
	for rows.Scan() {
		commit := s.commitOfRow(rows, commitColumn)
		path := rows.Text(pathColumn)
		if path == "" {
			rows.Reject(pathColumn, "is empty; every row needs a path")
		}

		file := modifiedFile(path, classify(path), commit.ID)
		switch strings.ToUpper(rows.Text(statusColumn)) {
		case "A":
			file.Old = datasets.Entry{}
		case "D":
			file.New = datasets.Entry{}
		case "M", "T", "":
		default:
			rows.Reject(statusColumn, "is not A, D, M or T; write a rename as D and A, as git's --no-renames does")
		}
		commit.Files = append(commit.Files, file)
	}
	return rows.Err()
}

// modifiedFile describes a file that exists both before and after a commit. Its contents are unknown, so the commit's
// ID stands in for the new blob's. Then no two versions look alike, and no later change is taken for a revert.
func modifiedFile(path string, kind datasets.FileKind, commitID string) *datasets.FileChange {
	const regularFile = 0o100644
	return &datasets.FileChange{
		Path: path,
		Kind: kind,
		Edit: datasets.Content,
		Old:  datasets.Entry{Mode: regularFile},
		New:  datasets.Entry{Mode: regularFile, Blob: commitID},
	}
}

// readCommits adds the parents and the times from the table "commits".
func (s commitSet) readCommits(tablePath string, dateOrder datasets.DateOrder) error {
	rows, err := parquetfile.OpenTable(tablePath, "commit", "parents")
	if err != nil {
		return err
	}
	defer rows.Close()

	commitColumn := rows.Require("commit")
	parentsColumn := rows.Require("parents")
	dates := rows.Dates(rows.Column("committed_at"), dateOrder)
	dateOf := map[*datasets.Commit]table.Date{}
	for rows.Scan() {
		commit := s.commitOfRow(rows, commitColumn)
		// The parents are a Parquet list, or are parted by spaces.
		parents := strings.ReplaceAll(rows.Text(parentsColumn), parquetfile.ListSeparator, " ")
		commit.Parents = strings.Fields(parents)
		dateOf[commit] = dates.Read()
	}
	if err := rows.Err(); err != nil {
		return err
	}

	order, err := dates.Order()
	if err != nil {
		return err
	}
	for commit, date := range dateOf {
		commit.Time = date.In(order)
	}
	return nil
}
