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
	for _, b := range project.Builds {
		started := b.StartedAt.UTC().Format(time.DateTime)
		builds = append(builds, build{b.ID, b.Commit, b.Line(), started, b.Failed, b.Seconds})
	}
	expect(t, "builds", builds, []build{
		{1, mainCommit, "main", "2024-01-01 00:10:00", false, 60},
		{2, taxCommit, "tax", "2024-01-01 01:10:00", false, 61},
		{3, wordsCommit, "words", "2024-01-01 02:10:00", false, 62},
		{4, brokenCommit, "pull request 7", "2024-01-01 03:10:00", true, 63},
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
	expect(t, "reach", commit.Reach, []datasets.Reach{{Test: &datasets.TestFile{Path: cartTest, Cases: 4}, Distance: 1}})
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
	expect(t, "rows after the first", rows[1:], []row{{2, false, 2, 1}, {3, false, 0, 0}, {4, true, 2, 1}})
}
