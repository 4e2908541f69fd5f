package features

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// Change is everything that differs from a base: the fold of the commits since.
// The zero Change is the base itself. Callers must not modify one, since later changes share its lists.
type Change struct {
	// Files is sorted by path. A file that was changed back is absent. Line
	// counts are summed over the commits, as Jin20 accumulates them.
	Files []*datasets.FileChange
	// Reach is sorted by path, with each test's least distance in any commit.
	Reach []datasets.Reach
	// Steps counts the first parents that are folded, and Commits also counts the commits that merges bring in.
	Steps, Commits int
	// Merges, MarkedFull and Incomplete hold if they do for any commit.
	Merges, MarkedFull, Incomplete bool
	// Size is that of the newest tree.
	Size datasets.ProjectSize
	// Ancestry has the busiest files and the least experienced author of any
	// commit. It is nil if that of any commit is unknown.
	Ancestry *datasets.Ancestry

	messages *message
	// These are made on first use. So neither a Change, nor those that follow from one, are safe for concurrent use.
	marked         *markedFiles
	pathCache      *pathCache
	describedFiles []*pathFacts
}

// message holds the words of a commit message. Messages form a linked list, which a Change shares with its parent.
type message struct {
	terms   []string
	earlier *message
	// readTerms is the last result of termsReadBy, which was for readBy.
	readBy    *Extractor
	readTerms []int
}

// Fold returns the change that a chain of commits makes, given oldest first.
func Fold(commits ...*datasets.Commit) *Change {
	change := &Change{}
	for _, commit := range commits {
		change = change.With(commit)
	}
	return change
}

// With returns the change after one more commit, whose first parent is the last one folded.
func (c *Change) With(commit *datasets.Commit) *Change {
	next := &Change{
		Files:      foldFiles(c.Files, commit.Files),
		Reach:      foldReach(c.Reach, commit),
		Steps:      c.Steps + 1,
		Commits:    c.Commits + commit.Commits,
		Merges:     c.Merges || len(commit.Parents) > 1,
		MarkedFull: c.MarkedFull || commit.MarkedFull,
		Incomplete: c.Incomplete || commit.Incomplete,
		Size:       commit.Size,
		Ancestry:   commit.Ancestry,
		messages:   &message{terms: commit.Terms, earlier: c.messages},
		pathCache:  c.paths(),
	}
	if c.messages != nil {
		next.Ancestry = foldAncestry(c.Ancestry, commit.Ancestry)
	}
	return next
}

// mergeSorted walks two sorted lists together. Items with the same path go to
// combine, which may drop them.
func mergeSorted[T any](older, newer []T, path func(T) string, combine func(older, newer T) (T, bool)) []T {
	if len(older) == 0 {
		return newer
	}
	if len(newer) == 0 {
		return older
	}
	// A commit mostly touches files that have changed already, so a little more room than the longer list is enough.
	merged := make([]T, 0, max(len(older), len(newer))+8)
	for len(older) > 0 && len(newer) > 0 {
		order := strings.Compare(path(older[0]), path(newer[0]))
		switch {
		case order < 0:
			// The older list is often much the longer, so its items are passed in runs.
			run := countBefore(older, path(newer[0]), path)
			merged = append(merged, older[:run]...)
			older = older[run:]
		case order > 0:
			merged = append(merged, newer[0])
			newer = newer[1:]
		default:
			if item, keep := combine(older[0], newer[0]); keep {
				merged = append(merged, item)
			}
			older = older[1:]
			newer = newer[1:]
		}
	}
	merged = append(merged, older...)
	return append(merged, newer...)
}

// countBefore counts the items of a sorted list whose paths come before a limit. It is quickest if they are few.
func countBefore[T any](items []T, limit string, path func(T) string) int {
	bound := 1
	for bound < len(items) && path(items[bound]) < limit {
		bound *= 2
	}
	return sort.Search(min(bound, len(items)), func(i int) bool { return path(items[i]) >= limit })
}

func foldFiles(older, newer []*datasets.FileChange) []*datasets.FileChange {
	path := func(f *datasets.FileChange) string { return f.Path }
	return mergeSorted(older, newer, path, joinFileChanges)
}

