package source

import (
	"go/parser"
	gotoken "go/token"
	"path"
	"strings"

	"golang.org/x/mod/modfile"
)

var golang = definition{
	name:       "Go",
	scan:       scanGo,
	place:      placeGo,
	isTest:     func(file testCandidate) bool { return strings.HasSuffix(file.stem, "_test") },
	extensions: []string{".go"},
	syntax: &syntax{
		lineComment:      "//",
		hasBlockComments: true,
		skipString:       skipGoString,
		mayEndStatement:  func(before, _ token) bool { return !before.awaitsMore() },
	},
	isTraced:         true,
	manifest:         &manifest{fileName: goManifest, declaredName: GoModulePath, importKey: goImportKey},
	loggedExtensions: []string{".go"},
	testUnit:         goTestUnit,
	isSubtest:        func(name string) bool { return strings.Contains(name, "/") },
	conventions: conventions{
		buildNames:     `go\.(mod|sum|work|work\.sum)`,
		directiveMarks: "//go: //line //export +build nolint nosec",
		versionFiles:   []*versionFile{{names: "version.go", mask: maskVersionConstant}},
	},
}

const goManifest = "go.mod"

var (
	// goImport names a package by its import path.
	goImport = newNamespace('g')
	// goImportTail names a package that is in no module by its folder, which is a tail of its import path.
	goImportTail = newNamespace('h')
	// goPackageCode and goPackageTests name the files of a package by its folder.
	goPackageCode  = newNamespace('d')
	goPackageTests = newNamespace('e')
)

func skipGoString(l *lexer, quote byte) {
	if quote != '`' {
		l.skipQuoted(plainQuoting(quote))
		return
	}
	// A raw string has no escapes.
	l.pos++
	l.skipPast("`")
}

func scanGo(facts *Facts, file *content) {
	usesCgo := scanGoImports(facts, file.text)
	hasExamples := scanGoTests(facts, file.all)
	scanGoEmbeds(facts, file.all)

	// cgo compiles a comment, and an example's expected output is one, so no edit of such a file is cosmetic.
	if usesCgo || hasExamples {
		facts.withoutFormatting = 0
		facts.withoutComments = 0
	}
}

func scanGoImports(facts *Facts, text string) (usesCgo bool) {
	// A file with syntax errors still yields the imports before them.
	parsed, _ := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range parsed.Imports {
		importPath := strings.Trim(spec.Path.Value, "\"`")
		if importPath == "C" {
			usesCgo = true
		}
		facts.need(goImport, importPath)
		for tail := range tails(importPath) {
			facts.need(goImportTail, tail)
		}
	}
	return usesCgo
}

func scanGoTests(facts *Facts, tokens tokenList) (hasExamples bool) {
	for i, t := range tokens {
		if !t.is("func") {
			continue
		}
		name := tokens.at(i + 1).text
		isExample := strings.HasPrefix(name, "Example")
		if isExample {
			hasExamples = true
		}
		if isExample || strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Fuzz") {
			facts.TestCases++
			facts.declare(name)
		}
	}
	return hasExamples
}

func scanGoEmbeds(facts *Facts, tokens tokenList) {
	for _, t := range tokens {
		if t.kind != directive {
			continue
		}
		patterns, isEmbed := strings.CutPrefix(t.text, "//go:embed ")
		if !isEmbed {
			continue
		}
		for quoted := range strings.FieldsSeq(patterns) {
			pattern := strings.TrimPrefix(strings.Trim(quoted, "\"`"), "all:")
			facts.needRelative(byPath, pattern)
			facts.needRelative(belowFolder, globFolder(pattern))
		}
	}
}

// placeGo makes the files of a package depend on each other, since they need no import to do so.
func placeGo(links *Links, file location) {
	links.need(goPackageCode, file.folder)
	if !file.isTest {
		links.provide(goPackageCode, file.folder)
		return
	}
	links.provide(goPackageTests, file.folder)
	links.need(goPackageTests, file.folder)
	links.need(belowFolder, path.Join(file.folder, "testdata"))
}

func goTestUnit(file string) string {
	if !strings.HasSuffix(file, "_test.go") {
		return file
	}
	return path.Dir(file) + "/"
}

// GoModulePath returns the path of the module that the text of a go.mod file declares, or "" if it declares none.
func GoModulePath(goMod string) string { return modfile.ModulePath([]byte(goMod)) }

// GoImportPath returns the import path of a folder, or "" if it is in no module.
func (m Modules) GoImportPath(folder string) string {
	root, module, found := m.nearest(goManifest, folder)
	if !found {
		return ""
	}
	if root == "." {
		return path.Join(module, folder)
	}
	return path.Join(module, strings.TrimPrefix(folder, root))
}

func goImportKey(modules Modules, folder string) (Key, bool) {
	importPath := modules.GoImportPath(folder)
	if importPath == "" {
		return goImportTail.key(folder), true
	}
	return goImport.key(importPath), true
}
