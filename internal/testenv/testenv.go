// Package testenv finds what some tests need from outside the repository.
// Without it they skip, unless CISAVE_REQUIRE_ALL is set, as it is in .ci/run.
package testenv

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"pgregory.net/rapid"
)

func unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CISAVE_REQUIRE_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Root returns the top folder of the source tree.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the reference data, kept beside the source tree.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		unavailable(t, "needs the reference data: "+err.Error())
	}
	return path
}

// Variable returns the value of a variable that names something installed.
func Variable(t testing.TB, name, what string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		unavailable(t, "needs "+name+": "+what)
	}
	return os.Getenv(name)
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "needs the program "+name)
	}
	return path
}

// PythonPath returns the interpreter named by CISAVE_PYTHON.
func PythonPath(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Python")
	}
	return Variable(t, "CISAVE_PYTHON", "a Python with the packages that .ci/run lists")
}

// Python runs the interpreter named by CISAVE_PYTHON and returns its output.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	python := PythonPath(t)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, args...)
	cmd.Stderr = &stderr
	// OpenMP threads spin when other test packages hold the cores.
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("python: %v\n%s", err, &stderr)
	}
	return string(out)
}

// WriteFile writes content to a file in a new temporary folder and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Property checks a property on the same cases every time, unless -rapid.seed asks for others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		Check(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

// Must stops the test on an error: testenv.Must(os.ReadFile(path))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
