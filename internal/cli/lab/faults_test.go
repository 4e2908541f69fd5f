package lab

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/lab/faulttrial"
	"github.com/cisave/cisave/internal/repo/gittest"
)

func TestFaultsFindsWhatSelectionMisses(t *testing.T) {
	// The test reads the file that one expression names, and fails if another is true.
	const testSource = `package %s
import ("os"; "testing")
func TestIt(t *testing.T) { if text, _ := os.ReadFile(%s); %s { t.Fail() } }
`
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		// The user is wrong to say that this file never matters.
		".cisave.toml":     "ignore = ['a/testdata/x.txt']\n",
		"go.mod":           "module m\n",
		"a/a.go":           "package a\nconst On = true\n",
		"a/a_test.go":      fmt.Sprintf(testSource, "a", `""`, "!On || text != nil"),
		"a/testdata/x.txt": "word",
		"b/b_test.go":      fmt.Sprintf(testSource, "b", `os.Getenv("HIDDEN")`, `string(text) != "word"`),
	})

	runner := lab.With("HIDDEN=" + filepath.Join(repo.Dir, "a/testdata/x.txt"))
	result := runner.Run(t, "faults", "-C", repo.Dir, "--count=1", "--format=json",
		"--", "go", "test", "-count=1", "-vet=off", "./...")

	trials := clitest.Decode[[]faulttrial.Trial](t, result.Stdout)
	if source := trials[0]; !source.Narrowed || !source.SelectionFailed {
		t.Errorf("the fault in the source gives %+v, want it caught by a narrowed run", source)
	}
	if fixture := trials[1]; fixture.Kind != faults.Fixture || !fixture.Missed() {
		t.Errorf("the fault in the fixture gives %+v, want it missed", fixture)
	}
	if trials[2].Narrowed {
		t.Errorf("the third fault gives %+v, want a whole run", trials[2])
	}
	if result.Code != cli.ExitFailed {
		t.Errorf("the command gives %+v, want it to fail", result)
	}
	if changed := repo.Git("status", "--porcelain"); changed != "" {
		t.Errorf("the command left these changes behind:\n%s", changed)
	}
}
