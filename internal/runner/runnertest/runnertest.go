// Package runnertest helps to test implementations of [runner.Runner].
package runnertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/testenv"
)

// Files maps paths to contents.
type Files map[string]string

// toolVariables are those that the runners need from the test's own environment.
var toolVariables = []string{
	"PATH", "HOME", "TMPDIR", "LANG", "XDG_CACHE_HOME", "JAVA_HOME",
	"GOCACHE", "GOPATH", "GOMODCACHE", "GOROOT", "GOTOOLCHAIN",
}

// Project is a temporary folder in which to run a runner. The folder is both the root and the command's folder.
type Project struct {
	runner.Process
	t      testing.TB
	output *testenv.Output
}

// NewProject returns a project with some files.
func NewProject(t testing.TB, files Files) *Project {
	t.Helper()
	root := testenv.Must(filepath.EvalSymlinks(t.TempDir()))(t)
	output := &testenv.Output{}
	project := &Project{
		Process: runner.Process{Root: root, Dir: root, Stdout: output, Stderr: output},
		t:       t,
		output:  output,
	}
	for _, name := range toolVariables {
		if value, ok := os.LookupEnv(name); ok {
			project.Variables = append(project.Variables, name+"="+value)
		}
	}
	project.Write(files)
	return project
}

// Path returns the absolute path of a file in the project.
func (p *Project) Path(name string) string {
	return filepath.Join(p.Root, name)
}

// Write adds or replaces files. They are executable, so that a script can stand in for a runner.
func (p *Project) Write(files Files) {
	p.t.Helper()
	for name, content := range files {
		testenv.Check(p.t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o700))
		testenv.Check(p.t, os.WriteFile(p.Path(name), []byte(content), 0o700))
	}
}

// Prepare returns a session for a command in the project. It is closed when the test ends.
func (p *Project) Prepare(r runner.Runner, selection runner.Selection, command ...string) *runner.Session {
	session := runner.Prepare(p.t.Context(), r, command, selection, p.Process, nil)
	p.t.Cleanup(session.Close)
	return session
}

// Run runs a session of the project, and returns all that the commands printed.
func (p *Project) Run(session *runner.Session) (outcome runner.Outcome, output string) {
	p.t.Helper()
	p.output.Reset()
	outcome = testenv.Must(session.Run(p.t.Context()))(p.t)
	return outcome, p.output.String()
}

// CheckMatches checks how many words of each command start a runner. The commands are split at spaces.
func CheckMatches(t testing.TB, r runner.Runner, wordsByCommand map[string]int) {
	t.Helper()
	for command, want := range wordsByCommand {
		if got := r.Match(strings.Fields(command)); got != want {
			t.Errorf("%s: %d words start the runner, want %d", command, got, want)
		}
	}
}

// CheckUnits checks the unit of each file. An empty unit means that the file is not the runner's.
func CheckUnits(t testing.TB, r runner.Runner, unitByFile map[string]string) {
	t.Helper()
	for file, want := range unitByFile {
		if got, runnable := r.Unit(file); got != want || runnable != (want != "") {
			t.Errorf("%s: got the unit %q and %v, want %q", file, got, runnable, want)
		}
	}
}
