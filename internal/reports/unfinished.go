package reports

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/source"
)

// findUnfinished compares the tests that were reported with those that their files declare.
// A report says nothing of the tests that a filter or a splitter took away. A plug-in does, so its tests need no check.
func (r *Report) findUnfinished(checkout Checkout, packages *goPackages) {
	functions := map[string]map[string]bool{}
	var withSkips FileSet
	tested := slices.Clone(r.goPackages)
	for _, test := range r.Tests {
		if test.File == "" || test.origin.fromPlugin {
			continue
		}
		if slices.Contains(r.damaged, test.origin.document) {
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
	return scanner.Scan(content).TestCases > len(reported)
}
