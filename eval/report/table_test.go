package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/testenv"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		format Format
		number eval.Number
		want   string
	}{
		{format: Count, number: 1234567, want: "1,234,567"},
		{format: Share, number: 0.1234, want: "12.3%"},
		{format: Share, number: eval.Undefined(), want: "-"},
		{format: Decimal, number: 0.5, want: "0.500"},
		{format: Small, number: 0.00126, want: "0.0013"},
		{format: Signed, number: 0.5, want: "+0.50"},
		{format: Points, number: 0, want: "0"},
		{format: Points, number: -0.00004, want: "-0.004"},
		{format: Points, number: 0.0123, want: "+1.2"},
		{format: Significant, number: 123456, want: "123000"},
		{format: Significant, number: 0.0000123456, want: "0.0000123"},
		{format: PValue, number: 0.0004, want: "<0.001"},
		{format: PValue, number: 0.04, want: "0.040"},
	} {
		if got := Display(c.format, c.number); got != c.want {
			t.Errorf("%v reads %q, want %q", c.number, got, c.want)
		}
	}
}

type result struct {
	project string
	saved   eval.Estimate
}

func (r result) row() []Cell {
	return []Cell{Text("Project", r.project), Interval("Saved at 96%", Share, r.saved)}
}

func twoResults() Table {
	return NewTable("results", "Two results.", []result{
		{project: "=1+1", saved: eval.Estimate{Value: 0.25, Interval: eval.NewInterval(0.125, 0.5)}},
		{project: "shop", saved: eval.Estimate{Value: 0.75, Interval: eval.NoInterval()}},
	}, result.row)
}

func csvOf(t *testing.T, table Table) string {
	t.Helper()
	var out strings.Builder
	testenv.Check(t, table.WriteCSV(&out, "run-1"))
	return out.String()
}

const resultsHeader = "project,saved_at_96,saved_at_96_low,saved_at_96_high,run\n"

func TestCSVHasThreeColumnsForAnIntervalAndNoFormula(t *testing.T) {
	const want = resultsHeader + "'=1+1,0.25,0.125,0.5,run-1\nshop,0.75,,,run-1\n"
	if got := csvOf(t, twoResults()); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestEmptyTableKeepsItsHeader(t *testing.T) {
	if got := csvOf(t, NewTable("results", "", nil, result.row)); got != resultsHeader {
		t.Errorf("got %q", got)
	}
}

func TestJSONHasTheColumnsOfTheCSV(t *testing.T) {
	const want = `[{"project":"=1+1","saved_at_96":0.25,"saved_at_96_high":0.5,"saved_at_96_low":0.125},` +
		`{"project":"shop","saved_at_96":0.75,"saved_at_96_high":null,"saved_at_96_low":null}]`
	if got := string(testenv.Must(json.Marshal(twoResults()))(t)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestCellShowsOnlyAnIntervalThatExists(t *testing.T) {
	rows := twoResults().Rows
	if got := rows[0][1].Range(); got != "12.5% to 50.0%" {
		t.Errorf("the first interval reads %q", got)
	}
	if got := rows[1][1].Range() + Number("Builds", Count, 3).Range(); got != "" {
		t.Errorf("cells without an interval show %q", got)
	}
}
