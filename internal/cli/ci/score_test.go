package ci

import (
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
	for _, casePath := range cases {
		dir := filepath.Dir(casePath)
		read := func(name string) string { return string(testenv.Must(os.ReadFile(filepath.Join(dir, name)))(t)) }
		t.Run(filepath.Base(dir), func(t *testing.T) {
			rows := filepath.Join(dir, "rows.csv")
			match := clitest.Decode[struct{ Expect string }](t, read("case.json")).Expect == "match"
			for _, file := range testenv.Must(os.ReadDir(dir))(t) {
				path := filepath.Join(dir, file.Name())
				switch isModel := file.Name() == "model.txt" || file.Name() == "model.json"; {
				case isModel && strings.HasPrefix(filepath.Base(dir), "xgb") && strings.HasSuffix(dir, "_categorical"):
					cisave.Fails(t, cli.ExitFailed, "one-hot encode", "score", "--model", path, rows)
				case isModel && match:
					// What `model import` would store must predict the same.
					stored := testenv.WriteFile(t, "stored.txt", string(testenv.Must(models.Load(path))(t).Text()))
					agree(t, cisave.OK(t, "score", "--model", path, rows).Stdout, read("expected.csv"))
					agree(t, cisave.OK(t, "score", "--model", stored, rows).Stdout, read("expected.csv"))
					refusedWhenCut(t, strings.TrimSpace(read(file.Name())))
				default:
					cisave.Fails(t, cli.ExitFailed, "; ", "score", "--model", path, rows) // A remedy follows the semicolon.
				}
			}
		})
	}
}

func agree(t *testing.T, output, expected string) {
	t.Helper()
	got := strings.Fields(output)
	want := strings.Fields(expected)[1:]
	if len(got) != len(want) {
		t.Fatalf("%d predictions, want %d", len(got), len(want))
	}
	for i := range got {
		prediction, _, _ := strings.Cut(want[i], ",")
		if !(math.Abs(testenv.Must(strconv.ParseFloat(got[i], 64))(t)-testenv.Must(strconv.ParseFloat(prediction, 64))(t)) <= 1e-6) {
			t.Errorf("row %d: got %s, want %s", i+1, got[i], want[i])
		}
	}
}

func refusedWhenCut(t *testing.T, model string) {
	t.Helper()
	for length := len(model) - 1; length > 0; length -= len(model)/20 + 1 {
		if _, err := models.Parse([]byte(model[:length])); err == nil {
			t.Errorf("the model was accepted when cut to %d of %d bytes", length, len(model))
		}
	}
}

func TestScoreBindsColumns(t *testing.T) {
	model := func(features ...string) string {
		split := models.Split{Feature: 1, Threshold: 0.5, Missing: models.MissingNaN, Left: models.Leaf(0), Right: models.Leaf(1)}
		ensemble := models.Ensemble{Features: features, Average: true, Trees: []models.Tree{{Splits: []models.Split{split}, Leaves: []float64{0.25, 0.75}}}}
		return testenv.WriteFile(t, "model.txt", string(ensemble.Text()))
	}
	named := model("a", "lines added")
	unnamed := model("Column_0", "Column_1")
	for _, c := range [][2]string{{named, "note;Lines Added;a\nx;0,25;9\ny;;0\n"}, {unnamed, ",p,q\n0,9,0\n1,0,NaN\n"}, {unnamed, "0,1\n9,0\n0,1\n"}} {
		if got := cisave.OK(t, "score", "--model", c[0], testenv.WriteFile(t, "rows.csv", c[1])).Stdout; got != "0.25\n0.75\n" {
			t.Errorf("%q gives %q", c[1], got)
		}
	}
	for _, c := range [][3]string{
		{named, "a,b\n1,2\n", "no column is called lines_added"},
		{named, "a,lines_added\n1,2\n3,many\n", "row 3, column lines_added"},
		{unnamed, "p,q,r\n1,2,3\n", "has 3 columns"},
		{unnamed, "0.5,2\n1,2\n", "add a header row"},
	} {
		cisave.Fails(t, cli.ExitFailed, c[2], "score", "--model", c[0], testenv.WriteFile(t, "rows.csv", c[1]))
	}
}
