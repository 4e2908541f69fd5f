package datasets

import "time"

// MaxBaseDistance is how many first parents back a replay looks for the commit to compare a build with.
// A build that has no such base that near is run.
const MaxBaseDistance = 200

// Commit holds what git knows about a commit, compared with its first parent.
// Apart from Resolved, it depends only on the commit and its ancestors.
type Commit struct {
	ID string
	// Tree is the ID of git's tree. It is empty if only a table of changes was imported.
	Tree    string
	Parents []string
	Time    time.Time
	// Author is a pseudonym: a hash of the e-mail address.
	Author int64
	// Commits counts this commit and, for a merge, those that it brings in.
	Commits int
	// Terms are the words of the message, without skip markers and trailers.
	Terms []string
	// MarkedSkip and MarkedFull mean that the message says [ci skip] or [ci full].
	// A merge inherits MarkedFull from the commits that it brings in.
	MarkedSkip, MarkedFull bool
	// Incomplete means that git lacked objects, or that only a table of changes was imported.
	// Nothing but the paths in Files can then be trusted.
	Incomplete bool

	// Files holds the changed files, sorted by path.
	Files []*FileChange
	// Reach holds the tests that depend on a changed file, sorted by path.
	Reach []Reach
	Size  ProjectSize
	// Ancestry is nil in a shallow clone.
	Ancestry *Ancestry

	// Resolved maps the name of each test that failed in a build of this commit to the test's file, or to nil if no
	// file was found. It is a label, never a feature.
	Resolved map[string]*TestFile
}

// FirstParent returns the ID of the first parent, or "" for a root commit.
func (c *Commit) FirstParent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

// TestFile is a file of tests, as it is at some commit.
type TestFile struct {
	Path string
	// Cases is the number of test cases in the file.
	Cases int
}

// Reach says that a test depends on a changed file through a chain of Distance imports.
// A test that itself changed has distance zero.
type Reach struct {
	Test     *TestFile
	Distance int
}

// ProjectSize describes the whole tree at a commit.
type ProjectSize struct {
	SourceLines, TestLines int
	TestFiles, TestCases   int
}

// AncestryWindow is the number of earlier commits, not counting merges, that an [Ancestry] describes.
// It bounds the work that a decision does in a repository of any age.
const AncestryWindow = 1000

// Ancestry describes what happened to a commit's files, and what its author did, before that commit.
type Ancestry struct {
	// ProjectDays is the age of the oldest ancestor.
	ProjectDays float64
	// FileChanges counts the earlier commits that touched any of the files.
	// The other three count those of the last 3, 14 and 56 days.
	FileChanges, FileChanges3, FileChanges14, FileChanges56 int
	// FileAuthors counts the authors of those commits.
	FileAuthors int
	// FileIdleDays is the mean time since each file's previous change, over the files that have one.
	// It is NaN if none has.
	FileIdleDays float64
	// AuthorCommits counts the author's earlier commits.
	// AuthorSubsystemCommits counts those in the top-level folders that this commit touches.
	AuthorCommits, AuthorSubsystemCommits int
	// AuthorRecentCommits counts the author's earlier commits, each with a weight of 1/(1 + its age in years).
	AuthorRecentCommits float64
	// TeamSize counts the authors of the last 90 days, including this commit's.
	TeamSize int
}
