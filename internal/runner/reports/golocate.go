package reports

// This file finds the files of Go tests. Go's reports name only a test's package, so the source has to be read.

import (
	"go/build"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// goIndex knows the test files of a checkout's Go packages, and parses those that it is asked about.
type goIndex struct {
	fsys fs.FS
	// testFiles holds each package's test files, by import path.
	testFiles map[string][]string
	// parsed holds, by path, the test files that have been parsed.
	parsed map[string]GoTestFile
	// declarations caches the results of filesByTest.
	declarations map[string]map[string][]string
}

func newGoIndex(checkout Checkout) *goIndex {
	modules := source.Modules{}
	for _, file := range checkout.Files {
		if path.Base(file) == "go.mod" {
			content, _ := fs.ReadFile(checkout.FS, file) // A file that cannot be read names no module.
			modules[file] = source.GoModulePath(string(content))
		}
	}

	testFiles := map[string][]string{}
	for _, file := range checkout.Files {
		if isGoTestFile(file) {
			importPath := modules.GoImportPath(path.Dir(file))
			testFiles[importPath] = append(testFiles[importPath], file)
		}
	}
	return &goIndex{
		fsys:         checkout.FS,
		testFiles:    testFiles,
		parsed:       map[string]GoTestFile{},
		declarations: map[string]map[string][]string{},
	}
}

// hasTests reports whether an import path is that of a package with test files.
func (g *goIndex) hasTests(importPath string) bool {
	return importPath != "" && len(g.testFiles[importPath]) > 0
}

// filesByTest parses a package's test files, and returns the files that declare each test. Several do if the test has
// a version for each platform, of which this platform's comes first, or a namesake in the external test package.
func (g *goIndex) filesByTest(importPath string) map[string][]string {
	if cached, ok := g.declarations[importPath]; ok {
		return cached
	}

	byTest := map[string][]string{}
	for _, file := range g.testFiles[importPath] {
		// A file that cannot be read could not have been compiled, so it declares nothing.
		content, _ := fs.ReadFile(g.fsys, file)
		g.parsed[file] = ParseGoTestFile(content)
		for _, name := range g.parsed[file].Tests {
			byTest[name] = append(byTest[name], file)
		}
	}
	for _, files := range byTest {
		g.preferThisPlatform(files)
	}
	g.declarations[importPath] = byTest
	return byTest
}

// preferThisPlatform swaps the first file with the next one that is built on this platform, if there is such a one.
func (g *goIndex) preferThisPlatform(files []string) {
	for i := 1; i < len(files); i++ {
		if g.isForThisPlatform(files[i]) {
			files[0], files[i] = files[i], files[0]
			return
		}
	}
}

func (g *goIndex) isForThisPlatform(file string) bool {
	platform := build.Default
	platform.JoinPath = path.Join
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return g.fsys.Open(name) }
	matches, _ := platform.MatchFile(path.Split(file)) // A file that cannot be read does not match.
	return matches
}

// helperFiles returns a package's test files that declare no test.
func (g *goIndex) helperFiles(importPath string) []string {
	g.filesByTest(importPath) // This fills g.parsed.
	var helpers []string
	for _, file := range g.testFiles[importPath] {
		if len(g.parsed[file].Tests) == 0 {
			helpers = append(helpers, file)
		}
	}
	return helpers
}

// locateGoTests sets the File of each Go test. A subtest is in the file of its top-level function.
func (r *Report) locateGoTests(index *goIndex) {
	isExternal := func(file string) bool { return index.parsed[file].External }
	isInternal := func(file string) bool { return !isExternal(file) }

	var namesakes []Test
	for i := range r.Tests {
		test := &r.Tests[i]
		if !index.hasTests(test.origin.suite) {
			continue
		}
		function, _, _ := strings.Cut(test.name, "/")
		files := index.filesByTest(test.origin.suite)[function]
		if len(files) == 0 {
			continue
		}

		internal := slices.IndexFunc(files, isInternal)
		if internal < 0 {
			test.File = files[0]
			continue
		}
		test.File = files[internal]
		external := slices.IndexFunc(files, isExternal)
		if external >= 0 && len(test.Attempts) > 1 {
			namesakes = append(namesakes, splitNamesake(test, files[external]))
		}
	}
	r.Tests = append(r.Tests, namesakes...)
}

// splitNamesake takes out of a test, and returns, the test of the same name in the external test package.
// The two run in turn, so every second attempt is the other's. Each gets half of the time.
func splitNamesake(test *Test, externalFile string) Test {
	var own, others []Outcome
	for i, outcome := range test.Attempts {
		if i%2 == 0 {
			own = append(own, outcome)
		} else {
			others = append(others, outcome)
		}
	}
	test.Attempts = own
	test.Seconds /= 2

	namesake := *test
	namesake.ID = numbered(test.ID, 2)
	namesake.File = externalFile
	namesake.Attempts = others
	return namesake
}
