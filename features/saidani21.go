package features

import (
	"iter"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Ancestor is what Saidani21 reads of a commit in a build's lineage.
type Ancestor struct {
	Author     int64
	Time       time.Time
	MarkedSkip bool
}

// Saidani21Columns names what that technique adds to Abdalkareem20's features.
func Saidani21Columns() []string {
	return []string{
		"only_documents", "only_build_files", "only_media", "only_source",
		"weekday", "recently_marked", "recently_marked_by_author",
	}
}

// Saidani21Row returns the values that [Saidani21Columns] names. The change must be known.
// The lineage starts with the build's own commit. Its [ci skip] marker is the label, and so is not read.
func Saidani21Row(change *Change, lineage iter.Seq[Ancestor]) []float64 {
	const recentCommits = 5
	var own Ancestor
	var seen int
	var marked, markedByAuthor float64
	for ancestor := range lineage {
		if seen == 0 {
			own = ancestor
		} else if ancestor.MarkedSkip {
			marked++
			markedByAuthor += Bit(ancestor.Author == own.Author)
		}
		seen++
		if seen > recentCommits {
			break
		}
	}
	return []float64{
		Bit(change.hasOnly(datasets.Doc)),
		Bit(change.hasOnly(datasets.BuildFile, datasets.CIFile)),
		Bit(change.hasOnly(datasets.Media)),
		Bit(change.hasOnly(datasets.Source, datasets.Test)),
		float64(own.Time.UTC().Weekday()),
		marked,
		markedByAuthor,
	}
}

// hasOnly reports whether every changed file is of one of the kinds.
func (c *Change) hasOnly(kinds ...datasets.FileKind) bool {
	for _, file := range c.Files {
		if !slices.Contains(kinds, file.Kind) {
			return false
		}
	}
	return true
}

// Lineage yields a commit and then its first parents, as far as commits has them.
func Lineage(commits map[string]*datasets.Commit, id string) iter.Seq[Ancestor] {
	return func(yield func(Ancestor) bool) {
		for commit := commits[id]; commit != nil; commit = commits[commit.FirstParent()] {
			if !yield(Ancestor{Author: commit.Author, Time: commit.Time, MarkedSkip: commit.MarkedSkip}) {
				return
			}
		}
	}
}
