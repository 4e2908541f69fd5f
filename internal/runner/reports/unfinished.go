package reports

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// reportedFile sums up the tests that a report has of one file.
type reportedFile struct {
	// suite is that of the first test.
	suite string
	// functions holds the results of Test.function.
	functions map[string]bool
	hasSkips  bool
	// untrusted means that a test comes from an untrusted document.
	untrusted bool
}

// findUnfinished fills Unfinished and Helpers, by comparing the reported tests with those that their files declare.
// A report says nothing of the tests that a filter or a splitter took away, or that the environment kept from being
// defined.
func (r *Report) findUnfinished(goTests *goIndex) {
	suites := slices.Clone(r.passedGoPackages)
	for file, reported := range r.filesToCheck() {
		suites = append(suites, reported.suite)
		// A class that skips itself is reported as one test, however many it declares, so it cannot be compared.
		if reported.untrusted || (!reported.hasSkips && r.declaresMore(goTests, file, reported.functions)) {
			r.Unfinished.Add(file)
		}
	}

	// The suite of a Go test is its package. Other suites have no helper files.
	slices.Sort(suites)
	for _, importPath := range slices.Compact(suites) {
		for _, file := range goTests.helperFiles(importPath) {
			r.Helpers.Add(file)
		}
	}
}

// filesToCheck returns, by path, the files that have tests in the report and may have others.
func (r *Report) filesToCheck() map[string]*reportedFile {
	files := map[string]*reportedFile{}
	for _, test := range r.Tests {
		// Most plug-ins count a file's tests themselves. Jest's cannot, since it sees them only as they run.
		isCounted := test.origin.fromPlugin && source.LanguageOf(test.File) != source.JavaScript
		if test.File == "" || isCounted {
			continue
		}

		file := files[test.File]
		if file == nil {
			file = &reportedFile{suite: test.origin.suite, functions: map[string]bool{}}
			files[test.File] = file
		}
		file.functions[test.function()] = true
		file.hasSkips = file.hasSkips || test.Outcome() == Skipped
		file.untrusted = file.untrusted || r.isUntrusted(test.origin)
	}
	return files
}

func (r *Report) isUntrusted(from *origin) bool {
	return from.document > 0 && r.documents[from.document-1].untrusted
}

// function returns a name that all cases of one parametrised test share.
func (t Test) function() string {
	withoutParameters, _, _ := strings.Cut(t.name, "[")
	isFunctionName := withoutParameters != "" && !strings.Contains(withoutParameters, " ")
	switch {
	case isGoTestFile(t.File):
		return t.name
	case !isFunctionName || source.LanguageOf(t.File) == source.JavaScript:
		return t.ID
	case source.LanguageOf(t.File) == source.Python:
		return withoutParameters
	default:
		return joinID(t.origin.class, withoutParameters)
	}
}

// declaresMore reports whether a file's source has a test that is not among the reported functions.
// It returns false if it cannot tell.
func (r *Report) declaresMore(goTests *goIndex, file string, reported map[string]bool) bool {
	if isGoTestFile(file) {
		return slices.ContainsFunc(goTests.parsed[file].Tests, func(name string) bool { return !reported[name] })
	}

	scanner, scannable := source.ScannerFor(file)
	content, err := fs.ReadFile(r.checkout.FS, file)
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
		if !isFixture && !reported[name] && !hasNumberedCase(names, name) {
			return true
		}
	}
	return false
}

var numberedCase = regexp.MustCompile(`^_\d`)

// hasNumberedCase reports whether some sorted names have a case of a function. Some libraries make a case's name by
// adding a number and the parameters to the function's.
func hasNumberedCase(sortedNames []string, function string) bool {
	next, _ := slices.BinarySearch(sortedNames, function+"_0")
	if next == len(sortedNames) {
		return false
	}
	suffix := strings.TrimPrefix(sortedNames[next], function)
	return numberedCase.MatchString(suffix)
}
