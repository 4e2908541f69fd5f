package lab

import (
	"bytes"
	"compress/gzip"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// python calls a function of testdata/peers.py.
func python[T any](t *testing.T, args ...string) T {
	t.Helper()
	script := filepath.Join("testdata", "peers.py")
	return clitest.Decode[T](t, testenv.Python(t, append([]string{script}, args...)...))
}

var withinAMillionth = cmpopts.EquateApprox(0, 1e-6)

func TestLearnersMatchTheirPeers(t *testing.T) {
	dir := t.TempDir()
	python[*struct{}](t, "make_tables", dir)
	for _, learner := range []string{"forest", "boost"} {
		model := filepath.Join(dir, "model.txt")
		lab.OK(t, "fit", filepath.Join(dir, "train.parquet"),
			"--label", "y", "--weight", "w", "--learner", learner, "--out", model)
		scores := cisave.OK(t, "score", "--model", model, filepath.Join(dir, "test.csv")).Stdout
		testenv.Check(t, atomicfile.WriteBytes(filepath.Join(dir, "scores.txt"), []byte(scores)))

		got := python[struct{ Difference, Ours, Peer float64 }](t, "compare_learner", dir, learner)
		t.Logf("%s: %+v", learner, got)
		if got.Difference > 1e-6 || math.Abs(got.Ours-got.Peer) > 0.005 || got.Ours < 0.8 {
			const text = "%s: LightGBM's predictions differ by %v; our AUC is %v and the peer's %v"
			t.Errorf(text, learner, got.Difference, got.Ours, got.Peer)
		}
	}
}

func TestLightGBMReadsTheEmbeddedModels(t *testing.T) {
	bundle := testenv.Must(models.Open(models.DefaultBundle))(t)
	for _, role := range models.Roles() {
		model := filepath.Join(testenv.Root(), "models", "default", bundle.Member(role).File)
		rows := filepath.Join(t.TempDir(), "rows.csv")
		want := python[[]float64](t, "predict_randomly", model, rows)
		got := clitest.Decode[[]float64](t, cisave.OK(t, "score", "--model", model, rows, "--format", "json").Stdout)
		if diff := cmp.Diff(want, got, withinAMillionth); diff != "" {
			t.Errorf("%s: %s", role, diff)
		}
	}
}

func TestPandasAndDuckDBOpenTheDataset(t *testing.T) {
	data, _ := minedDataset(t, 2, 30)
	var builds, commits, files int
	for _, project := range testenv.Must(store.Dataset(data).Load())(t) {
		builds += len(project.Builds)
		commits += len(project.Commits)
		for _, commit := range project.Commits {
			files += len(commit.Files)
		}
	}
	want := [3]int{builds, commits, files}
	if got := python[[2][3]int](t, "count_rows", data); got != [2][3]int{want, want} {
		t.Errorf("they count %v, want %v", got, want)
	}
}

func TestParquetImportsLikeCSV(t *testing.T) {
	t.Run("synthetic", func(t *testing.T) {
		_, corpus := importedDataset(t, 1, 20)
		expectParquetImportsLikeCSV(t, corpus.Builds)
	})
	t.Run("real", func(t *testing.T) {
		expectParquetImportsLikeCSV(t, testenv.Shared(t, "data", "travistorrent", "okhttp.csv.gz"))
	})
}

func expectParquetImportsLikeCSV(t *testing.T, source string) {
	t.Helper()
	imported := func(file string) []*datasets.Project {
		data := t.TempDir()
		lab.OK(t, "import", "travistorrent", file, "--out", data)
		return testenv.Must(store.Dataset(data).Projects())(t)
	}
	want := imported(source)
	files := python[[]string](t, "to_parquet", source, t.TempDir())
	for _, file := range files {
		if diff := cmp.Diff(want, imported(file), cmpopts.EquateNaNs()); diff != "" || len(files) != 3 {
			t.Errorf("%s: %.2000s", file, diff)
		}
	}
}

func TestGateTrainedInPythonReplacesOurs(t *testing.T) {
	data, corpus := minedDataset(t, 1, 80)
	project := testenv.Must(store.Dataset(data).Load())(t)[0]
	table := filepath.Join(t.TempDir(), "features.parquet")
	lab.OK(t, "features", data, "--model", "default", "--out", table)
	for library, file := range map[string]string{"lightgbm": "gate.txt", "xgboost": "gate.json"} {
		model := filepath.Join(t.TempDir(), file)
		bundle := filepath.Join(t.TempDir(), "bundle")
		want := python[[]float64](t, "train_gate", table, library, model)
		lab.OK(t, "model", "import", model, "--into", bundle, "--threshold", "0.2")

		engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(bundle))(t)))(t)
		policy := infer.Policy{Gate: infer.GateSetting{Gate: infer.GateCISave}}
		replay.Walk(project, func(build int, request infer.Request, history *features.History) {
			got := infer.Decide(engine.Situation(request, history), policy).Risk
			if infer.Judgeable(request.Change) && !cmp.Equal(got, want[build], withinAMillionth) {
				t.Errorf("%s, build %d: the risk is %v, and %v in Python", library, build, got, want[build])
			}
		})
		decided := cisave.OK(t, "decide", "-C", corpus.Checkouts[0], "--base", "HEAD~1",
			"--model", bundle, "--no-guards", "--format", "json")
		plan := clitest.Decode[infer.Plan](t, decided.Stdout)
		if plan.Risk == nil || (*plan.Risk < 0.2) != (plan.Action == infer.Skip) {
			t.Errorf("%s: got %+v", library, plan)
		}
	}
}

