package features

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/models"
)

func TestFeaturesOfACarriedChange(t *testing.T) {
	extractor := NewExtractor([]models.Term{{Word: "fix", IDF: 3}, {Word: "typo", IDF: 2}})
	// The readme was changed back, and the other files have 4, 2 and 2 changed lines.
	expectValues(t, extractor.Columns(), extractor.Extract(twoCommits()).Row, map[string]float64{
		"files": 3, "subsystems": 2, "directories": 3, "file_types": 2, "entropy": 1.5,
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
	if distinct := slices.Compact(slices.Sorted(slices.Values(columns))); len(distinct) != len(columns) {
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
	isNumber := func(value float64) bool { return !math.IsNaN(value) }
	for _, change := range []*Change{nil, twoCommits().With(&datasets.Commit{Incomplete: true})} {
		if row := extractor.Extract(change).Row; slices.ContainsFunc(row, isNumber) {
			t.Errorf("an unknown change gives %v", row)
		}
	}
	withoutAncestry := extractor.Extract(twoCommits().With(&datasets.Commit{}))
	want := map[string]float64{"files": 3, "author_commits": math.NaN()}
	expectValues(t, extractor.Columns(), withoutAncestry.Row, want)
}

func TestAbdalkareem19(t *testing.T) {
	type files = []*datasets.FileChange
	var (
		document   = &datasets.FileChange{Kind: datasets.Doc, Edit: datasets.Content}
		testedText = &datasets.FileChange{Kind: datasets.Doc, Edit: datasets.Content, UsedByTest: true}
		comment    = &datasets.FileChange{Kind: datasets.Source, Edit: datasets.Comments, UsedByTest: true}
		code       = &datasets.FileChange{Kind: datasets.Source, Edit: datasets.Comments | datasets.Content}
		formatting = &datasets.FileChange{Kind: datasets.Test, Edit: datasets.Formatting, UsedByTest: true}
		meta       = &datasets.FileChange{Kind: datasets.Meta, Edit: datasets.Content}
		version    = &datasets.FileChange{Kind: datasets.BuildFile, Edit: datasets.Version}
		workflow   = &datasets.FileChange{Kind: datasets.CIFile, Edit: datasets.Content}
	)
	for _, c := range []struct {
		files files
		want  Rules
		skip  bool
	}{
		{files{document, comment}, NonSourceFile | OnlyComments, true},
		{files{formatting}, OnlyFormatting, true},
		{files{meta, version}, MetaFile | VersionRelease, true},
		{files{document, code}, NonSourceFile | NoRule, false},
		{files{testedText}, NoRule, false},
		{files{workflow}, NoRule, false},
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
		got := SubsequentFailure(&history, line)
		if got != want || Jin20Safe(got, 0) != want || Jin20Safe(got, 1) != 1 {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestMachalica19Rows(t *testing.T) {
	const (
		cart = "test/shop/CartTest.java"
		far  = "test/FarTest.java"
		old  = "test/OldTest.java"
		page = "test/web/PageTest.java"
	)
	now := time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC)
	failure := func(daysAgo int, test string) Run {
		return Run{Time: now.AddDate(0, 0, -daysAgo), FailingTests: []*datasets.TestFile{{Path: test, Cases: 1}}}
	}
	var history History
	history.Observe(failure(100, old))
	history.Observe(failure(40, cart))
	history.Observe(failure(20, far))
	history.Observe(Run{Time: now.AddDate(0, 0, -12)})
	history.Observe(failure(10, cart))
	// This run was restarted long after, so it is in no window.
	history.Observe(failure(-30, old))
	// A clone must leave the original as it is.
	history.Clone().Observe(failure(11, cart))

	extracted := NewExtractor(nil).Extract(twoCommits())
	candidates := slices.Collect(extracted.Candidates(&history, now))
	var order []string
	for _, candidate := range candidates {
		order = append(order, candidate.Test.Path)
	}
	if want := []string{cart, far, page}; !slices.Equal(order, want) {
		t.Fatalf("the candidates are %s, want %s", order, want)
	}
	for i, want := range []map[string]float64{
		{
			"failure_rate_7d": math.NaN(), "failure_rate_14d": 0.5, "failure_rate_28d": 1.0 / 3,
			"failure_rate_56d": 0.5, "distance": 1, "test_cases": 4, "common_tokens": 3, "files": 3,
		},
		{"failure_rate_14d": 0, "failure_rate_56d": 0.25, "distance": math.NaN(), "common_tokens": 1},
		{"failure_rate_56d": 0, "distance": 0, "reaching_tests": 2},
	} {
		expectValues(t, Machalica19Columns(), extracted.TestRow(nil, candidates[i]), want)
	}
}

func TestTokens(t *testing.T) {
	got := slices.Collect(tokens(withoutExtension("src/my_app/İHTTPClientTest.v2.java")))
	if want := []string{"src", "my", "app", "İ", "httpclient", "test", "v2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
