//go:build unix

package integrations

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

// TestMain makes the test executable act as cisave when it is started under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "cisave" {
		if err := traceSynthetically(context.Background()); err != nil {
			log.Fatal(err)
		}
		cli.Main(ci.Command)
	}
	m.Run()
}

// machine runs shell text with cisave, and any fakes in bin, on the path.
type machine struct {
	t *testing.T
	// bin is the folder that comes first on the path.
	bin string
	// ranFile is where the project's tests note that they ran.
	ranFile string
	// tracesFile, unless it is empty, makes jobs record synthetic traces, and list there those that they read.
	tracesFile string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, bin: t.TempDir(), ranFile: filepath.Join(t.TempDir(), "ran")}
	self := testenv.Must(os.Executable())(t)
	testenv.Check(t, os.Symlink(self, filepath.Join(m.bin, "cisave")))
	return m
}

// shell runs a script in dir, and reports whether it passes.
// The shell is started through env, so that it is looked up on any PATH that the variables set.
func (m *machine) shell(shell, dir, script string, variables []string) bool {
	args := []string{shell, "-e", "-c", script}
	if shell == "bash" {
		args = slices.Insert(args, 1, "-o", "pipefail")
	}
	cmd := exec.CommandContext(m.t.Context(), "env", args...)
	cmd.Dir = dir
	cmd.Env = append(clitest.Runner{}.Environment(),
		"PATH="+m.bin+":"+os.Getenv("PATH"),
		"RAN="+m.ranFile,
		tracesVariable+"="+m.tracesFile,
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

// These name the result that a test expects of a pipeline.
const (
	passes = true
	fails  = false
)

// check compares a pipeline's result, and the tests that have run since the last call.
func (m *machine) check(what string, passed, wantPassed bool, want ran) {
	m.t.Helper()
	letters, _ := os.ReadFile(m.ranFile) // There is no file if no test ran.
	testenv.Check(m.t, os.RemoveAll(m.ranFile))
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
	testenv.Check(t, err)
	if info.IsDir() {
		from += "/."
	}
	testenv.Check(t, os.MkdirAll(folder, 0o700))
	testenv.Check(t, exec.CommandContext(t.Context(), "cp", "-R", from, folder).Run())
	return true
}

// readFile returns a file of this repository, given its path from the root.
func readFile(t *testing.T, file string) string {
	path := filepath.Join(testenv.Root(), file)
	return string(testenv.Must(os.ReadFile(path))(t))
}

// writeProgram has a shell write the file. A parallel test's child process could otherwise inherit it
// while it is open, and the system refuses to execute a file that is open for writing.
func writeProgram(t *testing.T, file, script string) {
	testenv.Check(t, os.MkdirAll(filepath.Dir(file), 0o700))
	const write = `printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`
	testenv.Check(t, exec.CommandContext(t.Context(), "sh", "-c", write, "sh", file, script).Run())
}
