// Package clitest runs commands in process.
package clitest

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

// Runner runs one program, with no environment variables but its own.
type Runner struct {
	Program   cli.Program
	Variables map[string]string
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command.
func (r Runner) Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	env := cli.Env{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return r.Variables[name] }, Now: time.Now}
	code := cli.Run(t.Context(), r.Program, env, args...)
	return Result{stdout.String(), stderr.String(), code}
}

// OK runs a command that must succeed.
func (r Runner) OK(t testing.TB, args ...string) Result {
	t.Helper()
	result := r.Run(t, args...)
	if result.Code != cli.ExitOK {
		t.Fatalf("%v exits with %d: %s", args, result.Code, result.Stderr)
	}
	return result
}

// Fails runs a command that must exit with code, print no data, and say message.
func (r Runner) Fails(t testing.TB, code int, message string, args ...string) {
	t.Helper()
	if result := r.Run(t, args...); result.Code != code || result.Stdout != "" || !strings.Contains(result.Stderr, message) {
		t.Errorf("%v gives %+v, want exit code %d and %q", args, result, code, message)
	}
}

// Decode reads JSON.
func Decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	testenv.Check(t, json.Unmarshal([]byte(text), &value))
	return value
}
