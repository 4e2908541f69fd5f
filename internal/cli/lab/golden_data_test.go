package lab

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// dataTranscript records what a series of commands prints. In their arguments and in the record, $DIR stands for a
// temporary folder.
type dataTranscript struct {
	t              *testing.T
	dir            string
	stdout, stderr strings.Builder
}

func newDataTranscript(t *testing.T) *dataTranscript {
	return &dataTranscript{t: t, dir: t.TempDir()}
}

// write makes a file in $DIR.
func (d *dataTranscript) write(name, content string) {
	testenv.Check(d.t, atomicfile.WriteBytes(filepath.Join(d.dir, name), []byte(content)))
}

// run runs cisave-lab with arguments that are parted by spaces, and records each stream that is not empty.
func (d *dataTranscript) run(commandLine string) {
	args := strings.Fields(commandLine)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "$DIR", d.dir)
	}
	result := lab.Run(d.t, args...)

	heading := fmt.Sprintf("$ cisave-lab %s\n[exit %d]\n", commandLine, result.Code)
	if result.Stdout != "" || result.Stderr == "" {
		d.stdout.WriteString(heading + result.Stdout + "\n")
	}
	if result.Stderr != "" {
		d.stderr.WriteString(heading + result.Stderr + "\n")
	}
}

// compare checks the record against the two golden files of the given name.
func (d *dataTranscript) compare(name string) {
	d.t.Helper()
	clitest.Golden(d.t, name+".stdout", strings.ReplaceAll(d.stdout.String(), d.dir, "$DIR"))
	clitest.Golden(d.t, name+".stderr", strings.ReplaceAll(d.stderr.String(), d.dir, "$DIR"))
}

// goldenJobs is made up. It lacks two of the columns that the import warns about.
const goldenJobs = `tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_build_started_at,tr_status,tr_duration
1,acme/shop,aaa,main,2016-01-01 10:00:00,passed,60
2,acme/shop,bbb,main,2016-01-02 10:00:00,passed,90
2,acme/shop,bbb,main,2016-01-02 10:00:00,failed,90
3,acme/shop,ccc,main,2016-01-03 10:00:00,errored,5
4,acme/shop,ddd,main,2016-01-04 10:00:00,passed,0
1,acme/blog,eee,main,2016-01-01 10:00:00,failed,30
2,acme/blog,fff,main,2016-01-01 11:00:00,canceled,1
`

func TestGoldenImportTravisTorrent(t *testing.T) {
	d := newDataTranscript(t)
	d.write("jobs.csv", goldenJobs)
	d.write("broken.csv", strings.Replace(goldenJobs, "errored", "exploded", 1))

	d.run("import --help")
	d.run("import travistorrent --help")
	d.run("import travistorrent $DIR/jobs.csv --out $DIR/data --min-builds 2")
	d.run("import travistorrent $DIR/jobs.csv --out $DIR/data --format json")
	d.run("import travistorrent $DIR/jobs.csv --out $DIR/data --paper-filters")
	d.run("import travistorrent $DIR/broken.csv --out $DIR/data")
	d.run("import travistorrent $DIR/jobs.csv --out $DIR/data --min-days -1")
	d.run("import travistorrent $DIR/jobs.csv")
	d.compare("import_travistorrent")
}

func TestGoldenImportTests(t *testing.T) {
	d := newDataTranscript(t)
	d.write("jobs.csv", goldenJobs)
	lab.OK(t, "import", "travistorrent", filepath.Join(d.dir, "jobs.csv"), "--out", filepath.Join(d.dir, "data"))
	d.write("acme+shop.csv", "build,test,outcome,seconds\n"+
		"1,a,passed,1\n1,b,skipped,\n2,a,failed,1\n2,a,passed,1\n2,b,passed,\n9,a,passed,1\n")
	d.write("names/acme+blog.csv", "tr_build_id,test\n1,PostTest\n1,\n7,PageTest\n")
	d.write("names/acme+wiki.csv", "tr_build_id,test\n1,PageTest\n")
	d.write("nightly.csv", "build,test,outcome\nnightly,a,passed\n")
	d.write("later.csv", "build,test,outcome\n99,a,passed\n")

	d.run("import tests --help")
	d.run("import tests $DIR/acme+shop.csv --out $DIR/data")
	d.run("import tests $DIR/names/acme+blog.csv $DIR/names/acme+wiki.csv --out $DIR/data")
	d.run("import tests $DIR/acme+shop.csv $DIR/names/acme+blog.csv --out $DIR/data --format json")
	d.run("import tests $DIR/names/acme+wiki.csv --out $DIR/data")
	d.run("import tests $DIR/nightly.csv --out $DIR/data")
	d.run("import tests $DIR/later.csv --project Acme/Shop --out $DIR/data")
	d.run("import tests $DIR/later.csv --column seconds=took --out $DIR/data")
	d.run("import tests $DIR/later.csv --column time=took --out $DIR/data")
	d.compare("import_tests")
}

