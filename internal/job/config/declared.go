package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Declared is what the user knows of the tests, and no trace shows. Its globs are as in a [Scope].
type Declared struct {
	// Always holds the test files that run whenever anything does.
	Always  []string
	Depends []Dependency
}

// Dependency is one table [[depends]].
type Dependency struct {
	// Tests holds the test files that run when one of the files in On changes.
	Tests, On []string
}

func (d Declared) check() error {
	globs := slices.Clone(d.Always)
	for _, dependency := range d.Depends {
		if len(dependency.Tests) == 0 || len(dependency.On) == 0 {
			return errors.New("each [[depends]] needs both `tests` and `on`")
		}
		globs = slices.Concat(globs, dependency.Tests, dependency.On)
	}
	for _, glob := range globs {
		if strings.Contains(glob, "::") {
			return fmt.Errorf("%q names a test in a file; name the whole file", glob)
		}
	}
	return Scope{Inputs: globs}.check()
}

// WhyDeclared says why a test file must run after some files have changed, or returns "".
func (d Declared) WhyDeclared(test string, changed []string) string {
	if anyMatches(d.Always, test) {
		return "always runs, by " + FileName
	}
	for _, dependency := range d.Depends {
		if !anyMatches(dependency.Tests, test) {
			continue
		}
		for _, file := range changed {
			if anyMatches(dependency.On, file) {
				return fmt.Sprintf("depends on %q, by %s", file, FileName)
			}
		}
	}
	return ""
}
