package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains many models")
	}
}

// savedAnswer is the content of rqN.json.
type savedAnswer struct {
	report.Provenance
	Finding string
	Tables  map[string][]map[string]json.RawMessage
}

// checkTables checks that each of an answer's tables has rows, and has the same shape in its CSV file.
func (a savedAnswer) checkTables(t *testing.T, dir string) {
	t.Helper()
	for name, rows := range a.Tables {
		// The file also has a header, and a column for the run.
		records := readCSV(t, dir, name+".csv")
		if len(rows) == 0 || len(records) != len(rows)+1 || len(records[0]) != len(rows[0])+1 {
			t.Errorf("%s has %d rows as JSON, and as CSV: %q", name, len(rows), records)
		}
	}
}

// repeatAlone runs the command that an answer records, for only its own question.
func (a savedAnswer) repeatAlone(t *testing.T, question int, data, out string) {
	t.Helper()
	command := strings.NewReplacer("DATA", data, "DIR", out).Replace(a.Command)
	args := strings.Fields(command)[1:]
	lab.OK(t, append(args, "--rq", strconv.Itoa(question))...)
}

func cachedFiles(t *testing.T, out string) []string {
	t.Helper()
	return testenv.Must(filepath.Glob(filepath.Join(out, "cache", "*", "*")))(t)
}

func TestStudyAnswersTogetherAsOneAtATime(t *testing.T) {
	skipIfShort(t)
	data, corpus := minedDataset(t, 5, 50)
	importTestResults(t, data, corpus.Tests[:2]...)
	together := t.TempDir()
	apart := t.TempDir()
	printed := lab.OK(t, "study", data, "--out", together, "--folds", "2", "--seed", "7").Stdout
	page := checkReport(t, together,
		"savings", "spread", "calibration", "gains", "test-order", "rq2", "rq4-f1", "rq6-gains", "rq8")

	for _, question := range []int{6, 4, 1, 7, 2, 9, 3, 8, 5} {
		answer := clitest.Decode[savedAnswer](t, readFile(t, together, fmt.Sprintf("rq%d.json", question)))
		if !strings.Contains(printed, answer.Finding) || !strings.Contains(page, answer.Finding) {
			t.Errorf("RQ%d's finding was not printed, or is not in the report: %q", question, answer.Finding)
		}
		if answer.Seed != 7 || answer.Fingerprint == "" {
			t.Errorf("RQ%d comes from %+v", question, answer.Provenance)
		}
		answer.checkTables(t, together)

		answer.repeatAlone(t, question, data, apart)
		hasMeasuredTimes := question >= 8
		for name := range answer.Tables {
			if !hasMeasuredTimes && readFile(t, together, name+".csv") != readFile(t, apart, name+".csv") {
				t.Errorf("%s differs when its question is asked alone", name)
			}
		}
	}

	t.Run("nothing is fitted twice", func(t *testing.T) {
		cached := cachedFiles(t, apart)
		before := testenv.Must(os.Stat(cached[0]))(t)
		lab.OK(t, "study", data, "--out", apart, "--folds", "2", "--seed", "7")
		after := testenv.Must(os.Stat(cached[0]))(t)
		if !os.SameFile(before, after) || len(cachedFiles(t, apart)) != len(cached) {
			t.Error("asking again did some work again")
		}
	})

	t.Run("a damaged cache is made again", func(t *testing.T) {
		for _, path := range cachedFiles(t, apart) {
			size := testenv.Must(os.Stat(path))(t).Size()
			testenv.Check(t, os.Truncate(path, size-6))
		}
		lab.OK(t, "study", data, "--out", apart, "--folds", "2", "--seed", "7", "--rq", "3")
		if readFile(t, apart, "rq3_curves.csv") != readFile(t, together, "rq3_curves.csv") {
			t.Error("a damaged cache changed the answer")
		}
	})

	t.Run("eval agrees", func(t *testing.T) {
		result := lab.OK(t, "eval", data, "--out", t.TempDir(), "--folds", "2", "--seed", "7", "--no-guards",
			"--technique", "cisave,hybridcisave,jin22", "--format", "json")
		curves := readFile(t, together, "rq1_curves.csv")
		for _, setting := range clitest.Decode[eval.Metrics](t, result.Stdout).Settings {
			fields := fmt.Sprintf(",%s,%v,%v,", setting.Setting, setting.SavedDuration, setting.ObservedBuildFailures)
			if !strings.Contains(curves, fields) {
				t.Fatalf("eval gives %s, and the study does not", fields)
			}
		}
	})
}

