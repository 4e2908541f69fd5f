package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// decideInShop returns the plan for a change to code that no guard stops.
func decideInShop(t *testing.T, flags ...string) plans.Plan {
	t.Helper()
	shop := jobtest.NewShop(t)
	shop.Commit("Change the rate", jobtest.Code)
	args := []string{"decide", "-C", shop.Dir, "--base", "main", "--history", t.TempDir(), "--format", "json"}
	return clitest.Decode[plans.Plan](t, cisave.OK(t, append(args, flags...)...).Stdout)
}

// gateMetrics replays a bundle's gate at a recall of 0.8.
func gateMetrics(t *testing.T, data, bundle string, flags ...string) eval.Metrics {
	t.Helper()
	args := []string{"eval", data, "--model", bundle, "--out", t.TempDir(), "--technique", "cisave", "--recall", "0.8"}
	return labJSON[eval.Metrics](t, slices.Concat(args, flags, []string{"--no-guards"})...)
}

func TestShippedLearnersGiveCalibratedGates(t *testing.T) {
	interpreter := testenv.PythonPath(t)
	t.Setenv("OMP_NUM_THREADS", "1")
	data, _ := minedDataset(t, 2, 120)
	for _, library := range []string{"lightgbm", "xgboost"} {
		script := filepath.Join(testenv.Root(), "integrations", "learners", "fit_"+library+".py")
		learner := fmt.Sprintf("'%s' '%s' {rows} {model}", interpreter, script)
		folder := t.TempDir()
		lab.OK(t, "train", data, "--only-gate", "--learner", learner, "--out", folder)

		gate := testenv.Must(models.Open(folder))(t).Gate
		if gate.Training.Origin != models.FromCommand || len(gate.Calibration) == 0 || gate.Scaling.Slope == 0 {
			t.Errorf("%s gives %+v", library, gate)
		}
	}
}

func TestLearnerThatFailsIsNamed(t *testing.T) {
	data, _ := minedDataset(t, 1, 40)
	train := func(learner string) []string {
		return []string{"train", data, "--only-gate", "--learner", learner, "--out", t.TempDir()}
	}
	lab.Fails(t, cli.ExitUsage, "must have {rows} and {model}", train("python fit.py")...)
	lab.Fails(t, cli.ExitFailed, "no memory", train("sh -c 'echo no memory; exit 3' {rows} {model}")...)
	lab.Fails(t, cli.ExitFailed, "no usable model", train("true {rows} {model}")...)
}

func TestImportedGateClaimsARecallOnlyOnceCalibrated(t *testing.T) {
	testenv.PythonPath(t)
	data, _ := minedDataset(t, 3, 120)
	table := filepath.Join(t.TempDir(), "rows.parquet")
	model := filepath.Join(t.TempDir(), "gate.txt")
	lab.OK(t, "features", data, "--training", "gate", "--project", "*/project-1", "--out", table)
	toSliceBy := python[[]string](t, "fit_gate", table, model)
	for _, column := range []string{"project", "build", "failed", "weight", "fold", "started_at", "line", "seconds"} {
		if !slices.Contains(toSliceBy, column) {
			t.Errorf("the table lacks %s among %v", column, toSliceBy)
		}
	}

	uncalibrated := filepath.Join(t.TempDir(), "bundle")
	lab.OK(t, "model", "import", model, "--into", uncalibrated)
	jobtest.ExpectPlan(t, decideInShop(t, "--model", uncalibrated, "--recall", "0.1"), infer.Run, "not calibrated")

	calibrated := filepath.Join(t.TempDir(), "bundle")
	lab.OK(t, "model", "import", model, "--into", calibrated, "--trained-on", table, "--calibrate", data)
	training := testenv.Must(models.Open(calibrated))(t).Gate.Training
	got := fmt.Sprint(training.Projects, training.CalibratedOn)
	if got != "[synthetic/project-1] [synthetic/project-2 synthetic/project-3]" {
		t.Errorf("it was trained and calibrated on %s", got)
	}

	without := gateMetrics(t, data, uncalibrated).Settings[0]
	with := gateMetrics(t, data, calibrated).Settings[0]
	if with.SavedDuration <= without.SavedDuration {
		t.Errorf("it saves %v with calibration, and %v without", with.SavedDuration, without.SavedDuration)
	}
}

func TestWarningOfALeakFollowsTheModelsThatDecide(t *testing.T) {
	data, _ := minedDataset(t, 2, 60)
	bundle := t.TempDir()
	builds := testenv.Must(store.Dataset(data).Load())(t)[0].Builds
	split := builds[len(builds)/2].StartedAt.Format("2006-01-02")
	lab.OK(t, "train", data, "--only-gate", "--project", "*/project-1", "--until", split, "--out", bundle)

	for flags, want := range map[string]string{
		"--project */project-1":                  "[cisave]",
		"--project !*/project-1":                 "[]",
		"--project */project-1 --since " + split: "[]",
	} {
		metrics := gateMetrics(t, data, bundle, append(strings.Fields(flags), "--technique", "hybridcisave")...)
		if got := fmt.Sprint(metrics.Flattered); got != want {
			t.Errorf("%s flatters %s, want %s", flags, got, want)
		}
	}
}

