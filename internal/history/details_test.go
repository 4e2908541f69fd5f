package history_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/runner/reports"
)

func TestDetailsAreSummedUpByFile(t *testing.T) {
	cached := historytest.Test("cached", 3, reports.Passed)
	cached.Cached = true
	details := history.Details{
		Tests: []reports.Test{
			historytest.Test("broken", 1, reports.Failed, reports.Passed),
			historytest.Test("broken", 0.25, reports.Failed),
			historytest.Test("flaky", 2, reports.Failed, reports.Passed),
			cached,
			historytest.Test("audited", 0, reports.Passed),
			historytest.Test("disabled", 0, reports.Skipped),
			historytest.Test("", 0, reports.Failed),
		},
		LeftOut: []string{"audited", "left out"},
		Changed: []string{"source"},
	}
	want := history.Files{
		Results: []datasets.TestResult{
			{Test: "broken", Seconds: 1.25, Failed: true},
			{Test: "flaky", Seconds: 2, Failed: true, Flaky: true},
			{Test: "cached", Seconds: math.NaN()},
			{Test: "audited"},
		},
		LeftOut: []string{"left out"},
		Changed: []string{"source"},
	}
	if diff := cmp.Diff(want, details.Files(), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestASubtestsTimeCountsOnlyInItsParent(t *testing.T) {
	details := history.Details{Tests: []reports.Test{
		{ID: "example.com/shop::TestCart", File: "cart_test.go", Seconds: 3},
		{ID: "example.com/shop::TestCart/empty", File: "cart_test.go", Seconds: 2},
		{ID: "test_tax.py::test_rate[1/2]", File: "test_tax.py", Seconds: 1},
	}}
	if diff := cmp.Diff(map[string]float64{"cart_test.go": 3, "test_tax.py": 1}, details.FileSeconds()); diff != "" {
		t.Error(diff)
	}
	if total := details.TotalSeconds(); total != 4 {
		t.Errorf("the total is %v", total)
	}
}

func TestAFileHasAsManyTestsAsTheRunThatReportedMost(t *testing.T) {
	first := history.Details{Tests: []reports.Test{{File: "a"}, {File: "a"}, {File: "b"}}}
	second := history.Details{Tests: []reports.Test{{File: "a"}, {File: "c"}}}
	if diff := cmp.Diff(map[string]int{"a": 2, "b": 1, "c": 1}, history.TestCounts(first, second)); diff != "" {
		t.Error(diff)
	}
}

func TestTidyNamesHideAddressesAndStayDistinct(t *testing.T) {
	long := strings.Repeat("x", 2000)
	details := history.Details{Tests: []reports.Test{
		{ID: "login[ann@example.com]"}, {ID: "login[bob@example.com]"}, {ID: long + "1"}, {ID: long + "2"},
	}}
	details.TidyNames()

	seen := map[string]bool{}
	for _, test := range details.Tests {
		if seen[test.ID] || strings.Contains(test.ID, "example") || len(test.ID) > 1010 {
			t.Errorf("a name has become %q", test.ID)
		}
		seen[test.ID] = true
	}
}
