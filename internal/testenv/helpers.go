package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

// WriteFile writes content to a file in a new temporary folder and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Property checks a property on the same cases every time, unless -rapid.seed asks for others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() == "0" { // Zero is the default, which makes rapid choose a seed at random.
		Check(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

// Must returns a call's value, or stops the test on its error. The test comes last, because Go lets the results of a
// call be arguments only if there are no others:
//
//	content := testenv.Must(os.ReadFile(path))(t)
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
