package gotest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

var skipMethod = regexp.MustCompile(`\.\s*Skip(f|Now)?\b`)

// packagesThatNeverSkip returns the set of the import paths of the packages whose tests have no way to skip themselves.
// Only for those does a plain "ok" show that every test passed.
func (b *build) packagesThatNeverSkip() map[string]bool {
	finder := skipFinder{packages: b.all, mentions: map[string]bool{}}
	neverSkip := map[string]bool{}
	for _, p := range b.named {
		neverSkip[p.ImportPath] = !finder.maySkip(p.ImportPath, b.testProgram(p).Deps)
	}
	return neverSkip
}

// skipFinder looks for calls that could skip a test. It reads each package at most once.
type skipFinder struct {
	// packages is by the name under which `go list` gives each.
	packages map[string]goPackage
	// mentions caches the results of mentionsSkip.
	mentions map[string]bool
}

// maySkip reports whether the tests of a package, whose program has the given dependencies, could skip themselves.
//
// A test skips through a method of its testing.T. That can be called in the test's own files, in a package that
// imports "testing", or in one that only the tests use.
func (f skipFinder) maySkip(importPath string, testDependencies []string) bool {
	usedByCode := runner.SetOf(f.packages[importPath].Deps)
	usedByCode[importPath] = true

	for _, name := range testDependencies {
		dependency := f.packages[name]
		// A package that is compiled again for a test is listed as "PATH [TEST]".
		plainName, _, _ := strings.Cut(name, " ")
		isTestCode := !usedByCode[plainName] || slices.Contains(dependency.Imports, "testing")
		if isTestCode && !dependency.Standard && f.mentionsSkip(name) {
			return true
		}
	}
	return false
}

// mentionsSkip reports whether a package names a method that skips, or has a file that cannot be read.
func (f skipFinder) mentionsSkip(name string) bool {
	if mentions, cached := f.mentions[name]; cached {
		return mentions
	}

	p := f.packages[name]
	files := slices.Concat(p.GoFiles, p.CgoFiles)
	f.mentions[name] = slices.ContainsFunc(files, func(file string) bool {
		content, err := os.ReadFile(filepath.Join(p.Dir, file))
		return err != nil || skipMethod.Match(content)
	})
	return f.mentions[name]
}