func TestRequireBetterGatesAPromotion(t *testing.T) {
	data, _ := minedDataset(t, 1, 400)
	useless := filepath.Join(t.TempDir(), "bundle")
	lab.OK(t, "model", "import", testenv.WriteFile(t, "gate.txt", constantModel("unproven_lines")), "--into", useless)
	out := t.TempDir()
	compare := func(a, b string) []string {
		return []string{
			"eval", data, "--model", a, "--model", b, "--out", out, "--target=0.8", "--no-guards", "--require-better",
		}
	}

	lab.OK(t, compare(useless, "default")...)
	comparison := clitest.Decode[eval.Comparison](t, readFile(t, out, "comparison.json"))
	if saved := comparison.Parts[0].Measures[0]; !comparison.Better || saved.BMinusA.Interval.Low() <= 0 {
		t.Errorf("got %+v", comparison)
	}
	checkReport(t, filepath.Join(out, "b"))
	for _, notBetter := range []string{useless, "default"} {
		if result := lab.Run(t, compare("default", notBetter)...); result.Code != cli.ExitFailed {
			t.Errorf("%s gives %+v", notBetter, result)
		}
	}
}

func TestScoresOfRisksMatchScikitLearn(t *testing.T) {
	testenv.PythonPath(t)
	data, _ := minedDataset(t, 1, 150)
	out := t.TempDir()
	metrics := labJSON[eval.Metrics](t, "eval", data, "--out", out, "--technique", "cisave", "--recall", "0.95")

	scores := metrics.Settings[0].Risks
	got := []float64{float64(scores.AUC), float64(scores.LogLoss)}
	want := python[[]float64](t, "score_risks", filepath.Join(out, "risks.csv"))
	if diff := cmp.Diff(want, got, withinAMillionth); diff != "" {
		t.Error(diff)
	}
}

func TestOwnFeatureReachesTheDecision(t *testing.T) {
	data, _ := minedDataset(t, 2, 200)
	// This feature gives the outcome away, so that the gate is sure to use it.
	table := "project,build,Runner load\n"
	for _, project := range testenv.Must(store.Dataset(data).Load())(t) {
		for _, build := range project.Builds {
			table += fmt.Sprintf("%s,%d,%d\n", project.Name, build.ID, map[bool]int{true: 9}[build.Failed])
		}
	}
	lab.OK(t, "import", "features", testenv.WriteFile(t, "load.csv", table), "--feature", "Runner load", "--out", data)
	bundle := t.TempDir()
	lab.OK(t, "train", data, "--only-gate", "--min-leaf", "10", "--out", bundle)

	flags := []string{"--model", bundle, "--threshold", "0.5"}
	jobtest.ExpectPlan(t, decideInShop(t, append(flags, "--feature", "runner_load=0")...), infer.Skip, "")
	jobtest.ExpectPlan(t, decideInShop(t, append(flags, "--feature", "runner_load=9")...), infer.Run, "")
	jobtest.ExpectPlan(t, decideInShop(t, flags...), infer.Run, "--feature NAME=VALUE")
}

func TestSearchKeepsOneOfTheSettings(t *testing.T) {
	data, _ := minedDataset(t, 3, 120)
	// No tree can split with so many rows in a leaf, so the other value must win.
	bundle := labJSON[models.Bundle](t, "train", data, "--only-gate", "--min-leaf", "100000,40", "--trees", "20",
		"--out", t.TempDir())
	if settings := bundle.Gate.Training.Settings; !strings.Contains(settings, "--min-leaf 40 ") {
		t.Errorf("it chose %s", settings)
	}
}

func TestExplainedRiskMatchesLightGBM(t *testing.T) {
	testenv.PythonPath(t)
	plan := decideInShop(t, "--explain-risk")
	var names, values []string
	var got []float64
	for _, feature := range plan.Explanation.Features {
		value := "NaN"
		if feature.Value != nil {
			value = strconv.FormatFloat(*feature.Value, 'g', -1, 64)
		}
		names = append(names, feature.Name)
		values = append(values, value)
		got = append(got, *feature.Contribution)
	}
	got = append(got, *plan.Explanation.Expected)

	bundle := testenv.Must(models.Open(models.DefaultBundle))(t)
	model := filepath.Join(testenv.Root(), "models", "default", bundle.Gate.File)
	rows := testenv.WriteFile(t, "rows.csv", strings.Join(names, ",")+"\n"+strings.Join(values, ",")+"\n")
	if diff := cmp.Diff(python[[][]float64](t, "contribute", model, rows)[0], got, withinAMillionth); diff != "" {
		t.Error(diff)
	}
	if plan.Bundle.Digest != bundle.Digest {
		t.Errorf("the plan names the bundle %+v, want %s", plan.Bundle, bundle.Digest)
	}
	scores := cisave.OK(t, "score", "--model", "default", rows, "--format", "json").Stdout
	if diff := cmp.Diff([]float64{*plan.Risk}, clitest.Decode[[]float64](t, scores), withinAMillionth); diff != "" {
		t.Errorf("score and decide differ: %s", diff)
	}
}

func TestContributionsMatchLightGBMOnItsOwnModels(t *testing.T) {
	testenv.PythonPath(t)
	for _, name := range []string{"binary", "categorical", "dart", "zero_as_missing"} {
		folder := testenv.Shared(t, "models", "lgb_"+name)
		modelFile := filepath.Join(folder, "model.txt")
		rowsFile := filepath.Join(folder, "rows.csv")
		model := testenv.Must(models.Load(modelFile))(t)

		var got [][]float64
		for _, line := range strings.Fields(string(testenv.Must(os.ReadFile(rowsFile))(t)))[1:] {
			var row []float64
			for cell := range strings.SplitSeq(line, ",") {
				row = append(row, testenv.Must(strconv.ParseFloat(cell, 64))(t))
			}
			got = append(got, model.Contributions(row))
		}
		want := python[[][]float64](t, "contribute", modelFile, rowsFile)
		if !cmp.Equal(want, got, cmpopts.EquateApprox(0, 1e-6)) {
			t.Errorf("the contributions of %s differ", name)
		}
	}
}
