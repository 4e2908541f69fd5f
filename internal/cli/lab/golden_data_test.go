package lab

import (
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

// folderTranscript is a transcript of commands that work in a temporary folder, for which $DIR stands both in their
// arguments and in the golden files.
type folderTranscript struct {
	t          *testing.T
	dir        string
	transcript *clitest.Transcript
}

func newFolderTranscript(t *testing.T, name string) folderTranscript {
	dir := t.TempDir()
	transcript := clitest.NewTranscript(t, name)
	// In a replacement, $$ is a literal dollar sign.
	transcript.MaskText(dir, "$$DIR")
	return folderTranscript{t: t, dir: dir, transcript: transcript}
}

// write makes a file in $DIR.
func (f folderTranscript) write(name, content string) {
	testenv.Check(f.t, atomicfile.WriteBytes(filepath.Join(f.dir, name), []byte(content)))
}

// run runs cisave-lab with arguments that are parted by spaces.
func (f folderTranscript) run(commandLine string) {
	args := strings.Fields(commandLine)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "$DIR", f.dir)
	}
	f.transcript.Run(lab, args...)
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
	f := newFolderTranscript(t, "import-travistorrent")
	f.write("jobs.csv", goldenJobs)
	f.write("broken.csv", strings.Replace(goldenJobs, "errored", "exploded", 1))

	f.run("import --help")
	f.run("import travistorrent --help")
	f.run("import travistorrent $DIR/jobs.csv --out $DIR/data --min-builds 2")
	f.run("import travistorrent $DIR/jobs.csv --out $DIR/data --format json")
	f.run("import travistorrent $DIR/jobs.csv --out $DIR/data --paper-filters")
	f.run("import travistorrent $DIR/broken.csv --out $DIR/data")
	f.run("import travistorrent $DIR/jobs.csv --out $DIR/data --min-days -1")
	f.run("import travistorrent $DIR/jobs.csv")
}

func TestGoldenImportTests(t *testing.T) {
	f := newFolderTranscript(t, "import-tests")
	f.write("jobs.csv", goldenJobs)
	lab.OK(t, "import", "travistorrent", filepath.Join(f.dir, "jobs.csv"), "--out", filepath.Join(f.dir, "data"))
	f.write("acme+shop.csv", "build,test,outcome,seconds\n"+
		"1,a,passed,1\n1,b,skipped,\n2,a,failed,1\n2,a,passed,1\n2,b,passed,\n9,a,passed,1\n")
	f.write("names/acme+blog.csv", "tr_build_id,test\n1,PostTest\n1,\n7,PageTest\n")
	f.write("names/acme+wiki.csv", "tr_build_id,test\n1,PageTest\n")
	f.write("nightly.csv", "build,test,outcome\nnightly,a,passed\n")
	f.write("later.csv", "build,test,outcome\n99,a,passed\n")

	f.run("import tests --help")
	f.run("import tests $DIR/acme+shop.csv --out $DIR/data")
	f.run("import tests $DIR/names/acme+blog.csv $DIR/names/acme+wiki.csv --out $DIR/data")
	f.run("import tests $DIR/acme+shop.csv $DIR/names/acme+blog.csv --out $DIR/data --format json")
	f.run("import tests $DIR/names/acme+wiki.csv --out $DIR/data")
	f.run("import tests $DIR/nightly.csv --out $DIR/data")
	f.run("import tests $DIR/later.csv --project Acme/Shop --out $DIR/data")
	f.run("import tests $DIR/later.csv --column seconds=took --out $DIR/data")
	f.run("import tests $DIR/later.csv --column time=took --out $DIR/data")
}

func TestGoldenImportChanges(t *testing.T) {
	f := newFolderTranscript(t, "import-changes")
	f.write("jobs.csv", goldenJobs)
	lab.OK(t, "import", "travistorrent", filepath.Join(f.dir, "jobs.csv"), "--out", filepath.Join(f.dir, "data"))
	f.write("acme+shop/changes.csv", "commit,path,status\naaa,shop.py,A\nbbb,shop.py,M\nzzz,README.md,D\n")
	f.write("renames/changes.csv", "commit,path,status\naaa,shop.py,R100\n")

	f.run("import changes --help")
	f.run("import changes $DIR/acme+shop --out $DIR/data")
	f.run("import changes $DIR/acme+shop --project acme/wiki --out $DIR/data --format json")
	f.run("import changes $DIR/renames --out $DIR/data")
	f.run("import changes $DIR/data --out $DIR/data")
}

