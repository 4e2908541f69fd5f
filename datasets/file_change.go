package datasets

import "strings"

// FileChange is what a commit did to one path. A rename is a deletion and an addition.
type FileChange struct {
	Path string
	Kind FileKind
	// Old and New are the file before and after the change.
	Old, New Entry
	Edit     Edit
	// Added and Deleted count lines. A binary file has none.
	Added, Deleted int
	// CodeLinesBefore counts the old version's lines of code.
	CodeLinesBefore int
	// UsedByTest means that the file is a test, or that some test depends on it.
	UsedByTest bool
}

// CompareFiles orders files by path.
func CompareFiles(a, b *FileChange) int {
	return strings.Compare(a.Path, b.Path)
}

// FileKind is the part that a file plays in a project.
type FileKind string

// These are the kinds of file. Datasets store their values.
const (
	Source    FileKind = "source" // code that is not a test
	Test      FileKind = "test"
	Doc       FileKind = "doc"
	Media     FileKind = "media" // pictures and the like
	Meta      FileKind = "meta"  // files about the repository, such as .gitignore and issue templates
	BuildFile FileKind = "build" // build scripts, dependencies and submodules
	CIFile    FileKind = "ci"    // pipelines and cisave's own files
	Other     FileKind = "other"
)

// Harmless reports whether a build does not normally read files of this kind.
func (k FileKind) Harmless() bool {
	return k == Doc || k == Media || k == Meta
}

// Edit is a bit set of the ways in which a file changed.
type Edit uint8

// A single commit gives a file exactly one of these. A range of commits may give it several.
const (
	Content    Edit = 1 << iota // anything that is not known to be one of the others
	Comments                    // comments, and perhaps formatting
	Formatting                  // white space that has no meaning
	Version                     // the project's own version number
)

// Entry is a file as git stores it in a tree. The zero Entry is an absent file.
type Entry struct {
	Mode uint32
	// Blob is the ID of the content.
	Blob string
}

// Exists reports whether there is a file.
func (e Entry) Exists() bool {
	return e.Mode != 0
}

// Subsystem returns the top-level folder of a path, or "" for a file at the root.
func Subsystem(path string) string {
	folder, _, nested := strings.Cut(path, "/")
	if !nested {
		return ""
	}
	return folder
}
