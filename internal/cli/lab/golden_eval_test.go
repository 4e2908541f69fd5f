package lab

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
)

// goldenResults runs a command that writes to a folder of results, and compares each stream with its golden file.
func goldenResults(t *testing.T, name string, args ...string) {
	t.Helper()
	out := t.TempDir()
	result := lab.OK(t, append(args, "--out", out)...)
	clitest.Golden(t, name+".stdout", result.Stdout)
	clitest.Golden(t, name+".stderr", strings.ReplaceAll(result.Stderr, out+string(filepath.Separator), "DIR/"))
}

func TestGoldenEvalHelp(t *testing.T) {
	clitest.Golden(t, "eval-help", lab.OK(t, "eval", "--help").Stdout)
}

func TestGoldenStudyHelp(t *testing.T) {
	clitest.Golden(t, "study-help", lab.OK(t, "study", "--help").Stdout)
}

func TestGoldenEvalAndStudy(t *testing.T) {
	data, corpus := minedDataset(t, 2, 30)
	goldenResults(t, "eval-folds",
		"eval", data, "--no-guards", "--await-finish", "--technique=cisave,jin22", "--recall=0.8")

	lab.OK(t, "import", "tests", corpus.Tests[0], "--out", data)
	goldenResults(t, "eval-tests", "eval", data, "--no-guards", "--model=default")
	// The last two questions are left out, because their answers hold measured times.
	goldenResults(t, "study", "study", data, "--rq=1,2,3,4,5,6,7")
}

func TestGoldenEvalOfOneProject(t *testing.T) {
	data, _ := minedDataset(t, 1, 200)
	goldenResults(t, "eval-one-project", "eval", data, "--no-guards", "--technique=cisave", "--target=0.8")
}
