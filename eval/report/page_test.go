package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestPageEscapesTextAndSavesEveryPart(t *testing.T) {
	numberRow := func(n int) []Cell { return []Cell{Number("N", Count, n)} }
	page := Page{
		Title:      "<script>alert(1)</script>",
		Provenance: Provenance{Run: "run-1"},
		Sections: []Section{{
			Charts: []Chart{{Name: "empty"}},
			Tables: []Table{
				NewTable("long", "A long table.", make([]int, maxShownRows+1), numberRow),
				NewTable("uncaptioned", "", []int{987654}, numberRow),
			},
		}},
	}
	dir := filepath.Join(t.TempDir(), "new")
	testenv.Check(t, page.Write(dir))
	read := func(name string) string { return string(testenv.Must(os.ReadFile(filepath.Join(dir, name)))(t)) }

	html := read("report.html")
	for _, want := range []string{"&lt;script&gt;", "The first 1000 of 1001 rows", "data:image/svg"} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<script>", "987,654"} {
		if strings.Contains(html, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
	if got := strings.Count(read("long.csv"), "run-1"); got != maxShownRows+1 {
		t.Errorf("the long table's file has %d rows", got)
	}
	if got := read("uncaptioned.csv"); got != "n,run\n987654,run-1\n" {
		t.Errorf("the table without a caption is saved as %q", got)
	}
	if !strings.Contains(read("figures/empty.svg"), "<svg") {
		t.Error("the chart's file is no SVG")
	}
}

func TestRunIsNamedAfterAllThatRepeatsIt(t *testing.T) {
	names := map[string]bool{}
	for _, provenance := range []Provenance{
		NewProvenance("eval", 1, "data", "v1"),
		NewProvenance("eval", 1, "data", "v1"),
		NewProvenance("study", 1, "data", "v1"),
		NewProvenance("eval", 2, "data", "v1"),
		NewProvenance("eval", 1, "other", "v1"),
		NewProvenance("eval", 1, "data", "v2"),
	} {
		names[provenance.Run] = true
	}
	if len(names) != 5 {
		t.Errorf("five different runs have the names %v", names)
	}
}
