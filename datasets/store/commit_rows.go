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

// commitRow is a datasets.Commit.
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

// historyRow is a datasets.Ancestry.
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

// fileRow is a datasets.FileChange. Added and Deleted are null if its commit is incomplete.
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

// reachRow is a datasets.Reach.
type reachRow struct {
	Test     string `parquet:"test,dict"`
	Cases    int32  `parquet:"cases"`
	Distance int32  `parquet:"distance"`
}

// resolvedRow is an entry of a commit's Resolved. Test is empty if no file was found for the name.
type resolvedRow struct {
	Name  string `parquet:"name,dict"`
	Test  string `parquet:"test,dict"`
	Cases int32  `parquet:"cases"`
}

func newCommitRow(project string, commit *datasets.Commit) commitRow {
	row := commitRow{
		Project:     project,
		Commit:      commit.ID,
		Tree:        commit.Tree,
		Parents:     commit.Parents,
		CommittedAt: commit.Time,
		Author:      commit.Author,
		Commits:     int32(commit.Commits),
		Terms:       commit.Terms,
		MarkedSkip:  commit.MarkedSkip,
		MarkedFull:  commit.MarkedFull,
		Incomplete:  commit.Incomplete,
		SourceLines: int64(commit.Size.SourceLines),
		TestLines:   int64(commit.Size.TestLines),
		TestFiles:   int32(commit.Size.TestFiles),
		TestCases:   int32(commit.Size.TestCases),
		History:     newHistoryRow(commit.Ancestry),
	}
	for _, file := range commit.Files {
		row.Files = append(row.Files, newFileRow(file, commit.Incomplete))
	}
	for _, reach := range commit.Reach {
		row.Reach = append(row.Reach, newReachRow(reach))
	}
	for _, name := range slices.Sorted(maps.Keys(commit.Resolved)) {
		row.Resolved = append(row.Resolved, newResolvedRow(name, commit.Resolved[name]))
	}
	return row
}

func (row commitRow) toCommit(shared *interner) *datasets.Commit {
	commit := &datasets.Commit{
		ID:         row.Commit,
		Tree:       row.Tree,
		Parents:    row.Parents,
		Time:       row.CommittedAt.UTC(),
		Author:     row.Author,
		Commits:    int(row.Commits),
		Terms:      row.Terms,
		MarkedSkip: row.MarkedSkip,
		MarkedFull: row.MarkedFull,
		Incomplete: row.Incomplete,
		Reach:      shared.reach(row.Reach),
		Size: datasets.ProjectSize{
			SourceLines: int(row.SourceLines),
			TestLines:   int(row.TestLines),
			TestFiles:   int(row.TestFiles),
			TestCases:   int(row.TestCases),
		},
		Ancestry: row.History.toAncestry(),
		Resolved: toResolved(row.Resolved, shared),
	}
	for _, file := range row.Files {
		commit.Files = append(commit.Files, file.toFileChange(shared))
	}
	return commit
}

// newHistoryRow returns nil for nil.
func newHistoryRow(ancestry *datasets.Ancestry) *historyRow {
	if ancestry == nil {
		return nil
	}
	return &historyRow{
		ProjectDays:            ancestry.ProjectDays,
		FileChanges:            int32(ancestry.FileChanges),
		FileChanges3:           int32(ancestry.FileChanges3),
		FileChanges14:          int32(ancestry.FileChanges14),
		FileChanges56:          int32(ancestry.FileChanges56),
		FileAuthors:            int32(ancestry.FileAuthors),
		FileIdleDays:           nullIfNaN(ancestry.FileIdleDays),
		AuthorCommits:          int32(ancestry.AuthorCommits),
		AuthorSubsystemCommits: int32(ancestry.AuthorSubsystemCommits),
		AuthorRecentCommits:    ancestry.AuthorRecentCommits,
		TeamSize:               int32(ancestry.TeamSize),
	}
}

