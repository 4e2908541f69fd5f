package reports

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// findUnfinished compares the tests that were reported with those that their files declare.
// A report says nothing of the tests that a filter or a splitter took away, or that the environment kept from
// being defined. The plug-ins for pytest and RSpec see all that for themselves.
// Jest's cannot count a file's tests unless it runs.
func (r *Report) findUnfinished(checkout Checkout, packages *goPackages) {
	functions := map[string]map[string]bool{}
	var withSkips FileSet
	tested := slices.Clone(r.goPackages)
	for _, test := range r.Tests {
		if test.File == "" || (test.origin.fromPlugin && source.LanguageOf(test.File) != source.JavaScript) {
			continue
		}
		if number := test.origin.document; number > 0 && r.documents[number-1].untrusted {
			r.Unfinished.Add(test.File)
		}
		if test.Outcome() == Skipped {
			withSkips.Add(test.File)
		}
		if functions[test.File] == nil {
			functions[test.File] = map[string]bool{}
			tested = append(tested, test.origin.suite)
		}
		functions[test.File][test.function()] = true
	}

	for file, reported := range functions {
		// A class that skips itself is reported as one test, however many it declares.
		if !withSkips[file] && declaresMore(checkout, packages, file, reported) {
			r.Unfinished.Add(file)
		}
	}
	slices.Sort(tested)
	for _, importPath := range slices.Compact(tested) {
		packages.filesByTest(importPath)
		for _, file := range packages.files[importPath] {
			if len(packages.parsed[file].Tests) == 0 {
				r.Helpers.Add(file)
			}
		}
	}
}

// function returns a name that all cases of one parametrised test share.
func (t Test) function() string {
	head, _, _ := strings.Cut(t.name, "[")
	switch {
	case isGoTestFile(t.File):
		return t.name
	case head == "" || strings.Contains(head, " "): // This is a title, and no function's name.
		return t.ID
	case source.LanguageOf(t.File) == source.Python:
		return head
	case source.LanguageOf(t.File) == source.JavaScript:
		return t.ID
	default:
		return joinID(t.origin.class, head)
	}
}

func declaresMore(checkout Checkout, packages *goPackages, file string, reported map[string]bool) bool {
	if isGoTestFile(file) {
		return slices.ContainsFunc(packages.parsed[file].Tests, func(name string) bool { return !reported[name] })
	}
	scanner, scannable := source.ScannerFor(file)
	content, err := fs.ReadFile(checkout.FS, file)
	if !scannable || err != nil || len(content) > source.MaxBytes {
		return false
	}
	if source.LanguageOf(file) == source.Python {
		return pythonDeclaresMore(content, reported)
	}
	return scanner.Scan(content).TestCases > len(reported)
}

// pythonTest matches a function whose name starts with "test", and the line before it if that makes it a fixture.
var pythonTest = regexp.MustCompile(`(?m)(@[\w.]*fixture\b.*\n)?^[ \t]*(?:async )?def (test\w*)`)

// pythonDeclaresMore goes by names, since inherited tests could make up the number of those that are missing.
func pythonDeclaresMore(content []byte, reported map[string]bool) bool {
	names := slices.Sorted(maps.Keys(reported))
	for _, match := range pythonTest.FindAllSubmatch(content, -1) {
		isFixture := len(match[1]) > 0
		name := string(match[2])
		// Some libraries add a number and the parameters to the function's name.
		next, _ := slices.BinarySearch(names, name+"_0")
		hasCases := next < len(names) && numberedCase.MatchString(strings.TrimPrefix(names[next], name))
		if !isFixture && !reported[name] && !hasCases {
			return true
		}
	}
	return false
}

var numberedCase = regexp.MustCompile(`^_\d`)
