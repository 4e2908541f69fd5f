// Package clitest runs commands in process.
package clitest

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// Environment returns the variables as a process gets them.
func (r Runner) Environment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !toolVariable.MatchString(variable) })
	for name, value := range r.Variables {
		variables = append(variables, name+"="+value)
	}
	return variables
}

var toolVariable = regexp.MustCompile(`^(?i:PATH|HOME|TMPDIR|LANG|XDG_CACHE_HOME|GO(CACHE|PATH|MODCACHE|ROOT|TOOLCHAIN)|JAVA_HOME|GEM_\w+|SystemRoot|LocalAppData|Te?mp)=`)

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command.
func (r Runner) Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr lockedBuffer
	env := cli.Env{Stdin: strings.NewReader(r.Stdin), Stdout: &stdout, Stderr: &stderr, Variables: r.Environment(), Now: func() time.Time { return time.Now().Add(r.Later) }}
	code := cli.Run(t.Context(), r.Program, env, args...)
	return Result{stdout.text.String(), stderr.text.String(), code}
}

// lockedBuffer may be written from several goroutines, as a real stream may.
type lockedBuffer struct {
	lock sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(chunk []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.text.Write(chunk)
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
