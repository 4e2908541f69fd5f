// Package changes imports tables of the paths that each commit changed, for
// projects whose repository is not at hand.
package changes

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/table"
)

// Read returns the commits in a folder's table "changes" and, if it has one, "commits".
// They are marked incomplete, since paths say too little to skip a whole build.
func Read(folder string, dateOrder table.DateOrder) (map[string]*datasets.Commit, error) {
	changesPath := findTable(folder, "changes")
	if changesPath == "" {
		return nil, fmt.Errorf("%s has no changes.parquet or changes.csv; name the folder that holds it", folder)
	}
	commits := commitSet{}
	err := commits.readChanges(changesPath)
	if path := findTable(folder, "commits"); path != "" && err == nil {
		err = commits.readCommits(path, dateOrder)
	}
	for _, commit := range commits {
		slices.SortStableFunc(commit.Files, datasets.CompareFiles)
		commit.Files = slices.CompactFunc(commit.Files, func(a, b *datasets.FileChange) bool { return a.Path == b.Path })
	}
	return commits, err
}

func findTable(folder, name string) string {
	for _, extension := range []string{".parquet", ".csv", ".csv.gz", ".tsv"} {
		path := filepath.Join(folder, name+extension)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

type commitSet map[string]*datasets.Commit

func (s commitSet) inRow(rows *table.Reader, column int) *datasets.Commit {
	id := rows.Text(column)
	if id == "" {
		rows.Reject(column, "is empty; every row needs a commit")
	}
	if s[id] == nil {
		s[id] = &datasets.Commit{ID: id, Commits: 1, Incomplete: true}
	}
	return s[id]
}

func (s commitSet) readChanges(path string) error {
	rows, err := parquetfile.OpenTable(path, "commit", "path")
	if err != nil {
		return err
	}
	defer rows.Close()
	commitColumn := rows.Require("commit")
	pathColumn := rows.Require("path")
	statusColumn := rows.Column("status")
	for rows.Scan() {
		commit := s.inRow(rows, commitColumn)
		name := rows.Text(pathColumn)
		if name == "" {
			rows.Reject(pathColumn, "is empty; every row needs a path")
		}
		// The contents are unknown, so no two versions may look alike to a fold.
		const regularFile = 0o100644
		file := &datasets.FileChange{
			Path: name, Kind: source.KindOf(name, nil), Edit: datasets.Content,
			Old: datasets.Entry{Mode: regularFile}, New: datasets.Entry{Mode: regularFile, Blob: commit.ID},
		}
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

func (s commitSet) readCommits(path string, dateOrder table.DateOrder) error {
	rows, err := parquetfile.OpenTable(path, "commit", "parents")
	if err != nil {
		return err
	}
	defer rows.Close()
	commitColumn := rows.Require("commit")
	parentsColumn := rows.Require("parents")
	dates := rows.Dates(rows.Column("committed_at"), dateOrder)
	dateOf := map[*datasets.Commit]table.Date{}
	for rows.Scan() {
		commit := s.inRow(rows, commitColumn)
		commit.Parents = strings.Fields(strings.ReplaceAll(rows.Text(parentsColumn), parquetfile.ListSeparator, " "))
		dateOf[commit] = dates.Read()
	}
	order, err := dates.Order()
	for commit, date := range dateOf {
		commit.Time = date.In(order)
	}
	return cmp.Or(rows.Err(), err)
}
