package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/importing"
	"github.com/cisave/cisave/internal/lab/mining"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

var (
	lab    = clitest.Runner{Program: Command}
	cisave = clitest.Runner{Program: ci.Command}
)

func importedDataset(t *testing.T, projects, builds int) (string, synthetic.Corpus) {
	t.Helper()
	data := t.TempDir()
	corpus := testenv.Must(synthetic.Generate(t.Context(), t.TempDir(), projects, builds, 1))(t)
	lab.OK(t, "import", "travistorrent", corpus.Builds, "--out", data)
	return data, corpus
}

func minedDataset(t *testing.T, projects, builds int) (string, synthetic.Corpus) {
	t.Helper()
	data, corpus := importedDataset(t, projects, builds)
	lab.OK(t, "mine", data, "--repos", corpus.Repos)
	return data, corpus
}

func readFile(t *testing.T, elem ...string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(elem...)))(t))
}

// contents returns every file below a folder, by its path from there.
func contents(t *testing.T, dir string) gittest.Files {
	t.Helper()
	files := gittest.Files{}
	testenv.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = readFile(t, dir, path)
		}
		return err
	}))
	return files
}

// constantModel returns the text of a LightGBM model that names one feature, and always gives a half.
func constantModel(feature string) string {
	model := models.Ensemble{Features: []string{feature}, Sigmoid: 1, Trees: []models.Tree{{Leaves: []float64{0}}}}
	return string(model.Text())
}

// labJSON runs a command of cisave-lab that must succeed, and decodes what it prints with --format json.
func labJSON[T any](t *testing.T, args ...string) T {
	t.Helper()
	return clitest.Decode[T](t, lab.OK(t, slices.Concat(args, []string{"--format", "json"})...).Stdout)
}

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many models, in ways that other tests cover")
	}
	result := lab.OK(t, "demo")
	if !strings.Contains(result.Stderr, "with 3 left out") || !strings.Contains(result.Stdout, "--- FAIL: TestTax") {
		t.Errorf("no narrowed run has caught the fault:\n%s%s", result.Stdout, result.Stderr)
	}
	out := result.Stdout
	skip := strings.Index(out, "decision: skip")
	run := strings.Index(out, "decision: run")
	if !strings.HasPrefix(out, syntheticNotice) || !strings.Contains(out, "hybridcisave@") || skip < 0 || run < skip {
		t.Errorf("the demo printed:\n%s", out)
	}
}

