package features

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
)

// Every expected value in this package's tests was worked by hand.

func entry(blob string) datasets.Entry {
	if blob == "" {
		return datasets.Entry{}
	}
	return datasets.Entry{Mode: 0o100644, Blob: blob}
}

// edit changes a file of ten lines of code from one blob to another. An empty blob is no file.
func edit(path string, kind datasets.FileKind, from, to string, added, deleted int) *datasets.FileChange {
	return &datasets.FileChange{
		Path:            path,
		Kind:            kind,
		Old:             entry(from),
		New:             entry(to),
		Edit:            datasets.Content,
		Added:           added,
		Deleted:         deleted,
		CodeLinesBefore: 10,
	}
}

func reach(path string, distance int) datasets.Reach {
	return datasets.Reach{Test: &datasets.TestFile{Path: path, Cases: 4}, Distance: distance}
}

// twoCommits changes the readme and back, one source file twice, and another source file and a test once.
func twoCommits() *Change {
	first := &datasets.Commit{
		Commits: 1,
		Terms:   []string{"fix", "cart"},
		Files: []*datasets.FileChange{
			edit("README.md", datasets.Doc, "r1", "r2", 1, 1),
			edit("src/shop/ShopCart.java", datasets.Source, "c1", "c2", 2, 1),
		},
		Reach: []datasets.Reach{reach("test/shop/CartTest.java", 1), reach("test/web/PageTest.java", 3)},
		Ancestry: &datasets.Ancestry{
			ProjectDays: 9, FileChanges: 7, FileChanges3: 1, FileAuthors: 2, FileIdleDays: math.NaN(), AuthorCommits: 3,
		},
	}
	merge := &datasets.Commit{
		Commits: 3,
		Parents: []string{"a", "b"},
		Terms:   []string{"merge", "fix"},
		Files: []*datasets.FileChange{
			edit("README.md", datasets.Doc, "r2", "r1", 1, 1),
			edit("src/shop/ShopCart.java", datasets.Source, "c2", "c3", 1, 0),
			edit("src/tax.rb", datasets.Source, "", "t1", 2, 0),
			edit("test/web/PageTest.java", datasets.Test, "p1", "p2", 1, 1),
		},
		Reach: []datasets.Reach{reach("test/shop/CartTest.java", 2), reach("test/web/PageTest.java", 0)},
		Size:  datasets.ProjectSize{SourceLines: 500, TestCases: 8, TestFiles: 2},
		Ancestry: &datasets.Ancestry{
			ProjectDays: 10, FileChanges: 4, FileChanges3: 2, FileAuthors: 1, FileIdleDays: 0.5, AuthorCommits: 30,
		},
	}
	return Fold(first, merge)
}

// expectValues checks the named columns of a row.
func expectValues(t *testing.T, columns []string, row []float64, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for name := range want {
		got[name] = row[slices.Index(columns, name)]
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
}
