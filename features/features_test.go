package features

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/models"
)

// Every expected value in this file was worked by hand.

func entry(blob string) datasets.Entry {
	if blob == "" {
		return datasets.Entry{}
	}
	return datasets.Entry{Mode: 0o100644, Blob: blob}
}

func edit(path string, kind datasets.FileKind, from, to string, added, deleted int) *datasets.FileChange {
	return &datasets.FileChange{Path: path, Kind: kind, Old: entry(from), New: entry(to), Edit: datasets.Content, Added: added, Deleted: deleted, CodeLinesBefore: 10}
}

func reach(path string, distance int) datasets.Reach {
	return datasets.Reach{Test: &datasets.TestFile{Path: path, Cases: 4}, Distance: distance}
}

func twoCommits() *Change {
	return Fold(&datasets.Commit{
		Commits: 1, Terms: []string{"fix", "cart"},
		Files:    []*datasets.FileChange{edit("README.md", datasets.Doc, "r1", "r2", 1, 1), edit("src/shop/ShopCart.java", datasets.Source, "c1", "c2", 2, 1)},
		Reach:    []datasets.Reach{reach("test/shop/CartTest.java", 1), reach("test/web/PageTest.java", 3)},
		Ancestry: &datasets.Ancestry{ProjectDays: 9, FileChanges: 7, FileChanges3: 1, FileAuthors: 2, FileIdleDays: math.NaN(), AuthorCommits: 3},
	}, &datasets.Commit{
		Commits: 3, Parents: []string{"a", "b"}, Terms: []string{"merge", "fix"},
		Files: []*datasets.FileChange{
			edit("README.md", datasets.Doc, "r2", "r1", 1, 1), edit("src/shop/ShopCart.java", datasets.Source, "c2", "c3", 1, 0),
			edit("src/tax.rb", datasets.Source, "", "t1", 2, 0), edit("test/web/PageTest.java", datasets.Test, "p1", "p2", 1, 1),
		},
		Reach:    []datasets.Reach{reach("test/shop/CartTest.java", 2), reach("test/web/PageTest.java", 0)},
		Size:     datasets.ProjectSize{SourceLines: 500, TestCases: 8, TestFiles: 2},
		Ancestry: &datasets.Ancestry{ProjectDays: 10, FileChanges: 4, FileChanges3: 2, FileAuthors: 1, FileIdleDays: 0.5, AuthorCommits: 30},
	})
}

