//go:build unix

package integrations

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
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

// ran counts the runs of each package's test.
type ran = map[string]int

const testFile = `package %[1]s

import (
	"os"
	"testing"
)

func TestIt(t *testing.T) {
	file, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	file.WriteString(%[1]q)
	if Value == 9 {
		t.Fail()
	}
}
`

// newProject has packages a and b. A test adds its letter to $RAN, and fails if its package's Value is 9.
func newProject(t *testing.T) *gittest.Repo {
	r := gittest.New(t)
	r.Commit("Start", projectFiles())
	return r
}

func projectFiles() files {
	all := files{"go.mod": "module m\n", ".cisave.toml": "recall = 1\nguards.off = ['audit', 'failed-tests']"}
	for _, name := range []string{"a", "b"} {
		maps.Copy(all, setValue(name, "1"))
		all[name+"/code_test.go"] = fmt.Sprintf(testFile, name)
	}
	return all
}

func setValue(name, value string) files {
	return files{name + "/code.go": "package " + name + "\nconst Value = " + value + "\n"}
}

// machine runs shell text with cisave, and any fakes in bin, on the path.
type machine struct {
	t        *testing.T
	bin, ran string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, bin: t.TempDir(), ran: filepath.Join(t.TempDir(), "ran")}
	testenv.Check(t, os.Symlink(testenv.Must(os.Executable())(t), filepath.Join(m.bin, "cisave")))
	return m
}

// shell reports whether the script passes. The variables may replace the path, on which the shell must be.
func (m *machine) shell(shell, dir, script string, variables []string) bool {
	args := []string{shell, "-e", "-c", script}
	if shell == "bash" {
		args = slices.Insert(args, 1, "-o", "pipefail")
	}
	cmd := exec.CommandContext(m.t.Context(), "env", args...)
	cmd.Dir = dir
	cmd.Env = append(clitest.Runner{}.Environment(),
		"PATH="+m.bin+":"+os.Getenv("PATH"),
		"RAN="+m.ran,
		"GOFLAGS=-count=1 -vet=off",
		"GORACE=atexit_sleep_ms=0",
	)
	cmd.Env = append(cmd.Env, variables...)
	out, err := cmd.CombinedOutput()
	if len(out) > 0 {
		m.t.Logf("$ %s\n%s", script, out)
	}
	return err == nil
}

// check compares a pipeline's result, and the tests that have run since the last call.
func (m *machine) check(what string, passed, wantPassed bool, want ran) {
	m.t.Helper()
	letters, _ := os.ReadFile(m.ran) // There is no file if no test ran.
	testenv.Check(m.t, os.RemoveAll(m.ran))
	got := ran{}
	for _, letter := range letters {
		got[string(letter)]++
	}
	if passed != wantPassed || !maps.Equal(got, want) {
		m.t.Fatalf("%s: passed is %v and %v ran, want %v and %v", what, passed, got, wantPassed, want)
	}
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

// readFile takes a path from the root of this repository.
func readFile(t *testing.T, file string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), file)))(t))
}

// writeProgram has a shell write the file. A parallel test's child process could otherwise inherit it
// while it is open, and the system refuses to execute a file that is open for writing.
func writeProgram(t *testing.T, file, script string) {
	testenv.Check(t, os.MkdirAll(filepath.Dir(file), 0o700))
	const write = `printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`
	testenv.Check(t, exec.CommandContext(t.Context(), "sh", "-c", write, "sh", file, script).Run())
}
