package lab

import (
	"fmt"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/lab/faulttrial"
	"github.com/cisave/cisave/internal/repo/gittest"
)

func TestFaultsFindsWhatSelectionMisses(t *testing.T) {
	// The test asks for the size of a file, in a way that no trace shows, and fails if an expression is true.
	const testSource = `package %s
import ("syscall"; "testing")
func TestIt(t *testing.T) { var file syscall.Stat_t; syscall.Stat("../a/testdata/x.txt", &file); if %s { t.Fail() } }
`
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		"go.mod":           "module m\n",
		"a/a.go":           "package a\nconst On = true\n",
		"a/a_test.go":      fmt.Sprintf(testSource, "a", "!On"),
		"a/testdata/x.txt": "word",
		"b/b_test.go":      fmt.Sprintf(testSource, "b", "file.Size != 4"),
	})

	result := lab.Run(t, "faults", "-C", repo.Dir, "--count=1", "--format=json",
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