// joinFileChanges returns the sum of two changes to one file, and false if the second undid the first.
func joinFileChanges(first, second *datasets.FileChange) (*datasets.FileChange, bool) {
	both := *second
	both.Old = first.Old
	both.CodeLinesBefore = first.CodeLinesBefore
	both.Edit |= first.Edit
	both.Added += first.Added
	both.Deleted += first.Deleted
	both.UsedByTest = both.UsedByTest || first.UsedByTest
	// A file that is harmless now may have been a link or a submodule before.
	if both.Kind.Harmless() {
		both.Kind = first.Kind
	}
	return &both, both.Old != both.New
}

// foldReach keeps the tests of a commit that was later reverted. Dropping them
// could hide a file that changed while the reverted commit had cut it off.
func foldReach(older []datasets.Reach, commit *datasets.Commit) []datasets.Reach {
	reach := older
	if !hasAllOf(older, commit.Reach) {
		path := func(r datasets.Reach) string { return r.Test.Path }
		reach = mergeSorted(older, commit.Reach, path, joinReaches)
	}
	deletedTests := map[string]bool{}
	for _, file := range commit.Files {
		if file.Kind == datasets.Test && !file.New.Exists() {
			deletedTests[file.Path] = true
		}
	}
	if len(deletedTests) == 0 {
		return reach
	}
	// The list may be shared with the older change or the commit, so it is copied.
	return slices.DeleteFunc(slices.Clone(reach), func(r datasets.Reach) bool { return deletedTests[r.Test.Path] })
}

func joinReaches(first, second datasets.Reach) (datasets.Reach, bool) {
	return datasets.Reach{Test: second.Test, Distance: min(first.Distance, second.Distance)}, true
}

// hasAllOf reports whether a list has each of the very same test files as a newer one, and none at a greater distance.
// It compares only pointers, which a dataset shares between its commits. That is far quicker than merging.
func hasAllOf(older, newer []datasets.Reach) bool {
	for _, kept := range older {
		if len(newer) > 0 && kept.Test == newer[0].Test && kept.Distance <= newer[0].Distance {
			newer = newer[1:]
		}
	}
	return len(newer) == 0
}

func findReach(reach []datasets.Reach, test string) (position int, found bool) {
	return slices.BinarySearchFunc(reach, test, func(r datasets.Reach, test string) int {
		return strings.Compare(r.Test.Path, test)
	})
}

func foldAncestry(older, newer *datasets.Ancestry) *datasets.Ancestry {
	if older == nil || newer == nil {
		return nil
	}
	idleDays := older.FileIdleDays
	if math.IsNaN(idleDays) || newer.FileIdleDays < idleDays {
		idleDays = newer.FileIdleDays
	}
	return &datasets.Ancestry{
		ProjectDays:            newer.ProjectDays,
		TeamSize:               newer.TeamSize,
		FileIdleDays:           idleDays,
		FileChanges:            max(older.FileChanges, newer.FileChanges),
		FileChanges3:           max(older.FileChanges3, newer.FileChanges3),
		FileChanges14:          max(older.FileChanges14, newer.FileChanges14),
		FileChanges56:          max(older.FileChanges56, newer.FileChanges56),
		FileAuthors:            max(older.FileAuthors, newer.FileAuthors),
		AuthorCommits:          min(older.AuthorCommits, newer.AuthorCommits),
		AuthorSubsystemCommits: min(older.AuthorSubsystemCommits, newer.AuthorSubsystemCommits),
		AuthorRecentCommits:    min(older.AuthorRecentCommits, newer.AuthorRecentCommits),
	}
}

// Distance returns the number of imports between a test file and the nearest changed file.
// It reports false if the test is not known to reach the change, or if the change is nil.
func (c *Change) Distance(test string) (distance int, reaches bool) {
	if c == nil {
		return 0, false
	}
	position, found := findReach(c.Reach, test)
	if !found {
		return 0, false
	}
	return c.Reach[position].Distance, true
}

// Narrowed returns the change with only some of its files and tests.
func (c *Change) Narrowed(files []*datasets.FileChange, reach []datasets.Reach) *Change {
	narrowed := *c
	narrowed.Files = files
	narrowed.Reach = reach
	narrowed.marked = nil
	narrowed.describedFiles = nil
	return &narrowed
}

// Known reports whether the change can be described. It cannot if it is nil, or if git lacked some of its files.
func (c *Change) Known() bool { return c != nil && !c.Incomplete }
