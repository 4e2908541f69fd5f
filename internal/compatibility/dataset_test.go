package compatibility

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/testenv"
)

func frozenProject(t *testing.T) *datasets.Project {
	t.Helper()
	projects := testenv.Must(store.Dataset(frozen(t, "dataset")).Load())(t)
	if len(projects) != 1 || projects[0].Name != "synthetic/shop" {
		t.Fatalf("the dataset has the projects %+v, want only synthetic/shop", projects)
	}
	return projects[0]
}

func TestTheDatasetKeepsItsBuildsAndResults(t *testing.T) {
	type build struct {
		ID                    int64
		Commit, Line, Started string
		Failed                bool
		Seconds               float64
	}
	project := frozenProject(t)
	var builds []build
	for _, loaded := range project.Builds {
		builds = append(builds, build{
			ID:      loaded.ID,
			Commit:  loaded.Commit,
			Line:    loaded.Line(),
			Started: loaded.StartedAt.UTC().Format(time.DateTime),
			Failed:  loaded.Failed,
			Seconds: loaded.Seconds,
		})
	}
	expect(t, "builds", builds, []build{
		{ID: 1, Commit: mainCommit, Line: "main", Started: "2024-01-01 00:10:00", Seconds: 60},
		{ID: 2, Commit: taxCommit, Line: "tax", Started: "2024-01-01 01:10:00", Seconds: 61},
		{ID: 3, Commit: wordsCommit, Line: "words", Started: "2024-01-01 02:10:00", Seconds: 62},
		{
			ID: 4, Commit: brokenCommit, Line: "pull request 7", Started: "2024-01-01 03:10:00", Seconds: 63,
			Failed: true,
		},
	})
	expect(t, "results of build 1", project.Build(1).Tests, []datasets.TestResult{
		{Test: cartTest, Seconds: 3, Failed: true, Flaky: true},
		{Test: stockTest, Seconds: 2},
		{Test: taxTest, Seconds: 1},
	})
	failed := project.Build(4)
	expect(t, "results of build 4", failed.Tests, []datasets.TestResult{
		{Test: cartTest, Seconds: 4, Failed: true},
		{Test: taxTest, Seconds: 1.5},
	})
	expect(t, "failed tests", failed.FailedTests, []string{cartTest + "::test_items"})
	expect(t, "their files", project.FailingTests(*failed), []*datasets.TestFile{{Path: cartTest, Cases: 4}})
}

func TestTheDatasetKeepsItsMinedCommits(t *testing.T) {
	commits := frozenProject(t).Commits
	ids := slices.Sorted(maps.Keys(commits))
	expect(t, "commits", ids, []string{wordsCommit, mainCommit, taxCommit, brokenCommit})
	if t.Failed() {
		return
	}
	commit := commits[brokenCommit]
	expect(t, "parents", commit.Parents, []string{mainCommit})
	expect(t, "terms", commit.Terms, []string{"empty", "the", "cart"})
	expect(t, "size", commit.Size, datasets.ProjectSize{SourceLines: 3, TestLines: 21, TestFiles: 3, TestCases: 6})
	reached := &datasets.TestFile{Path: cartTest, Cases: 4}
	expect(t, "reach", commit.Reach, []datasets.Reach{{Test: reached, Distance: 1}})
	expect(t, "days since the file changed", commit.Ancestry.FileIdleDays, 0.125)
	expect(t, "files", commit.Files, []*datasets.FileChange{{
		Path: "cart.py", Kind: datasets.Source, Edit: datasets.Content,
		Old:   datasets.Entry{Mode: 0o100644, Blob: "631537226043d9a2b26db3ad2c4e132fd5e72686"},
		New:   datasets.Entry{Mode: 0o100644, Blob: "98fdd3d9a657c8793c61e828e29fcec79e9b9b02"},
		Added: 1, Deleted: 1, CodeLinesBefore: 1, UsedByTest: true,
	}})
}

func TestTheDatasetAndTheBundleStillGiveFeatures(t *testing.T) {
	type row struct {
		Build       int64   `parquet:"build"`
		Failed      bool    `parquet:"failed"`
		SourceChurn float64 `parquet:"source_churn"`
		Reaching    float64 `parquet:"reaching_tests"`
	}
	out := filepath.Join(t.TempDir(), "features.parquet")
	cisaveLab.OK(t, "features", frozen(t, "dataset"), "--model", frozen(t, "bundle"), "--out", out)
	rows := testenv.Must(parquet.ReadFile[row](out))(t)
	// The first build has no base, so its features are missing.
	expect(t, "rows after the first", rows[1:], []row{
		{Build: 2, SourceChurn: 2, Reaching: 1},
		{Build: 3},
		{Build: 4, Failed: true, SourceChurn: 2, Reaching: 1},
	})
}