func TestHelpOfTheProgramAndItsTrainingCommands(t *testing.T) {
	clitest.Golden(t, "lab-help", lab.OK(t, "--help").Stdout)
	for _, command := range []string{"demo", "features", "train", "faults"} {
		clitest.Golden(t, command+"-help", lab.OK(t, command, "--help").Stdout)
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	outputs := func(threads int) gittest.Files {
		runtime.GOMAXPROCS(threads)
		data, _ := minedDataset(t, 3, 40)
		lab.OK(t, "features", data, "--out", filepath.Join(data, "features.parquet"))
		lab.OK(t, "train", data, "--out", filepath.Join(data, "bundle"))
		lab.OK(t, "eval", data, "--out", filepath.Join(data, "results"), "--no-guards")
		return contents(t, data)
	}
	one := outputs(1)
	many := outputs(6)
	for path := range one {
		if one[path] != many[path] || len(one) != len(many) {
			t.Errorf("%s differs", path)
		}
	}
}

func TestProjectWithoutARepositoryIsNeverSkipped(t *testing.T) {
	data, corpus := importedDataset(t, 3, 40)
	// Nothing is mined yet.
	for _, command := range []string{"features", "train", "eval"} {
		notes := lab.OK(t, command, data, "--out", filepath.Join(t.TempDir(), "out")).Stderr
		if !strings.Contains(notes, "no facts from git") {
			t.Errorf("%s says %q", command, notes)
		}
	}

	// The list is as a spreadsheet on Windows might save it.
	list := testenv.WriteFile(t, "repos.tsv", "\ufeffproject\tpath\r\n\r\n"+
		"Synthetic/Project-1\t"+corpus.Checkouts[0]+"\r\n"+
		"synthetic/project-2\t"+corpus.Checkouts[1]+" \r\n"+
		"synthetic/project-3\tnowhere\r\n")
	notes := lab.OK(t, "mine", data, "--repos", list).Stderr
	if !strings.Contains(notes, `"synthetic/project-3" was not mined`) {
		t.Errorf("mine says %q", notes)
	}

	metrics := labJSON[eval.Metrics](t, "eval", data, "--out", t.TempDir(), "--no-guards",
		"--technique", "cisave,hybridcisave", "--threshold", "1")
	for i, name := range []string{"cisave@risk1", "hybridcisave@1"} {
		got := metrics.Settings[i]
		skipsOnlyMined := got.Projects[0].Skipped > 0 && got.Projects[2].Skipped == 0
		if got.Setting != name || !skipsOnlyMined || len(metrics.InSample) != 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestDamagedRepositoryStopsNoOtherProject(t *testing.T) {
	data, corpus := importedDataset(t, 2, 20)
	damaged := gittest.New(t)
	head := damaged.Commit("Start", gittest.Files{"a/b": "c"})
	damaged.RemoveObject("HEAD:a")
	builds := "tr_build_id,gh_project_name,tr_status,tr_duration,git_trigger_commit\n1,damaged,passed,1," + head
	lab.OK(t, "import", "travistorrent", "--out", data, testenv.WriteFile(t, "b.csv", builds))

	list := testenv.WriteFile(t, "repos.tsv", "damaged\t"+damaged.Dir+"\nsynthetic/project-2\t"+corpus.Checkouts[1])
	projects := labJSON[mining.Report](t, "mine", data, "--repos", list).Projects
	if !strings.Contains(projects[0].Problem, "git diff-tree") || projects[2].MinedBuilds != projects[2].Builds {
		t.Errorf("got %+v", projects)
	}
}

func TestFailedTestsImportedLaterAreResolvedByMiningAgain(t *testing.T) {
	data, corpus := minedDataset(t, 1, 40)
	before := labJSON[mining.Report](t, "mine", data, "--repos", corpus.Repos)
	failed := before.FailedBuilds
	if failed == 0 || before.Projects[0].NewCommits != 0 {
		t.Fatalf("before the import, got %+v", before)
	}

	// Each build names one test that exists, and one that does not. Only the failed builds keep theirs.
	table := "tr_build_id,test\n9999,tests/test_part5.py\n"
	for build := 1; build <= before.Builds; build++ {
		table += fmt.Sprintf("%d,test_part5\n%d,nonsense\n", build, build)
	}
	out := lab.OK(t, "import", "tests", testenv.WriteFile(t, "synthetic+project-1.csv", table), "--out", data).Stdout
	if !strings.Contains(out, fmt.Sprint("kept ", 2*failed)) {
		t.Errorf("the import says %q", out)
	}

	after := labJSON[mining.Report](t, "mine", data, "--repos", corpus.Repos)
	newNames := after.Names - before.Names
	newlyResolved := after.ResolvedNames - before.ResolvedNames
	if after.Projects[0].NewCommits != failed || newNames != 2*failed || newlyResolved != failed {
		t.Errorf("went from %+v to %+v", before, after)
	}
}

func TestOneProjectGetsARecommendation(t *testing.T) {
	data, _ := minedDataset(t, 1, 300)
	out := t.TempDir()
	flags := []string{"--out", out, "--no-guards", "--technique", "cisave", "--recall", "0.99", "--target", "0.8"}
	text := lab.OK(t, append([]string{"eval", data}, flags...)...).Stdout
	metrics := clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json"))
	advice := metrics.Recommendation
	if metrics.Model != models.DefaultBundle || advice.Earlier.Builds+advice.Later.Builds != metrics.Coverage.Builds {
		t.Errorf("with the model %s, got %+v", metrics.Model, advice)
	}
	if *advice.Recall < 0.8 || advice.Earlier.Seen.Value < 0.8 || advice.Later.Saved.Value == 0 {
		t.Errorf("for a target of 0.8, got %+v", advice)
	}
	if !strings.Contains(text, fmt.Sprint("--select all --recall ", *advice.Recall)) {
		t.Errorf("it prints:\n%s", text)
	}

	short, _ := minedDataset(t, 1, 20)
	if text := lab.OK(t, "eval", short, "--out", out).Stdout; !strings.Contains(text, "no recommendation") {
		t.Errorf("twenty builds give:\n%s", text)
	}
}

func TestEvalSaysWhenItFlatters(t *testing.T) {
	data, _ := minedDataset(t, 2, 40)
	bundle := t.TempDir()
	trained := lab.OK(t, "train", data, "--out", bundle, "--folds", "0")
	clitest.Golden(t, "train-stderr", trained.Stderr)

	result := lab.OK(t, "eval", data, "--model", bundle, "--out", t.TempDir(),
		"--technique", "jin20_safe", "--format", "json")
	metrics := clitest.Decode[eval.Metrics](t, result.Stdout)
	if len(metrics.InSample) != 2 || !strings.Contains(result.Stderr, "flatter") || !metrics.Guards {
		t.Errorf("in sample: %v; it says %q", metrics.InSample, result.Stderr)
	}
}

func TestAbdalkareem20LearnsWhatAuthorsSkip(t *testing.T) {
	var list string
	for project := range 2 {
		repo := gittest.New(t)
		for i := range 20 {
			repo.Commit("Update notes [ci skip]", gittest.Files{"README.md": fmt.Sprint(project, i)})
			repo.Commit("Update logic", gittest.Files{"a.py": fmt.Sprint("x = ", i)})
		}
		list += fmt.Sprintf("project-%d;%s;a remark\n;;\n", project, repo.Dir)
	}
	data, _ := minedDataset(t, 1, 20)
	listFile := testenv.WriteFile(t, "list.csv", list)
	bundle := labJSON[models.Bundle](t, "train", data, "--ci-skip", listFile, "--out", t.TempDir())

	var words []string
	for _, term := range bundle.Vocabulary {
		words = append(words, term.Word)
	}
	training := bundle.Abdalkareem20.Training
	if training.Rows != 80 || *training.AUC < 0.99 || strings.Join(words, " ") != "update logic notes" {
		t.Errorf("trained on %+v with the words %v", training, words)
	}
}

func TestFitOnAnyTable(t *testing.T) {
	// The table has a title, semicolons, decimal commas and a column of text.
	table := "Export\n\n;note;Size;Outcome\n"
	for i := range 100 {
		table += fmt.Sprintf("%d;run %d;%d,5;%s\n", i, i, i%2, []string{"passed", "FAILED"}[i%2])
	}
	model := filepath.Join(t.TempDir(), "model.txt")
	fit := []string{"fit", "--label", "outcome", "--learner", "forest", "--trees", "5", "--out", model}
	lab.OK(t, append(fit, testenv.WriteFile(t, "t.csv", table))...)
	rows := testenv.WriteFile(t, "rows.csv", "size\n0.5\n1.5\n")
	if got := cisave.OK(t, "score", "--model", model, rows).Stdout; got != "0\n1\n" {
		t.Errorf("the model gives %q", got)
	}

	for want, broken := range map[string]string{
		"row 4, column Size": strings.Replace(table, "0,5", "#DIV/0!", 1),
		"is infinite":        strings.Replace(table, "0,5", "inf", 1),
		"both classes":       strings.ReplaceAll(table, "FAILED", "0"),
		"needs a label":      strings.Replace(table, "FAILED", "", 1),
	} {
		lab.Fails(t, cli.ExitFailed, want, append(fit, testenv.WriteFile(t, "t.csv", broken))...)
	}
}

func TestFailedCommandsChangeNothing(t *testing.T) {
	data, corpus := minedDataset(t, 1, 20)
	bundle := filepath.Join(data, "bundle")
	lab.OK(t, "train", data, "--out", bundle)
	builds := readFile(t, corpus.Builds)
	var (
		otherBuilds   = testenv.WriteFile(t, "other.csv", strings.ReplaceAll(builds, "synthetic/", "other/"))
		cutBuilds     = testenv.WriteFile(t, "cut.csv", builds[:len(builds)-20])
		otherFailures = testenv.WriteFile(t, "other.csv", "tr_build_id,test\n1,a\n")
		strayResults  = testenv.WriteFile(t, "synthetic+project-1.csv", "build,test,outcome\n9999,a,passed\n")
		withoutPath   = testenv.WriteFile(t, "repos.tsv", "a project")
		wrongPath     = testenv.WriteFile(t, "repos.tsv", "synthetic/project-1\tnowhere")
		readsLabel    = testenv.WriteFile(t, "leaky.txt", constantModel("failed"))
	)

	before := contents(t, data)
	for want, args := range map[string][]string{
		"cut short":              {"import", "travistorrent", otherBuilds, cutBuilds, "--out", data},
		"no build is left":       {"import", "travistorrent", otherBuilds, "--paper-filters", "--out", data},
		"no table of failed":     {"import", "tests", otherFailures, "--out", data},
		"none of these":          {"import", "tests", strayResults, "--out", data},
		"needs per-test results": {"eval", data, "--out", data, "--technique", "prio"},
		"no per-test results":    {"train", data, "--only-tests", "--out", bundle},
		"a tab and a path":       {"mine", data, "--repos", withoutPath},
		"no project could":       {"mine", data, "--repos", wrongPath},
		"is not a dataset":       {"train", t.TempDir(), "--out", bundle},
		"neither LightGBM":       {"model", "import", otherBuilds, "--into", bundle},
		"the model needs fail":   {"model", "import", readsLabel, "--into", bundle},
	} {
		lab.Fails(t, cli.ExitFailed, want, args...)
	}
	for want, args := range map[string][]string{
		"no technique":    {"eval", data, "--out", data, "--technique", "best"},
		"between 0 and 1": {"eval", data, "--out", data, "--threshold", "2"},
		"number of trees": {"fit", otherBuilds, "--label", "y", "--learner", "boost", "--trees", "0", "--out", "x"},
		"unknown command": {"import", "jenkins"},
	} {
		lab.Fails(t, cli.ExitUsage, want, args...)
	}
	if !cmp.Equal(before, contents(t, data)) {
		t.Error("the dataset or the bundle changed")
	}
}

func TestImportOfTheWholeCorpus(t *testing.T) {
	if testing.Short() {
		t.Skip("reads the whole corpus")
	}
	files := testenv.Must(filepath.Glob(filepath.Join(testenv.Shared(t, "data", "travistorrent"), "*.csv.gz")))(t)
	args := append([]string{"import", "travistorrent", "--out", t.TempDir()}, files...)
	got := labJSON[importing.TravisTorrentReport](t, args...)
	// The corpus's own description gives these counts.
	if got.Rows != 185615 || got.Projects != 100 || got.Builds != 168873 || got.Failed != 27308 {
		t.Errorf("got %+v", got)
	}
}
