// Package testenv finds what some tests need from outside the repository, such as Python or a test runner.
// If that is missing, the test is skipped. With CISAVE_REQUIRE_ALL set, it fails instead.
//
// The package also has a few helpers for all tests, such as [Must] and [Check].
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// unavailable skips the test, or fails it if CISAVE_REQUIRE_ALL is set.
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

// Shared returns a path in the reference data, which is kept beside the source tree and is no part of the repository.
// A clone without that folder skips the test, even with CISAVE_REQUIRE_ALL.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	return inReferenceData(t, filepath.Join(Root(), "..", "shared"), filepath.Join(elem...))
}

func inReferenceData(t testing.TB, folder, name string) string {
	t.Helper()
	if _, err := os.Stat(folder); err != nil {
		t.Skip("needs the reference data, in a folder named shared beside the checkout")
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		unavailable(t, "the reference data is incomplete: "+err.Error())
	}
	return path
}

// Variable returns an environment variable that says where something is installed.
// If it is not set, the description tells the reader what it should hold.
func Variable(t testing.TB, name, description string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		unavailable(t, "needs "+name+": "+description)
	}
	return value
}

// Program returns the path of a program that is on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "needs the program "+name)
	}
	return path
}

// PythonPath returns the interpreter named by CISAVE_PYTHON. It skips the test under -short.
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
