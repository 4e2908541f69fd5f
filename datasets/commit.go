package datasets

import (
	"strings"
	"time"
)

// MaxCarry is how many first parents back a replay looks for a build's base.
// A build with none that near runs.
const MaxCarry = 200

// Commit holds what git knows about a commit, against its first parent.
// Apart from Resolved, it depends only on the commit and its ancestors.
type Commit struct {
	ID string
	// Tree is empty if only a table of changes was imported.
	Tree    string
	Parents []string
	Time    time.Time
	// Author is a pseudonym: a hash of the e-mail address.
	Author int64
	// Commits counts this one and, for a merge, those that it brings in.
	Commits int
	// Terms are the words of the message, without skip markers and trailers.
	Terms []string
	// MarkedSkip and MarkedFull stand for [ci skip] and [ci full]. A merge
	// inherits MarkedFull from the commits that it brings in.
	MarkedSkip, MarkedFull bool
	// Incomplete means that git lacked objects, or that only a table of changes was
	// imported. Nothing but the paths in Files can then be trusted.
	Incomplete bool

	Files []*FileChange // by path
	Reach []Reach       // by path
	Size  ProjectSize
	// Ancestry is nil in a shallow clone.
	Ancestry *Ancestry

	// Resolved maps each failed test's name, from the builds of this commit, to
	// its file, or to nil if none was found. It is a label, never a feature.
	Resolved map[string]*TestFile
}

// FirstParent returns the ID of the first parent, or "" for a root commit.
func (c *Commit) FirstParent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

// FileKind is the part that a file plays in a project.
type FileKind string

// The kinds.
const (
	Source    FileKind = "source"
	Test      FileKind = "test"
	Doc       FileKind = "doc"
	Media     FileKind = "media"
	Meta      FileKind = "meta"
	BuildFile FileKind = "build" // build scripts, dependencies and submodules
	CIFile    FileKind = "ci"    // pipelines and cisave's own files
	Other     FileKind = "other"
)

// Harmless reports whether a build does not normally read files of this kind.
func (k FileKind) Harmless() bool { return k == Doc || k == Media || k == Meta }

// Edit is a set of ways in which a file changed.
type Edit uint8

// A single commit gives a file exactly one of these.
const (
	Content    Edit = 1 << iota // anything that is not known to be one of the others
	Comments                    // comments, and perhaps formatting
	Formatting                  // white space that has no meaning
	Version                     // the project's own version number
)

// Entry is a file as git stores it. The zero Entry is an absent file.
type Entry struct {
	Mode uint32
	Blob string
}

// Exists reports whether there is a file.
func (e Entry) Exists() bool { return e.Mode != 0 }

// FileChange is what happened to one path. A rename is a deletion and an addition.
type FileChange struct {
	Path     string
	Kind     FileKind
	Old, New Entry
	Edit     Edit
	// Added and Deleted count lines. A binary file has none.
	Added, Deleted int
	// CodeLinesBefore counts the old version's lines of code.
	CodeLinesBefore int
	// UsedByTest means that some test reaches the file, or that it is a test.
	UsedByTest bool
}

// CompareFiles orders files by path.
func CompareFiles(a, b *FileChange) int { return strings.Compare(a.Path, b.Path) }

// TestFile is a file of tests at some commit.
type TestFile struct {
	Path  string
	Cases int
}

// Reach says that a test depends on a changed file through Distance imports.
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

// AncestryWindow is the number of earlier commits, merges aside, behind a Ancestry.
// It bounds the work that a decision does in a repository of any age.
const AncestryWindow = 1000

// Ancestry is the past of a commit's files and author.
type Ancestry struct {
	// ProjectDays is the age of the oldest ancestor.
	ProjectDays float64
	// FileChanges counts earlier commits that touched any of the files: in
	// all, and in the last 3, 14 and 56 days.
	FileChanges, FileChanges3, FileChanges14, FileChanges56 int
	// FileAuthors counts the authors of those commits.
	FileAuthors int
	// FileIdleDays is the mean time since each file's previous change, over
	// the files that have one. It is NaN if none has.
	FileIdleDays float64
	// AuthorCommits counts the author's earlier commits, and
	// AuthorSubsystemCommits those in the top-level folders that this one touches.
	AuthorCommits, AuthorSubsystemCommits int
	// AuthorRecentCommits weighs each by 1/(1 + its age in years).
	AuthorRecentCommits float64
	// TeamSize counts the authors of the last 90 days, this one included.
	TeamSize int
}