// toAncestry returns nil for nil.
func (row *historyRow) toAncestry() *datasets.Ancestry {
	if row == nil {
		return nil
	}
	return &datasets.Ancestry{
		ProjectDays:            row.ProjectDays,
		FileChanges:            int(row.FileChanges),
		FileChanges3:           int(row.FileChanges3),
		FileChanges14:          int(row.FileChanges14),
		FileChanges56:          int(row.FileChanges56),
		FileAuthors:            int(row.FileAuthors),
		FileIdleDays:           nanIfNull(row.FileIdleDays),
		AuthorCommits:          int(row.AuthorCommits),
		AuthorSubsystemCommits: int(row.AuthorSubsystemCommits),
		AuthorRecentCommits:    row.AuthorRecentCommits,
		TeamSize:               int(row.TeamSize),
	}
}

func newFileRow(file *datasets.FileChange, incomplete bool) fileRow {
	row := fileRow{
		Path:            encodePath(file.Path),
		Kind:            string(file.Kind),
		Edit:            editNames[file.Edit],
		CodeLinesBefore: int32(file.CodeLinesBefore),
		UsedByTest:      file.UsedByTest,
		OldMode:         int32(file.Old.Mode),
		OldBlob:         file.Old.Blob,
		NewMode:         int32(file.New.Mode),
		NewBlob:         file.New.Blob,
	}
	if !incomplete {
		row.Added = new(int32(file.Added))
		row.Deleted = new(int32(file.Deleted))
	}
	return row
}

func (row fileRow) toFileChange(shared *interner) *datasets.FileChange {
	file := datasets.FileChange{
		Path:            shared.text(decodePath(row.Path)),
		Kind:            datasets.FileKind(shared.text(row.Kind)),
		Old:             datasets.Entry{Mode: uint32(row.OldMode), Blob: shared.text(row.OldBlob)},
		New:             datasets.Entry{Mode: uint32(row.NewMode), Blob: shared.text(row.NewBlob)},
		Edit:            parseEdit(row.Edit),
		CodeLinesBefore: int(row.CodeLinesBefore),
		UsedByTest:      row.UsedByTest,
	}
	if row.Added != nil && row.Deleted != nil {
		file.Added = int(*row.Added)
		file.Deleted = int(*row.Deleted)
	}
	return shared.fileChange(file)
}

var editNames = map[datasets.Edit]string{
	datasets.Content:    "content",
	datasets.Comments:   "comments",
	datasets.Formatting: "formatting",
	datasets.Version:    "version",
}

// parseEdit takes a name that it does not know for a change of content, which is never harmless.
func parseEdit(name string) datasets.Edit {
	for edit, editName := range editNames {
		if editName == name {
			return edit
		}
	}
	return datasets.Content
}

func newReachRow(reach datasets.Reach) reachRow {
	return reachRow{
		Test:     encodePath(reach.Test.Path),
		Cases:    int32(reach.Test.Cases),
		Distance: int32(reach.Distance),
	}
}

func newResolvedRow(name string, test *datasets.TestFile) resolvedRow {
	if test == nil {
		return resolvedRow{Name: name}
	}
	return resolvedRow{Name: name, Test: encodePath(test.Path), Cases: int32(test.Cases)}
}

// toResolved returns nil if there are no rows, as there are none for most commits.
func toResolved(rows []resolvedRow, shared *interner) map[string]*datasets.TestFile {
	if len(rows) == 0 {
		return nil
	}
	resolved := make(map[string]*datasets.TestFile, len(rows))
	for _, row := range rows {
		if row.Test == "" {
			resolved[row.Name] = nil
		} else {
			resolved[row.Name] = shared.testFile(row.Test, row.Cases)
		}
	}
	return resolved
}

// quotedPathMark is in front of a path that is stored in quotes. No path in git starts with it.
const quotedPathMark = "/"

// encodePath quotes a path that is not UTF-8, because DuckDB would refuse a file that held one.
func encodePath(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return quotedPathMark + strconv.Quote(path)
}

// decodePath is the inverse of encodePath.
func decodePath(stored string) string {
	quoted, marked := strings.CutPrefix(stored, quotedPathMark)
	if !marked {
		return stored
	}
	path, err := strconv.Unquote(quoted)
	if err != nil {
		return stored
	}
	return path
}