// expectScorerAgrees evaluates a dataset, and has the independent scorer work out the figures from decisions.csv.
// builds is the folder of the tables that the dataset came from.
func expectScorerAgrees(t *testing.T, data, builds string, flags ...string) {
	t.Helper()
	scorer := testenv.Shared(t, "score", "builds.py")
	out := t.TempDir()
	lab.OK(t, append([]string{"eval", data, "--out", out, "--no-guards"}, flags...)...)
	decisions := filepath.Join(out, "decisions.csv")
	scores := python[map[string]map[string]float64](t, "score_decisions", scorer, decisions, builds)

	settings := clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json")).Settings
	for _, setting := range settings {
		want := map[string]float64{
			"projects":   float64(len(setting.Projects)),
			"saved":      float64(setting.SavedDuration),
			"seen":       float64(setting.ObservedBuildFailures),
			"first_seen": float64(setting.ObservedFirstFailures),
			"p10_seen":   float64(setting.P10Observed),
			"mean_saved": float64(setting.MeanSaved),
			"mean_seen":  float64(setting.MeanObserved),
		}
		if diff := cmp.Diff(want, scores[setting.Setting], cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s: %s", setting.Setting, diff)
		}
	}
	if len(settings) == 0 || len(settings) != len(scores) {
		t.Errorf("%d settings were measured and %d scored", len(settings), len(scores))
	}
}

func TestIndependentScorerAgrees(t *testing.T) {
	realBuilds := testenv.Shared(t, "data", "travistorrent")

	// Synthetic projects have repositories, so every technique decides something.
	data, corpus := minedDataset(t, 3, 60)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	testenv.Must(writer.Write([]byte(readFile(t, corpus.Builds))))(t)
	testenv.Check(t, writer.Close())
	expectScorerAgrees(t, data, filepath.Dir(testenv.WriteFile(t, "builds.csv.gz", zipped.String())))

	// Real ones have odd durations and lines.
	data = t.TempDir()
	tables := testenv.Must(filepath.Glob(filepath.Join(realBuilds, "[a-d]*.csv.gz")))(t)
	lab.OK(t, append([]string{"import", "travistorrent", "--out", data}, tables...)...)
	expectScorerAgrees(t, data, realBuilds, "--technique", "subsequent_failures", "--model", "default")
}

func TestIndependentScorerAgreesOnOrders(t *testing.T) {
	scorer := testenv.Shared(t, "score", "tests.py")
	testenv.PythonPath(t)
	data := t.TempDir()
	out := t.TempDir()
	files := []string{
		testenv.Shared(t, "data", "tests", "zhao23", "jhy+jsoup.csv.gz"),
		// This one has builds that list different tests, and failures that last.
		testenv.Shared(t, "data", "tests", "coleman", "square+retrofit.csv.gz"),
	}
	lab.OK(t, append([]string{"import", "tests", "--out", data}, files...)...)
	lab.OK(t, "import", "changes", testenv.Shared(t, "data", "git", "jhy+jsoup"), "--out", data)
	asked := []string{"cisave", "theoselect_prio", "googletcp"}
	lab.OK(t, "eval", data, "--out", out, "--no-guards", "--technique", strings.Join(asked, ","), "--recall", "0.8")

	settings := clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json")).Tests.Settings
	for project, file := range files {
		want := map[string][]float64{}
		for _, setting := range settings {
			strategy, _, _ := strings.Cut(setting.Setting, "@")
			if !slices.Contains(asked, strategy) {
				continue // The baselines are measured too, but their orders are not written.
			}
			own := setting.Projects[project]
			want[strategy] = []float64{
				float64(own.APFD.Value),
				float64(own.APFDc.Value),
				float64(own.APFDcNew.Value),
				float64(own.SavedTime),
				float64(own.Caught.Value),
				float64(own.CaughtNew.Value),
			}
		}
		got := python[map[string][]float64](t, "score_orders", scorer, file, filepath.Join(out, "orders.csv"))
		const savedTime = 3
		if diff := cmp.Diff(want, got, withinAMillionth); diff != "" || len(got) != 3 || got["cisave"][savedTime] == 0 {
			t.Errorf("%s: got %v: %s", file, got, diff)
		}
	}
}
