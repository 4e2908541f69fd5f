package compatibility

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/cli/hubcli"
	"github.com/cisave/cisave/internal/cli/lab"
	"github.com/cisave/cisave/internal/testenv"
)

const release = "testdata/6159804"

// afterRecording is shortly after the last frozen run. The tests set cisave's clock to it, so that no run grows old.
var afterRecording = time.Date(2027, 1, 2, 13, 0, 0, 0, time.UTC)

var (
	cisave    = clitest.Runner{Program: ci.Command, Later: time.Until(afterRecording)}.With("CISAVE_CACHE=off")
	cisaveLab = clitest.Runner{Program: lab.Command}
	cisaveHub = clitest.Runner{Program: hubcli.Command}
)

// frozen returns the path of a new copy of a frozen file or folder. Opening the original could migrate it.
func frozen(t *testing.T, name string) string {
	t.Helper()
	folder := t.TempDir()
	testenv.Check(t, os.CopyFS(folder, os.DirFS(release)))
	return filepath.Join(folder, name)
}

func readFrozen(t *testing.T, name string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(release, name)))(t))
}

// printed runs a command that must succeed, and decodes what it prints as JSON.
// The tests decode into types of their own, so that a renamed field fails them.
func printed[T any](t *testing.T, program clitest.Runner, args ...string) T {
	t.Helper()
	result := program.OK(t, append(args, "--format", "json")...)
	return clitest.Decode[T](t, result.Stdout)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
