package store

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cisave/cisave/datasets"
)

type commitRow struct {
	Project     string        `parquet:"project,dict"`
	Commit      string        `parquet:"commit"`
	Tree        string        `parquet:"tree,optional"`
	Parents     []string      `parquet:"parents,list"`
	CommittedAt time.Time     `parquet:"committed_at,timestamp(millisecond)"`
	Author      int64         `parquet:"author"`
	Commits     int32         `parquet:"commits"`
	Terms       []string      `parquet:"terms,list"`
	MarkedSkip  bool          `parquet:"marked_skip"`
	MarkedFull  bool          `parquet:"marked_full"`
	Incomplete  bool          `parquet:"incomplete"`
	SourceLines int64         `parquet:"source_lines"`
	TestLines   int64         `parquet:"test_lines"`
	TestFiles   int32         `parquet:"test_files"`
	TestCases   int32         `parquet:"test_cases"`
	History     *historyRow   `parquet:"history,optional"`
	Files       []fileRow     `parquet:"files,list"`
	Reach       []reachRow    `parquet:"reach,list"`
	Resolved    []resolvedRow `parquet:"resolved,list"`
}

type historyRow struct {
	ProjectDays            float64  `parquet:"project_days"`
	FileChanges            int32    `parquet:"file_changes"`
	FileChanges3           int32    `parquet:"file_changes_3d"`
	FileChanges14          int32    `parquet:"file_changes_14d"`
	FileChanges56          int32    `parquet:"file_changes_56d"`
	FileAuthors            int32    `parquet:"file_authors"`
	FileIdleDays           *float64 `parquet:"file_idle_days,optional"`
	AuthorCommits          int32    `parquet:"author_commits"`
	AuthorSubsystemCommits int32    `parquet:"author_subsystem_commits"`
	AuthorRecentCommits    float64  `parquet:"author_recent_commits"`
	TeamSize               int32    `parquet:"team_size"`
}

type fileRow struct {
	Path            string `parquet:"path,dict"`
	Kind            string `parquet:"kind,dict"`
	Edit            string `parquet:"edit,dict"`
	Added           *int32 `parquet:"added,optional"`
	Deleted         *int32 `parquet:"deleted,optional"`
	CodeLinesBefore int32  `parquet:"code_lines_before"`
	UsedByTest      bool   `parquet:"used_by_test"`
	OldMode         int32  `parquet:"old_mode"`
	OldBlob         string `parquet:"old_blob,dict"`
	NewMode         int32  `parquet:"new_mode"`
	NewBlob         string `parquet:"new_blob,dict"`
}

type reachRow struct {
	Test     string `parquet:"test,dict"`
	Cases    int32  `parquet:"cases"`
	Distance int32  `parquet:"distance"`
}

type resolvedRow struct {
	Name  string `parquet:"name,dict"`
	Test  string `parquet:"test,dict"` // empty if unresolved
	Cases int32  `parquet:"cases"`
}

var editNames = map[datasets.Edit]string{
	datasets.Content: "content", datasets.Comments: "comments", datasets.Formatting: "formatting", datasets.Version: "version",
}

