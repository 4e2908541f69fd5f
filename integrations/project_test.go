//go:build unix

package integrations

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// The test program doubles as cisave.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "cisave" {
		cli.Main(ci.Command)
	}
	m.Run()
}

type files = gittest.Files

// newProject has packages a and b. A test fails if its package's Value is 9, and otherwise adds its letter to $RAN.
func newProject(t *testing.T) *gittest.Repo {
	r, all := gittest.New(t), files{"go.mod": "module m\n", ".cisave.toml": "recall = 1\nguards.off = ['audit', 'failed-tests']"}
	for _, name := range []string{"a", "b"} {
		all[name+"/code.go"] = "package " + name + "\nconst Value = 1\n"
		all[name+"/code_test.go"] = "package " + name + "\nimport (\"os\"; \"testing\")\n" + `func TestIt(t *testing.T) {
			f, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); f.WriteString("` + name + `"); if Value == 9 { t.Fail() } }`
	}
	r.Commit("Start", all)
	return r
}

func setValue(name, value string) files {
	return files{name + "/code.go": "package " + name + "\nconst Value = " + value + "\n"}
}

// machine runs shell text with cisave, and any fakes in bin, on the path.
type machine struct {
	t        *testing.T
	bin, ran string
}

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir(), filepath.Join(t.TempDir(), "ran")}
	testenv.Check(t, os.Symlink(testenv.Must(os.Executable())(t), filepath.Join(m.bin, "cisave")))
	return m
}

func (m machine) shell(dir, script string, variables []string) (passed bool) {
	cmd := exec.CommandContext(m.t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = append(append(clitest.Runner{}.Environment(), variables...),
		"PATH="+m.bin+":"+os.Getenv("PATH"), "RAN="+m.ran, "GOFLAGS=-count=1 -vet=off", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	m.t.Logf("$ %s\n%s", script, out)
	return err == nil
}

// testsRan returns how often each test has run since the last call.
func (m machine) testsRan() map[string]int {
	letters, _ := os.ReadFile(m.ran) // No test, no file.
	testenv.Check(m.t, os.RemoveAll(m.ran))
	counts := map[string]int{}
	for _, letter := range letters {
		counts[string(letter)]++
	}
	return counts
}

// copyInto copies a file, or a folder's content, into a folder. It reports false if there is neither.
func copyInto(t *testing.T, from, folder string) bool {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if info.IsDir() {
		from += "/."
	}
	testenv.Check(t, os.MkdirAll(folder, 0o700))
	testenv.Check(t, exec.CommandContext(t.Context(), "cp", "-R", from, folder).Run())
	return true
}

func readYAML[T any](t *testing.T, file string) (value T) {
	testenv.Check(t, yaml.Unmarshal(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), file)))(t), &value))
	return value
}