func check(t *testing.T, columns []string, row []float64, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for name := range want {
		got[name] = row[slices.Index(columns, name)]
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
}

func TestFeaturesOfACarriedChange(t *testing.T) {
	extractor := NewExtractor([]models.Term{{Word: "fix", IDF: 3}, {Word: "typo", IDF: 2}})
	check(t, extractor.Columns(), extractor.Extract(twoCommits()).Row, map[string]float64{
		"files": 3, "subsystems": 2, "directories": 3, "file_types": 2, "entropy": 1.5, // The readme was reverted; 4, 2 and 2 lines remain.
		"lines_added": 6, "lines_deleted": 2, "code_lines_before": 30, "source_churn": 6, "test_churn": 2, "commits": 4,
		"is_merge": 1, "is_fix": 1, "is_documentation": 0, "term_fix": 1.5, "term_typo": 0,
		"file_changes": 7, "file_changes_3d": 2, "file_authors": 2, "file_idle_days": 0.5, "author_commits": 3,
		"project_days": 10, "project_source_lines": 500, "project_test_cases": 8,
		"reaching_tests": 2, "nearest_test": 0, "ext_jvm": 1, "ext_ruby": 1, "ext_prose": 0, "rule_non_source": 0,
	})
}

func TestColumnsAreDistinctAndCoverEachTechnique(t *testing.T) {
	vocabulary := []models.Term{{Word: "files"}}
	columns := NewExtractor(vocabulary).Columns()
	if len(slices.Compact(slices.Sorted(slices.Values(columns)))) != len(columns) {
		t.Errorf("a column is repeated in %v", columns)
	}
	for _, name := range slices.Concat(Abdalkareem20Columns(vocabulary), Jin20Columns()) {
		if !slices.Contains(columns, name) {
			t.Errorf("%s is not extracted", name)
		}
	}
}

func TestUnknownIsNotZero(t *testing.T) {
	extractor := NewExtractor(nil)
	for _, change := range []*Change{nil, twoCommits().With(&datasets.Commit{Incomplete: true})} {
		if row := extractor.Extract(change).Row; slices.ContainsFunc(row, func(value float64) bool { return !math.IsNaN(value) }) {
			t.Errorf("an unknown change gives %v", row)
		}
	}
	check(t, extractor.Columns(), extractor.Extract(twoCommits().With(&datasets.Commit{})).Row, map[string]float64{"files": 3, "author_commits": math.NaN()})
}

func TestDeletedTestLeavesTheChange(t *testing.T) {
	before := twoCommits()
	after := before.With(&datasets.Commit{Files: []*datasets.FileChange{edit("test/shop/CartTest.java", datasets.Test, "t", "", 0, 9)}})
	if len(after.Reach) != 1 || after.Reach[0].Test.Path != "test/web/PageTest.java" || !cmp.Equal(before.Reach, twoCommits().Reach) {
		t.Errorf("reach went from %v to %v", before.Reach, after.Reach)
	}
}

func TestAbdalkareem19(t *testing.T) {
	file := func(kind datasets.FileKind, how datasets.Edit, usedByTest bool) *datasets.FileChange {
		return &datasets.FileChange{Kind: kind, Edit: how, UsedByTest: usedByTest}
	}
	doc := file(datasets.Doc, datasets.Content, false)
	comment := file(datasets.Source, datasets.Comments, true)
	for _, c := range []struct {
		files []*datasets.FileChange
		want  Rules
		skip  bool
	}{
		{[]*datasets.FileChange{doc, comment}, NonSourceFile | OnlyComments, true},
		{[]*datasets.FileChange{file(datasets.Test, datasets.Formatting, true)}, OnlyFormatting, true},
		{[]*datasets.FileChange{file(datasets.Meta, datasets.Content, false), file(datasets.BuildFile, datasets.Version, false)}, MetaFile | VersionRelease, true},
		{[]*datasets.FileChange{doc, file(datasets.Source, datasets.Comments|datasets.Content, false)}, NonSourceFile | NoRule, false},
		{[]*datasets.FileChange{file(datasets.Doc, datasets.Content, true)}, NoRule, false},
		{[]*datasets.FileChange{file(datasets.CIFile, datasets.Content, false)}, NoRule, false},
		{nil, 0, false},
	} {
		if got := Abdalkareem19(&Change{Files: c.files}); got != c.want || got.Skip() != c.skip {
			t.Errorf("got rules %06b, want %06b and skip=%t", got, c.want, c.skip)
		}
	}
}

func TestSubsequentFailureAndJin20Phases(t *testing.T) {
	var history History
	if got := SubsequentFailure(&history, "main"); !math.IsNaN(got) || Jin20Safe(got, 0) != 0 {
		t.Errorf("without runs: %v", got)
	}
	history.Observe(Run{Line: "topic"})
	history.Observe(Run{Line: "main", Failed: true})
	for line, want := range map[string]float64{"main": 1, "topic": 0, "new": 1} {
		if got := SubsequentFailure(&history, line); got != want || Jin20Safe(got, 0) != want || Jin20Safe(got, 1) != 1 {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestMachalica19Rows(t *testing.T) {
	now := time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC)
	var history History
	// The last run was restarted long after, so it is in no window.
	for _, run := range []struct {
		daysAgo int
		failing string
	}{{100, "test/OldTest.java"}, {40, "test/shop/CartTest.java"}, {20, "test/FarTest.java"}, {12, ""}, {10, "test/shop/CartTest.java"}, {-30, "test/OldTest.java"}} {
		observed := Run{Time: now.AddDate(0, 0, -run.daysAgo)}
		if run.failing != "" {
			observed.FailingTests = []*datasets.TestFile{{Path: run.failing, Cases: 1}}
		}
		history.Observe(observed)
	}
	history.Clone().Observe(Run{Time: now.AddDate(0, 0, -11), FailingTests: []*datasets.TestFile{{Path: "test/shop/CartTest.java"}}})

	extracted := NewExtractor(nil).Extract(twoCommits())
	candidates := slices.Collect(extracted.Candidates(&history, now))
	var order []string
	for _, candidate := range candidates {
		order = append(order, candidate.Test.Path)
	}
	if got, want := strings.Join(order, " "), "test/shop/CartTest.java test/FarTest.java test/web/PageTest.java"; got != want {
		t.Fatalf("the candidates are %s, want %s", got, want)
	}
	for i, want := range []map[string]float64{
		{"failure_rate_7d": math.NaN(), "failure_rate_14d": 0.5, "failure_rate_28d": 1.0 / 3, "failure_rate_56d": 0.5, "distance": 1, "test_cases": 4, "common_tokens": 3, "files": 3},
		{"failure_rate_14d": 0, "failure_rate_56d": 0.25, "distance": math.NaN(), "common_tokens": 1},
		{"failure_rate_56d": 0, "distance": 0, "reaching_tests": 2},
	} {
		check(t, Machalica19Columns(), extracted.TestRow(nil, candidates[i]), want)
	}
}

func TestPathTokens(t *testing.T) {
	if got := fmt.Sprint(slices.Collect(tokens(withoutExtension("src/my_app/İHTTPClientTest.v2.java")))); got != "[src my app İ httpclient test v2]" {
		t.Errorf("got %s", got)
	}
}
