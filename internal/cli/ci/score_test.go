package ci

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// The expected values are the predictions of LightGBM and XGBoost themselves.
func TestRealModels(t *testing.T) {
	cases := testenv.Must(filepath.Glob(filepath.Join(testenv.Shared(t, "models"), "*", "case.json")))(t)
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range cases {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) { checkModelCase(t, dir) })
	}
}

// checkModelCase gives every file of a case's folder to score as the model. Only a real one may be accepted.
func checkModelCase(t *testing.T, dir string) {
	rows := filepath.Join(dir, "rows.csv")
	description := clitest.Decode[struct{ Expect string }](t, readFile(t, filepath.Join(dir, "case.json")))
	isCategoricalXGBoost := strings.HasPrefix(filepath.Base(dir), "xgb") && strings.HasSuffix(dir, "_categorical")

	for _, file := range testenv.Must(os.ReadDir(dir))(t) {
		path := filepath.Join(dir, file.Name())
		isModel := file.Name() == "model.txt" || file.Name() == "model.json"
		switch {
		case isModel && isCategoricalXGBoost:
			cisave.Fails(t, cli.ExitFailed, "one-hot encode", "score", "--model", path, rows)
		case isModel && description.Expect == "match":
			expected := readFile(t, filepath.Join(dir, "expected.csv"))
			expectPredictions(t, cisave.OK(t, "score", "--model", path, rows).Stdout, expected)

			// What `model import` would store must predict the same.
			model := testenv.Must(models.Load(path))(t)
			stored := testenv.WriteFile(t, "stored.txt", string(model.Text()))
			expectPredictions(t, cisave.OK(t, "score", "--model", stored, rows).Stdout, expected)
			expectRefusedWhenCut(t, strings.TrimSpace(readFile(t, path)))
		default:
			// A remedy follows the semicolon.
			cisave.Fails(t, cli.ExitFailed, "; ", "score", "--model", path, rows)
		}
	}
}

// expectPredictions compares score's output with the first column of a table that has a header.
func expectPredictions(t *testing.T, output, expected string) {
	t.Helper()
	const tolerance = 1e-6
	lines := strings.Fields(output)
	rows := strings.Fields(expected)[1:]
	if len(lines) != len(rows) {
		t.Fatalf("%d predictions, want %d", len(lines), len(rows))
	}
	for i, line := range lines {
		firstCell, _, _ := strings.Cut(rows[i], ",")
		got := testenv.Must(strconv.ParseFloat(line, 64))(t)
		want := testenv.Must(strconv.ParseFloat(firstCell, 64))(t)
		if !(math.Abs(got-want) <= tolerance) {
			t.Errorf("row %d: got %v, want %v", i+1, got, want)
		}
	}
}

func expectRefusedWhenCut(t *testing.T, model string) {
	t.Helper()
	for length := len(model) - 1; length > 0; length -= len(model)/20 + 1 {
		if _, err := models.Parse([]byte(model[:length])); err == nil {
			t.Errorf("the model was accepted when cut to %d of %d bytes", length, len(model))
		}
	}
}

// writeStump writes a model that gives 0.25 if its second feature is at most 0.5, and otherwise 0.75.
func writeStump(t *testing.T, features ...string) string {
	split := models.Split{
		Feature:   1,
		Threshold: 0.5,
		Missing:   models.MissingNaN,
		Left:      models.Leaf(0),
		Right:     models.Leaf(1),
	}
	tree := models.Tree{Splits: []models.Split{split}, Leaves: []float64{0.25, 0.75}}
	ensemble := models.Ensemble{Features: features, Average: true, Trees: []models.Tree{tree}}
	return testenv.WriteFile(t, "model.txt", string(ensemble.Text()))
}

func TestScoreBindsColumns(t *testing.T) {
	named := writeStump(t, "a", "lines added")
	unnamed := writeStump(t, "Column_0", "Column_1")

	for _, c := range []struct{ model, rows string }{
		{named, "note;Lines Added;a\nx;0,25;9\ny;;0\n"},
		{unnamed, ",p,q\n0,9,0\n1,0,NaN\n"},
		{unnamed, "0,1\n9,0\n0,1\n"},
	} {
		rows := testenv.WriteFile(t, "rows.csv", c.rows)
		if got := cisave.OK(t, "score", "--model", c.model, rows).Stdout; got != "0.25\n0.75\n" {
			t.Errorf("%q gives %q", c.rows, got)
		}
	}

	for _, c := range []struct{ model, rows, message string }{
		{named, "a,b\n1,2\n", "no column is called lines_added"},
		{named, "a,lines_added\n1,2\n3,many\n", "row 3, column lines_added"},
		{unnamed, "p,q,r\n1,2,3\n", "has 3 columns"},
		{unnamed, "0.5,2\n1,2\n", "add a header row"},
	} {
		rows := testenv.WriteFile(t, "rows.csv", c.rows)
		cisave.Fails(t, cli.ExitFailed, c.message, "score", "--model", c.model, rows)
	}
}

func TestScoreKeepsTheOrderOfALongTable(t *testing.T) {
	var table, want strings.Builder
	table.WriteString("a,b\n")
	for row := range 100_000 {
		isHigh := row % 7 / 6
		fmt.Fprintf(&table, "0,%d\n", isHigh)
		fmt.Fprintln(&want, 0.25+0.5*float64(isHigh))
	}
	rows := testenv.WriteFile(t, "rows.csv", table.String())
	if cisave.OK(t, "score", "--model", writeStump(t, "a", "b"), rows).Stdout != want.String() {
		t.Error("the scores differ")
	}
}

func TestScoreNamesTheFirstFaultOfALongTable(t *testing.T) {
	good := strings.Repeat("0,1\n", 20_000)
	rows := testenv.WriteFile(t, "rows.csv", "a,b\n"+good+"0,first\n"+good+"0,second\n0\n")
	cisave.Fails(t, cli.ExitFailed, `row 20002, column b: "first"`, "score", "--model", writeStump(t, "a", "b"), rows)
}