func TestGoldenImportGitHub(t *testing.T) {
	f := newFolderTranscript(t, "import-github")
	runs := saved(cliRun, 0, len(savedRuns))
	f.write("runs.json", runs)
	f.write("two.json", strings.Replace(runs, "/o/r/", "/o/other/", 1))
	f.write("bare.json", `[{"name":"CI"}]`)

	f.run("import github --help")
	f.run("import github $DIR/runs.json --out $DIR/data")
	f.run("import github $DIR/runs.json --history $DIR/store --workflow CI --format json")
	f.run("import github $DIR/runs.json --out $DIR/data --workflow Deploy")
	f.run("import github $DIR/two.json --history $DIR/store")
	f.run("import github $DIR/bare.json --out $DIR/data")
	f.run("import github $DIR/runs.json")
}

func TestGoldenImportHistory(t *testing.T) {
	f := newFolderTranscript(t, "import-history")
	repo := gittest.New(t)
	record := func(flags ...string) {
		args := []string{"record", "-C", repo.Dir, "--history", filepath.Join(f.dir, "store"), "--seconds=10"}
		cisave.OK(t, append(args, flags...)...)
	}
	repo.Commit("Start", gittest.Files{"a.py": "x = 1"})
	record("--full", "--suite=unit", "--status=failed")
	record("--full", "--suite=lint", "--status=passed")
	repo.Commit("Mend", gittest.Files{"a.py": "x = 2"})
	record("--suite=unit", "--status=passed")

	f.run("import history --help")
	f.run("import history $DIR/store --project ours --out $DIR/data")
	f.run("import history $DIR/store --project ours --out $DIR/data --suite lint --format json")
	f.run("import history $DIR/store --project ours --out $DIR/data --suite nightly")
	f.run("import history $DIR/store --out $DIR/data")
}

func TestGoldenMine(t *testing.T) {
	f := newFolderTranscript(t, "mine")
	corpus := testenv.Must(synthetic.Generate(t.Context(), f.dir, 2, 20, 1))(t)
	lab.OK(t, "import", "travistorrent", corpus.Builds, "--out", filepath.Join(f.dir, "data"))
	f.write("one.tsv", "synthetic/project-1\tsynthetic/project-1\n")
	f.write("other.tsv", "acme/shop\tshop\n")
	f.write("words.tsv", "just some words\n")

	f.run("mine --help")
	f.run("mine $DIR/data --repos $DIR/one.tsv")
	f.run("mine $DIR/data --repos $DIR/synthetic-repos.tsv --format json")
	f.run("mine $DIR/data --repos $DIR/other.tsv")
	f.run("mine $DIR/data --repos $DIR/words.tsv")
	f.run("mine $DIR/nowhere --repos $DIR/one.tsv")
}

func TestGoldenModel(t *testing.T) {
	f := newFolderTranscript(t, "model")
	writeModel := func(name, feature string) {
		oneLeaf := models.Tree{Leaves: []float64{0}}
		ensemble := models.Ensemble{Features: []string{feature}, Sigmoid: 1, Trees: []models.Tree{oneLeaf}}
		f.write(name, string(ensemble.Text()))
	}
	writeModel("gate.txt", "suite_streak")
	writeModel("leaky.txt", "failed")
	f.write("notes.txt", "These are no trees.\n")

	f.run("model --help")
	f.run("model import --help")
	f.run("model show --help")
	f.run("model show default")
	f.run("model import $DIR/gate.txt --out $DIR/converted.txt")
	f.run("model import $DIR/gate.txt --into $DIR/bundle --threshold 0.25")
	f.run("model show $DIR/bundle")
	f.run("model import $DIR/leaky.txt --into $DIR/bundle")
	f.run("model import $DIR/notes.txt --into $DIR/bundle")
	f.run("model import $DIR/gate.txt --into default")
	f.run("model import $DIR/gate.txt --into $DIR/bundle --threshold 2")
	f.run("model show $DIR/nowhere")
}