func newCommitRow(project string, c *datasets.Commit) commitRow {
	row := commitRow{
		Project: project, Commit: c.ID, Tree: c.Tree, Parents: c.Parents, CommittedAt: c.Time, Author: c.Author, Commits: int32(c.Commits),
		Terms: c.Terms, MarkedSkip: c.MarkedSkip, MarkedFull: c.MarkedFull, Incomplete: c.Incomplete,
		SourceLines: int64(c.Size.SourceLines), TestLines: int64(c.Size.TestLines), TestFiles: int32(c.Size.TestFiles), TestCases: int32(c.Size.TestCases),
	}
	if h := c.Ancestry; h != nil {
		row.History = &historyRow{
			ProjectDays: h.ProjectDays, FileChanges: int32(h.FileChanges),
			FileChanges3: int32(h.FileChanges3), FileChanges14: int32(h.FileChanges14), FileChanges56: int32(h.FileChanges56),
			FileAuthors: int32(h.FileAuthors), FileIdleDays: nullable(h.FileIdleDays), AuthorCommits: int32(h.AuthorCommits),
			AuthorSubsystemCommits: int32(h.AuthorSubsystemCommits), AuthorRecentCommits: h.AuthorRecentCommits, TeamSize: int32(h.TeamSize),
		}
	}
	for _, f := range c.Files {
		file := fileRow{
			Path: encodePath(f.Path), Kind: string(f.Kind), Edit: editNames[f.Edit], CodeLinesBefore: int32(f.CodeLinesBefore), UsedByTest: f.UsedByTest,
			OldMode: int32(f.Old.Mode), OldBlob: f.Old.Blob, NewMode: int32(f.New.Mode), NewBlob: f.New.Blob,
		}
		if !c.Incomplete {
			file.Added = new(int32(f.Added))
			file.Deleted = new(int32(f.Deleted))
		}
		row.Files = append(row.Files, file)
	}
	for _, r := range c.Reach {
		row.Reach = append(row.Reach, reachRow{Test: encodePath(r.Test.Path), Cases: int32(r.Test.Cases), Distance: int32(r.Distance)})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resolved)) {
		resolved := resolvedRow{Name: name}
		if test := c.Resolved[name]; test != nil {
			resolved.Test = encodePath(test.Path)
			resolved.Cases = int32(test.Cases)
		}
		row.Resolved = append(row.Resolved, resolved)
	}
	return row
}

func (row commitRow) commit(seen *repeats) *datasets.Commit {
	c := &datasets.Commit{
		ID: row.Commit, Tree: row.Tree, Parents: row.Parents, Time: row.CommittedAt.UTC(), Author: row.Author, Commits: int(row.Commits),
		Terms: row.Terms, MarkedSkip: row.MarkedSkip, MarkedFull: row.MarkedFull, Incomplete: row.Incomplete,
		Size:  datasets.ProjectSize{SourceLines: int(row.SourceLines), TestLines: int(row.TestLines), TestFiles: int(row.TestFiles), TestCases: int(row.TestCases)},
		Reach: seen.reach(row.Reach),
	}
	if h := row.History; h != nil {
		c.Ancestry = &datasets.Ancestry{
			ProjectDays: h.ProjectDays, FileChanges: int(h.FileChanges),
			FileChanges3: int(h.FileChanges3), FileChanges14: int(h.FileChanges14), FileChanges56: int(h.FileChanges56),
			FileAuthors: int(h.FileAuthors), FileIdleDays: orNaN(h.FileIdleDays), AuthorCommits: int(h.AuthorCommits),
			AuthorSubsystemCommits: int(h.AuthorSubsystemCommits), AuthorRecentCommits: h.AuthorRecentCommits, TeamSize: int(h.TeamSize),
		}
	}
	for _, f := range row.Files {
		file := &datasets.FileChange{
			Path: seen.text(decodePath(f.Path)), Kind: datasets.FileKind(seen.text(f.Kind)), Edit: datasets.Content, CodeLinesBefore: int(f.CodeLinesBefore), UsedByTest: f.UsedByTest,
			Old: datasets.Entry{Mode: uint32(f.OldMode), Blob: seen.text(f.OldBlob)}, New: datasets.Entry{Mode: uint32(f.NewMode), Blob: seen.text(f.NewBlob)},
		}
		for edit, name := range editNames {
			if name == f.Edit {
				file.Edit = edit
			}
		}
		if f.Added != nil && f.Deleted != nil {
			file.Added = int(*f.Added)
			file.Deleted = int(*f.Deleted)
		}
		c.Files = append(c.Files, file)
	}
	if len(row.Resolved) > 0 {
		c.Resolved = make(map[string]*datasets.TestFile, len(row.Resolved))
	}
	for _, r := range row.Resolved {
		c.Resolved[r.Name] = nil
		if r.Test != "" {
			c.Resolved[r.Name] = seen.test(r.Test, r.Cases)
		}
	}
	return c
}

// encodePath quotes a path that is not UTF-8, which DuckDB would refuse. The
// slash in front, which git never allows, marks it.
func encodePath(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return "/" + strconv.Quote(path)
}

func decodePath(stored string) string {
	if quoted, marked := strings.CutPrefix(stored, "/"); marked {
		if path, err := strconv.Unquote(quoted); err == nil {
			return path
		}
	}
	return stored
}
