package reports

import (
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cisave/cisave/internal/repo/source"
)

func isGoTestFile(file string) bool { return strings.HasSuffix(file, "_test.go") }

// GoTestFile is what a file of Go test code declares.
type GoTestFile struct {
	// Tests names the tests, fuzz targets and examples that `go test` runs.
	Tests []string
	// External means that the file is of the package NAME_test, whose tests run after those of NAME.
	External    bool
	HasTestMain bool
}

// ParseGoTestFile returns what it can of a file with syntax errors.
func ParseGoTestFile(content []byte) GoTestFile {
	const mode = parser.ParseComments | parser.SkipObjectResolution
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", string(content), mode)
	file := GoTestFile{External: strings.HasSuffix(syntax.Name.Name, "_test")}
	for _, declaration := range syntax.Decls {
		function, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || function.Recv != nil {
			continue
		}
		name := function.Name.Name
		switch {
		case name == "TestMain":
			file.HasTestMain = true
		case hasTestPrefix(name, "Test") || hasTestPrefix(name, "Fuzz"):
			file.Tests = append(file.Tests, name)
		}
	}
	for _, example := range doc.Examples(syntax) {
		// An example without an output comment is compiled, but not run.
		if example.Output != "" || example.EmptyOutput {
			file.Tests = append(file.Tests, "Example"+example.Name)
		}
	}
	return file
}

// hasTestPrefix follows the go command, for which TestCart is a test and Testament is not.
func hasTestPrefix(name, prefix string) bool {
	rest, found := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return found && !unicode.IsLower(next)
}

// goPackages knows the test files of a checkout's Go packages, and parses those that it is asked about.
type goPackages struct {
	fsys fs.FS
	// files and declaring are by import path.
	files     map[string][]string
	declaring map[string]map[string][]string
	parsed    map[string]GoTestFile
}

func newGoPackages(checkout Checkout) *goPackages {
	modules := source.Modules{}
	for _, file := range checkout.Files {
		if path.Base(file) == "go.mod" {
			content, _ := fs.ReadFile(checkout.FS, file) // Unread, it names no module.
			modules[file] = source.ModuleName(string(content))
		}
	}
	g := &goPackages{
		fsys:      checkout.FS,
		files:     map[string][]string{},
		declaring: map[string]map[string][]string{},
		parsed:    map[string]GoTestFile{},
	}
	for _, file := range checkout.Files {
		if isGoTestFile(file) {
			importPath := modules.GoImportPath(path.Dir(file))
			g.files[importPath] = append(g.files[importPath], file)
		}
	}
	return g
}

func (g *goPackages) has(importPath string) bool {
	return importPath != "" && len(g.files[importPath]) > 0
}

// filesByTest returns the files that declare each test of a package. Several do if the test has a version for
// each platform, of which this platform's comes first, or a namesake in the external test package.
func (g *goPackages) filesByTest(importPath string) map[string][]string {
	if g.declaring[importPath] == nil {
		byTest := map[string][]string{}
		for _, file := range g.files[importPath] {
			content, _ := fs.ReadFile(g.fsys, file) // Unread, it declares nothing, and could not have been compiled.
			g.parsed[file] = ParseGoTestFile(content)
			for _, name := range g.parsed[file].Tests {
				byTest[name] = append(byTest[name], file)
			}
		}
		for _, files := range byTest {
			if built := slices.IndexFunc(files[1:], g.isForThisPlatform); built >= 0 {
				files[0], files[built+1] = files[built+1], files[0]
			}
		}
		g.declaring[importPath] = byTest
	}
	return g.declaring[importPath]
}

func (g *goPackages) isForThisPlatform(file string) bool {
	platform := build.Default
	platform.JoinPath = path.Join
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return g.fsys.Open(name) }
	matches, _ := platform.MatchFile(path.Split(file)) // Unread, it matches nothing.
	return matches
}

func (r *Report) locateGoTests(packages *goPackages) {
	var namesakes []Test
	for i := range r.Tests {
		test := &r.Tests[i]
		if !packages.has(test.origin.suite) {
			continue
		}
		function, _, _ := strings.Cut(test.name, "/")
		files := packages.filesByTest(test.origin.suite)[function]
		if len(files) == 0 {
			continue
		}
		external := slices.IndexFunc(files, func(file string) bool { return packages.parsed[file].External })
		internal := slices.IndexFunc(files, func(file string) bool { return !packages.parsed[file].External })
		test.File = files[max(internal, 0)]
		if internal >= 0 && external >= 0 && len(test.Attempts) > 1 {
			namesakes = append(namesakes, splitNamesake(test, files[external]))
		}
	}
	r.Tests = append(r.Tests, namesakes...)
}

// splitNamesake parts a test from the one of the same name in the external test package.
// The two run in turn, so every second attempt is the other's.
func splitNamesake(test *Test, externalFile string) Test {
	var attempts [2][]Outcome
	for i, outcome := range test.Attempts {
		attempts[i%2] = append(attempts[i%2], outcome)
	}
	test.Attempts = attempts[0]
	test.Seconds /= 2

	namesake := *test
	namesake.ID = numbered(test.ID, 2)
	namesake.File = externalFile
	namesake.Attempts = attempts[1]
	return namesake
}