func TestStudyOfLittleData(t *testing.T) {
	skipIfShort(t)
	oneProject, corpus := minedDataset(t, 1, 90)
	unmined, _ := importedDataset(t, 2, 20)
	onlyTests := t.TempDir()
	importTestResults(t, onlyTests, corpus.Tests[0])
	noFailure := t.TempDir()
	repo := gittest.New(t)
	twoPasses := "commit,outcome\n" + repo.Commit("Start", gittest.Files{"a.py": ""}) + ",passed\n"
	twoPasses += repo.Commit("Go on", gittest.Files{"b.py": ""}) + ",passed\n"
	lab.OK(t, "import", "builds", "--out", noFailure, testenv.WriteFile(t, "a.csv", twoPasses))
	lab.OK(t, "mine", noFailure, "--repos", testenv.WriteFile(t, "repos.tsv", "a\t"+repo.Dir))

	for data, remark := range map[string]string{
		oneProject: "trained on the project's first 60 builds",
		unmined:    "Mine the repositories first",
		onlyTests:  "Ordering and cutting tests",
		noFailure:  "no build failed",
	} {
		out := t.TempDir()
		lab.OK(t, "study", data, "--out", out, "--drop", "herzig15", "--drop", "author,files")
		page := checkReport(t, out, "savings")
		if !strings.Contains(page, remark) || !strings.Contains(page, "cisave-without-author+files") {
			t.Errorf("the report lacks %q, or an ablation", remark)
		}

		lab.OK(t, "eval", data, "--out", out)
		checkReport(t, out)
	}
}

func TestStudyRefusesFlagsBeforeItReadsData(t *testing.T) {
	for want, flags := range map[string]string{
		"1 to 9":     "--rq 10",
		"no feature": "--drop luck",
		"as a whole": "--drop entropy",
		"leaves out": "--drop line --rq 1",
		"seconds":    "--overhead -1",
	} {
		args := append([]string{"study", "no-data", "--out", t.TempDir()}, strings.Fields(flags)...)
		lab.Fails(t, cli.ExitUsage, want, args...)
	}
}

// The example in docs/adding-a-technique.md is compiled into package rivals, and must then take part in a study.
func TestDocumentedTechniqueNeedsOnlyItsFile(t *testing.T) {
	skipIfShort(t)
	doc := readFile(t, testenv.Root(), "docs", "adding-a-technique.md")
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(doc)[1]
	// An overlay makes the go command see a file that is not in the source tree.
	const overlayFormat = `{"Replace": {"eval/rivals/small_changes.go": %q}}`
	overlay := testenv.WriteFile(t, "overlay.json", fmt.Sprintf(overlayFormat, testenv.WriteFile(t, "added.go", code)))

	data, _ := minedDataset(t, 2, 40)
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(),
		"go", "run", "-overlay", overlay, "./cmd/cisave-lab", "study", data, "--rq", "1", "--out", out)
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	curves := readFile(t, out, "rq1_curves.csv")
	savesATenth := regexp.MustCompile(`small_changes@50,0\.[1-9]`)
	if !savesATenth.MatchString(curves) {
		t.Errorf("the technique is missing, or saves next to nothing:\n%s", curves)
	}
}
