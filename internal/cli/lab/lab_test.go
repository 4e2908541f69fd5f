package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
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

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many models, in ways that other tests cover")
	}
	out := lab.OK(t, "demo").Stdout
	skip := strings.Index(out, "decision: skip")
	run := strings.Index(out, "decision: partial")
	if !strings.HasPrefix(out, syntheticNotice) || !strings.Contains(out, "hybridcisave@") || skip < 0 || run < skip {
		t.Errorf("the demo printed:\n%s", out)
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
	for _, args := range [][]string{{"features"}, {"train"}, {"eval"}} { // Nothing is mined yet.
		if result := lab.OK(t, append(args, data, "--out", filepath.Join(t.TempDir(), "out"))...); !strings.Contains(result.Stderr, "no facts from git") {
			t.Errorf("%v says %q", args, result.Stderr)
		}
	}
	list := testenv.WriteFile(t, "repos.tsv", fmt.Sprintf("\ufeffproject\tpath\r\n\r\nSynthetic/Project-1\t%s\r\nsynthetic/project-2\t%s \r\nsynthetic/project-3\tnowhere\r\n", corpus.Checkouts[0], corpus.Checkouts[1]))
	if result := lab.OK(t, "mine", data, "--repos", list); !strings.Contains(result.Stderr, `"synthetic/project-3" was not mined`) {
		t.Errorf("mine says %q", result.Stderr)
	}
	metrics := clitest.Decode[eval.Metrics](t, lab.OK(t, "eval", data, "--out", t.TempDir(), "--no-guards", "--technique", "cisave,hybridcisave", "--threshold", "1", "--format", "json").Stdout)
	for s, name := range []string{"cisave@risk1", "hybridcisave@1"} {
		if got := metrics.Settings[s]; got.Setting != name || got.Projects[0].Skipped == 0 || got.Projects[2].Skipped != 0 || len(metrics.InSample) != 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestDamagedRepositoryStopsNoOtherProject(t *testing.T) {
	data, corpus := importedDataset(t, 2, 20)
	damaged := gittest.New(t)
	head := damaged.Commit("Start", gittest.Files{"a/b": "c"})
	damaged.RemoveObject("HEAD:a")
	lab.OK(t, "import", "travistorrent", "--out", data,
		testenv.WriteFile(t, "b.csv", "tr_build_id,gh_project_name,tr_status,tr_duration,git_trigger_commit\n1,damaged,passed,1,"+head))
	list := testenv.WriteFile(t, "repos.tsv", "damaged\t"+damaged.Dir+"\nsynthetic/project-2\t"+corpus.Checkouts[1])
	projects := clitest.Decode[mineResult](t, lab.OK(t, "mine", data, "--repos", list, "--format", "json").Stdout).Projects
	if !strings.Contains(projects[0].Problem, "git diff-tree") || projects[2].MinedBuilds != projects[2].Builds {
		t.Errorf("got %+v", projects)
	}
}

func TestFailedTestsImportedLaterAreResolvedByMiningAgain(t *testing.T) {
	data, corpus := minedDataset(t, 1, 40)
	mine := func() mineResult {
		return clitest.Decode[mineResult](t, lab.OK(t, "mine", data, "--repos", corpus.Repos, "--format", "json").Stdout)
	}
	before := mine()
	table := "tr_build_id,test\n9999,tests/test_part5.py\n"
	for build := 1; build <= before.Builds; build++ {
		table += fmt.Sprintf("%d,test_part5\n%d,nonsense\n", build, build)
	}
	out := lab.OK(t, "import", "tests", testenv.WriteFile(t, "synthetic+project-1.csv", table), "--out", data).Stdout
	after := mine()
	failed := before.FailedBuilds
	if !strings.Contains(out, fmt.Sprint("kept ", 2*failed)) || before.Projects[0].NewCommits != 0 || after.Projects[0].NewCommits != failed ||
		after.Names != before.Names+2*failed || after.ResolvedNames != before.ResolvedNames+failed || failed == 0 {
		t.Errorf("%s: went from %+v to %+v", out, before, after)
	}
}

func TestOneProjectGetsARecommendation(t *testing.T) {
	data, _ := minedDataset(t, 1, 300)
	out := t.TempDir()
	text := lab.OK(t, "eval", data, "--out", out, "--no-guards", "--technique", "cisave", "--recall", "0.99", "--target", "0.8").Stdout
	metrics := clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json"))
	r := metrics.Recommendation
	if metrics.Model != models.DefaultBundle || r.Earlier.Builds+r.Later.Builds != metrics.Coverage.Builds || *r.Recall < 0.8 || r.Earlier.Seen.Value < 0.8 || r.Later.Saved.Value == 0 ||
		!strings.Contains(text, fmt.Sprint("--select all --recall ", *r.Recall)) {
		t.Errorf("got %+v and:\n%s", r, text)
	}
	short, _ := minedDataset(t, 1, 20)
	if text := lab.OK(t, "eval", short, "--out", out).Stdout; !strings.Contains(text, "no recommendation") {
		t.Errorf("twenty builds give:\n%s", text)
	}
}

func TestEvalSaysWhenItFlatters(t *testing.T) {
	data, _ := minedDataset(t, 2, 40)
	bundle := t.TempDir()
	lab.OK(t, "train", data, "--out", bundle, "--folds", "0")
	result := lab.OK(t, "eval", data, "--model", bundle, "--out", t.TempDir(), "--technique", "jin20_safe", "--format", "json")
	if metrics := clitest.Decode[eval.Metrics](t, result.Stdout); len(metrics.InSample) != 2 || !strings.Contains(result.Stderr, "flatter") || !metrics.Guards {
		t.Errorf("in sample: %v; it says %q", metrics.InSample, result.Stderr)
	}
}

func TestAbdalkareem20LearnsWhatAuthorsSkip(t *testing.T) {
	var list string
	for p := range 2 {
		r := gittest.New(t)
		for i := range 20 {
			r.Commit("Update notes [ci skip]", gittest.Files{"README.md": fmt.Sprint(p, i)})
			r.Commit("Update logic", gittest.Files{"a.py": fmt.Sprint("x = ", i)})
		}
		list += fmt.Sprintf("project-%d;%s;a remark\n;;\n", p, r.Dir)
	}
	data, _ := minedDataset(t, 1, 20)
	bundle := clitest.Decode[models.Bundle](t, lab.OK(t, "train", data, "--ci-skip", testenv.WriteFile(t, "list.csv", list), "--out", t.TempDir(), "--format", "json").Stdout)
	var words []string
	for _, term := range bundle.Vocabulary {
		words = append(words, term.Word)
	}
	if training := bundle.Abdalkareem20.Training; training.Rows != 80 || *training.AUC < 0.99 || strings.Join(words, " ") != "update logic notes" {
		t.Errorf("trained on %+v with the words %v", training, words)
	}
}

func TestFitOnAnyTable(t *testing.T) {
	table := "Export\n\n;note;Size;Outcome\n"
	for i := range 100 {
		table += fmt.Sprintf("%d;run %d;%d,5;%s\n", i, i, i%2, []string{"passed", "FAILED"}[i%2])
	}
	model := filepath.Join(t.TempDir(), "model.txt")
	fit := []string{"fit", "--label", "outcome", "--learner", "forest", "--trees", "5", "--out", model}
	lab.OK(t, append(fit, testenv.WriteFile(t, "t.csv", table))...)
	if got := cisave.OK(t, "score", "--model", model, testenv.WriteFile(t, "rows.csv", "size\n0.5\n1.5\n")).Stdout; got != "0\n1\n" {
		t.Errorf("the model gives %q", got)
	}
	for want, broken := range map[string]string{
		"row 4, column Size": strings.Replace(table, "0,5", "#DIV/0!", 1), "is infinite": strings.Replace(table, "0,5", "inf", 1),
		"both classes": strings.ReplaceAll(table, "FAILED", "0"), "needs a label": strings.Replace(table, "FAILED", "", 1),
	} {
		lab.Fails(t, cli.ExitFailed, want, append(fit, testenv.WriteFile(t, "t.csv", broken))...)
	}
}

func TestFailedCommandsChangeNothing(t *testing.T) {
	data, corpus := minedDataset(t, 1, 20)
	bundle := filepath.Join(data, "bundle")
	lab.OK(t, "train", data, "--out", bundle)
	builds := readFile(t, corpus.Builds)
	other := testenv.WriteFile(t, "other.csv", strings.ReplaceAll(builds, "synthetic/", "other/"))
	cut := testenv.WriteFile(t, "cut.csv", builds[:len(builds)-20])
	leaky := models.Ensemble{Features: []string{"failed"}, Sigmoid: 1, Trees: []models.Tree{{Leaves: []float64{0}}}}

	before := contents(t, data)
	for want, args := range map[string][]string{
		"cut short":              {"import", "travistorrent", other, cut, "--out", data},
		"no build is left":       {"import", "travistorrent", other, "--paper-filters", "--out", data},
		"no table of failed":     {"import", "tests", testenv.WriteFile(t, "other.csv", "tr_build_id,test\n1,a\n"), "--out", data},
		"none of these":          {"import", "tests", testenv.WriteFile(t, "synthetic+project-1.csv", "build,test,outcome\n9999,a,passed\n"), "--out", data},
		"needs per-test results": {"eval", data, "--out", data, "--technique", "prio"},
		"no per-test results":    {"train", data, "--only-tests", "--out", bundle},
		"a tab and a path":       {"mine", data, "--repos", testenv.WriteFile(t, "repos.tsv", "a project")},
		"no project could":       {"mine", data, "--repos", testenv.WriteFile(t, "repos.tsv", "synthetic/project-1\tnowhere")},
		"is not a dataset":       {"train", t.TempDir(), "--out", bundle},
		"neither LightGBM":       {"model", "import", other, "--into", bundle},
		"the model needs fail":   {"model", "import", testenv.WriteFile(t, "leaky.txt", string(leaky.Text())), "--into", bundle},
	} {
		lab.Fails(t, cli.ExitFailed, want, args...)
	}
	for want, args := range map[string][]string{
		"no technique":    {"eval", data, "--out", data, "--technique", "best"},
		"between 0 and 1": {"eval", data, "--out", data, "--threshold", "2"},
		"number of trees": {"fit", other, "--label", "y", "--learner", "boost", "--trees", "0", "--out", "x"},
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
	got := clitest.Decode[importResult](t, lab.OK(t, append([]string{"import", "travistorrent", "--out", t.TempDir(), "--format", "json"}, files...)...).Stdout)
	// The corpus's own description gives these counts.
	if got.Rows != 185615 || got.Projects != 100 || got.Builds != 168873 || got.Failed != 27308 {
		t.Errorf("got %+v", got)
	}
}
