package reports

// This file reads Go source, to learn which tests a file declares.

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isGoTestFile(file string) bool { return strings.HasSuffix(file, "_test.go") }

// GoTestFile is what a file of Go test code declares.
type GoTestFile struct {
	// Tests names the tests, fuzz targets and examples that `go test` runs.
	Tests []string
	// External means that the file is of the package NAME_test, whose tests run after those of NAME.
	External bool
	// HasTestMain means that the file declares TestMain, which is not among its Tests.
	HasTestMain bool
}

// ParseGoTestFile reads the source of a test file. Of one with syntax errors, it returns what it can.
func ParseGoTestFile(content []byte) GoTestFile {
	const mode = parser.ParseComments | parser.SkipObjectResolution
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", string(content), mode)
	return DescribeGoTestFile(syntax)
}

// DescribeGoTestFile takes a test file that has been parsed with its comments.
func DescribeGoTestFile(syntax *ast.File) GoTestFile {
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

// hasTestPrefix follows the rule of the go command, for which TestCart is a test and Testament is not.
func hasTestPrefix(name, prefix string) bool {
	rest, found := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return found && !unicode.IsLower(next)
}
