// Package clitest runs commands in the test's own process, and compares what they print with golden files.
//
// Start reading at [Runner]. A [Transcript] collects the output of several commands for one comparison.
package clitest

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

// Runner runs one program. Of the environment it sees only its own variables, and those that tools need.
type Runner struct {
	Program   cli.Program
	Variables map[string]string
	Stdin     string
	// Executable, unless empty, is the built program, for a command that starts it again.
	Executable string
	// Clock, unless zero, is the time at which the program's clock stands still.
	Clock time.Time
	// Later is added to the clock.
	Later time.Duration
}

// With returns a runner that also has the variables, given as NAME=VALUE.
func (r Runner) With(variables ...string) Runner {
	all := map[string]string{}
	maps.Copy(all, r.Variables)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		all[name] = value
	}
	r.Variables = all
	return r
}

// toolVariable matches the variables without which git, the compilers and the test runners do not work.
var toolVariable = regexp.MustCompile(`^(?i:PATH|HOME|TMPDIR|LANG|XDG_CACHE_HOME|` +
	`GO(CACHE|PATH|MODCACHE|ROOT|TOOLCHAIN)|JAVA_HOME|GEM_\w+|SystemRoot|LocalAppData|Te?mp)=`)

// Environment returns the variables as a process gets them.
func (r Runner) Environment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !toolVariable.MatchString(variable)
	})
	for name, value := range r.Variables {
		variables = append(variables, name+"="+value)
	}
	return variables
}

func (r Runner) now() time.Time {
	if r.Clock.IsZero() {
		return time.Now().Add(r.Later)
	}
	return r.Clock.Add(r.Later)
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command, whatever its exit code.
func (r Runner) Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr testenv.Output
	env := cli.Env{
		Stdin:      strings.NewReader(r.Stdin),
		Stdout:     &stdout,
		Stderr:     &stderr,
		Variables:  r.Environment(),
		Now:        r.now,
		Executable: r.Executable,
	}
	code := cli.Run(t.Context(), r.Program, env, args...)
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

// OK runs a command that must succeed.
func (r Runner) OK(t testing.TB, args ...string) Result {
	t.Helper()
	result := r.Run(t, args...)
	if result.Code != cli.ExitOK {
		t.Fatalf("%v exits with %d: %s%s", args, result.Code, result.Stderr, result.Stdout)
	}
	return result
}

// Fails runs a command that must exit with the code, print no data, and have the message in its stderr.
func (r Runner) Fails(t testing.TB, code int, message string, args ...string) {
	t.Helper()
	result := r.Run(t, args...)
	if result.Code != code || result.Stdout != "" || !strings.Contains(result.Stderr, message) {
		t.Errorf("%v gives %+v, want exit code %d and %q", args, result, code, message)
	}
}

// Decode reads the JSON that a command has printed.
func Decode[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	testenv.Check(t, json.Unmarshal([]byte(text), &value))
	return value
}
