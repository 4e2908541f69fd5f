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
	return []string{"only_documents", "only_build_files", "only_media", "only_source", "weekday", "recently_marked", "recently_marked_by_author"}
}

// Saidani21Row returns those values for a known change. The lineage starts with
// the build's own commit, whose marker is the label, and so is not read.
func Saidani21Row(change *Change, lineage iter.Seq[Ancestor]) []float64 {
	const recent = 5
	only := func(kinds ...datasets.FileKind) float64 {
		return Bit(!slices.ContainsFunc(change.Files, func(f *datasets.FileChange) bool { return !slices.Contains(kinds, f.Kind) }))
	}
	var own Ancestor
	var steps int
	var marked, markedByAuthor float64
	for ancestor := range lineage {
		if steps == 0 {
			own = ancestor
		} else if ancestor.MarkedSkip {
			marked++
			markedByAuthor += Bit(ancestor.Author == own.Author)
		}
		steps++
		if steps > recent {
			break
		}
	}
	return []float64{
		only(datasets.Doc), only(datasets.BuildFile, datasets.CIFile), only(datasets.Media), only(datasets.Source, datasets.Test),
		float64(own.Time.UTC().Weekday()), marked, markedByAuthor,
	}
}
