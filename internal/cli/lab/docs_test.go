package lab

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// standIns replaces the files that are too large for a test, in the examples' commands.
var standIns = strings.NewReplacer(
	"travistorrent/*.csv.gz", "builds.csv",
	"ling21/*.csv.gz", "synthetic+project-1.csv",
	"model.json", "gate.txt",
)

// checkoutForExamples returns a repository that holds a small version of every file that the docs name.
func checkoutForExamples(t *testing.T) *gittest.Repo {
	t.Helper()
	data, corpus := minedDataset(t, 2, 30)
	marked := gittest.New(t)
	marked.Commit("Docs [ci skip]", gittest.Files{"README.md": "a"})

	checkout := gittest.New(t)
	checkout.Commit("Start", gittest.Files{
		"builds.csv":              readFile(t, corpus.Builds),
		"synthetic+project-1.csv": "tr_build_id,test\n1,a\n",
		"repos.tsv":               "synthetic/project-1\t" + corpus.Checkouts[0],
		"ci-skip.tsv":             "marked\t" + marked.Dir,
		"go.mod":                  "module m\n",
		"m.go":                    "package m\n",
		"runs.json":               saved(cliRun, 0, 6),
		"report.xml":              "<testsuite/>",
		"results.csv":             usualResults,
		"export.csv":              "job,test,status,ms\n1,a,passed,5\n",
		"acme+shop/changes.csv":   "commit,path\nabc,a.py\n",
		"gate.txt":                constantModel("files"),
		"rows.csv":                "files\n1\n",
		"jenkins.csv":             "number,result,sha\n1,SUCCESS,abc1234\n",
		"table.csv":               "size,failed\n1,0\n2,1\n",
	})
	checkout.Write(gittest.Files{".git/info/exclude": "*"})
	for _, name := range []string{"data", "other-data"} {
		for path, content := range contents(t, data) {
			testenv.Check(t, atomicfile.WriteBytes(filepath.Join(checkout.Dir, name, path), []byte(content)))
		}
	}
	return checkout
}

// documentedCommands returns the words of each line in the manual's blocks of type sh.
func documentedCommands(t *testing.T) [][]string {
	t.Helper()
	pages := testenv.Must(filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md")))(t)
	pages = append(pages, filepath.Join(testenv.Root(), "README.md"))
	var commands [][]string
	for _, page := range pages {
		for _, block := range shellBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			for line := range strings.Lines(standIns.Replace(block[1])) {
				command, _, _ := strings.Cut(line, " #")
				commands = append(commands, strings.Fields(command))
			}
		}
	}
	return commands
}

func TestDocumentedCommands(t *testing.T) {
	programs := map[string]clitest.Runner{"cisave": cisave, "cisave-lab": lab}
	t.Chdir(checkoutForExamples(t).Dir)
	ran := 0
	for _, words := range documentedCommands(t) {
		if program, isOurs := programs[words[0]]; isOurs {
			program.OK(t, words[1:]...)
			ran++
		}
	}
	if ran < 25 {
		t.Errorf("only %d examples were found", ran)
	}
}
