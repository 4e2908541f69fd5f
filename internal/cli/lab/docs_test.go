package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// Each example runs as written, in a checkout that holds a small stand-in for every file that the docs name.
func TestDocumentedCommands(t *testing.T) {
	data, corpus := minedDataset(t, 2, 30)
	marked := gittest.New(t)
	checkout := gittest.New(t)
	marked.Commit("Docs [ci skip]", gittest.Files{"README.md": "a"})
	gate := models.Ensemble{Features: []string{"files"}, Sigmoid: 1, Trees: []models.Tree{{Leaves: []float64{0}}}}
	checkout.Commit("Start", gittest.Files{
		"builds.csv": readFile(t, corpus.Builds), "synthetic+project-1.csv": "tr_build_id,test\n1,a\n",
		"repos.tsv": "synthetic/project-1\t" + corpus.Checkouts[0], "ci-skip.tsv": "marked\t" + marked.Dir,
		"go.mod": "module m\n", "m.go": "package m\n", "runs.json": saved(cliRun, 0, 6), "report.xml": "<testsuite/>",
		"results.csv": usualResults, "export.csv": "job,test,status,ms\n1,a,passed,5\n", "acme+shop/changes.csv": "commit,path\nabc,a.py\n",
		"gate.txt": string(gate.Text()), "rows.csv": "files\n1\n", "table.csv": "size,failed\n1,0\n2,1\n",
	})
	checkout.Write(gittest.Files{".git/info/exclude": "*"})
	for _, name := range []string{"data", "other-data"} {
		for path, content := range contents(t, data) {
			testenv.Check(t, atomicfile.WriteBytes(filepath.Join(checkout.Dir, name, path), []byte(content)))
		}
	}
	pages := append(testenv.Must(filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md")))(t), filepath.Join(testenv.Root(), "README.md"))
	standIns := strings.NewReplacer("travistorrent/*.csv.gz", "builds.csv", "ling21/*.csv.gz", "synthetic+project-1.csv", "model.json", "gate.txt")
	programs := map[string]clitest.Runner{"cisave": cisave, "cisave-lab": lab}

	t.Chdir(checkout.Dir)
	ran := 0
	for _, page := range pages {
		for _, block := range shellBlock.FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))(t)), -1) {
			for line := range strings.Lines(standIns.Replace(block[1])) {
				command, _, _ := strings.Cut(line, " #")
				if words := strings.Fields(command); programs[words[0]].Program != nil {
					programs[words[0]].OK(t, words[1:]...)
					ran++
				}
			}
		}
	}
	if ran < 25 {
		t.Errorf("only %d examples were found", ran)
	}
}
