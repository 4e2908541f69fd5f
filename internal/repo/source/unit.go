package source

import (
	"path"
	"strings"
)

// TestUnit returns the smallest thing that a runner can leave out to leave out a test file:
// the file itself or, where a language builds its tests by package, the package's folder with a slash at its end.
func TestUnit(file string) string {
	if strings.HasSuffix(file, "_test.go") {
		return path.Dir(file) + "/"
	}
	return file
}

// IsSubtest reports whether a test in a file is a part of another test, whose reported time includes its own.
func IsSubtest(file, name string) bool {
	return strings.HasSuffix(file, ".go") && strings.Contains(name, "/")
}