func TestGoldenImportChanges(t *testing.T) {
	d := newDataTranscript(t)
	d.write("jobs.csv", goldenJobs)
	lab.OK(t, "import", "travistorrent", filepath.Join(d.dir, "jobs.csv"), "--out", filepath.Join(d.dir, "data"))
	d.write("acme+shop/changes.csv", "commit,path,status\naaa,shop.py,A\nbbb,shop.py,M\nzzz,README.md,D\n")
	d.write("renames/changes.csv", "commit,path,status\naaa,shop.py,R100\n")

	d.run("import changes --help")
	d.run("import changes $DIR/acme+shop --out $DIR/data")
	d.run("import changes $DIR/acme+shop --project acme/wiki --out $DIR/data --format json")
	d.run("import changes $DIR/renames --out $DIR/data")
	d.run("import changes $DIR/data --out $DIR/data")
	d.compare("import_changes")
}

func TestGoldenImportGitHub(t *testing.T) {
	d := newDataTranscript(t)
	runs := saved(cliRun, 0, len(savedRuns))
	d.write("runs.json", runs)
	d.write("two.json", strings.Replace(runs, "/o/r/", "/o/other/", 1))
	d.write("bare.json", `[{"name":"CI"}]`)

	d.run("import github --help")
	d.run("import github $DIR/runs.json --out $DIR/data")
	d.run("import github $DIR/runs.json --history $DIR/store --workflow CI --format json")
	d.run("import github $DIR/runs.json --out $DIR/data --workflow Deploy")
	d.run("import github $DIR/two.json --history $DIR/store")
	d.run("import github $DIR/bare.json --out $DIR/data")
	d.run("import github $DIR/runs.json")
	d.compare("import_github")
}

func TestGoldenImportHistory(t *testing.T) {
	d := newDataTranscript(t)
	repo := gittest.New(t)
	record := func(flags ...string) {
		args := []string{"record", "-C", repo.Dir, "--history", filepath.Join(d.dir, "store"), "--seconds=10"}
		cisave.OK(t, append(args, flags...)...)
	}
	repo.Commit("Start", gittest.Files{"a.py": "x = 1"})
	record("--full", "--suite=unit", "--status=failed")
	record("--full", "--suite=lint", "--status=passed")
	repo.Commit("Mend", gittest.Files{"a.py": "x = 2"})
	record("--suite=unit", "--status=passed")

	d.run("import history --help")
	d.run("import history $DIR/store --project ours --out $DIR/data")
	d.run("import history $DIR/store --project ours --out $DIR/data --suite lint --format json")
	d.run("import history $DIR/store --project ours --out $DIR/data --suite nightly")
	d.run("import history $DIR/store --out $DIR/data")
	d.compare("import_history")
}

func TestGoldenMine(t *testing.T) {
	d := newDataTranscript(t)
	corpus := testenv.Must(synthetic.Generate(t.Context(), d.dir, 2, 20, 1))(t)
	lab.OK(t, "import", "travistorrent", corpus.Builds, "--out", filepath.Join(d.dir, "data"))
	d.write("one.tsv", "synthetic/project-1\tsynthetic/project-1\n")
	d.write("other.tsv", "acme/shop\tshop\n")
	d.write("words.tsv", "just some words\n")

	d.run("mine --help")
	d.run("mine $DIR/data --repos $DIR/one.tsv")
	d.run("mine $DIR/data --repos $DIR/synthetic-repos.tsv --format json")
	d.run("mine $DIR/data --repos $DIR/other.tsv")
	d.run("mine $DIR/data --repos $DIR/words.tsv")
	d.run("mine $DIR/nowhere --repos $DIR/one.tsv")
	d.compare("mine")
}

func TestGoldenModel(t *testing.T) {
	d := newDataTranscript(t)
	writeModel := func(name, feature string) {
		oneLeaf := models.Tree{Leaves: []float64{0}}
		ensemble := models.Ensemble{Features: []string{feature}, Sigmoid: 1, Trees: []models.Tree{oneLeaf}}
		d.write(name, string(ensemble.Text()))
	}
	writeModel("gate.txt", "suite_streak")
	writeModel("leaky.txt", "failed")
	d.write("notes.txt", "These are no trees.\n")

	d.run("model --help")
	d.run("model import --help")
	d.run("model show --help")
	d.run("model show default")
	d.run("model import $DIR/gate.txt --out $DIR/converted.txt")
	d.run("model import $DIR/gate.txt --into $DIR/bundle --threshold 0.25")
	d.run("model show $DIR/bundle")
	d.run("model import $DIR/leaky.txt --into $DIR/bundle")
	d.run("model import $DIR/notes.txt --into $DIR/bundle")
	d.run("model import $DIR/gate.txt --into default")
	d.run("model import $DIR/gate.txt --into $DIR/bundle --threshold 2")
	d.run("model show $DIR/nowhere")
	d.compare("model")
}
