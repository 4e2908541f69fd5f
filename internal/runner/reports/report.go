// Package reports reads what test runners write. It keeps names, outcomes and times, and never any output.
//
// Start reading at [Report], which goes through three stages:
//
//  1. Results are added: from files with [Report.ReadFiles], from a runner's plug-in with [Report.Add], or from a
//     running `go test` with a [GoStream]. Each format has a file: junit.go, trx.go and gojson.go.
//  2. [Report.Locate] finds each test's file in the checkout, and the files whose tests did not all run.
//  3. [Report.HideValues] cuts what may be secret out of the tests' names.
package reports

import (
	"slices"
	"time"
)

// Outcome is how a test, or one attempt at it, ended.
type Outcome string

// These are all the outcomes. A test that ends in an error has failed.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test case.
type Test struct {
	// ID is unique in a report.
	ID string `json:"id"`
	// File is the path from the repository's root, or empty if it was not found.
	File string `json:"file,omitempty"`
	// Attempts is in order, and never empty.
	Attempts []Outcome `json:"attempts"`
	// Seconds is the sum over the attempts.
	Seconds float64 `json:"seconds"`
	// Cached means that the runner replayed an earlier pass.
	Cached bool `json:"cached,omitempty"`

	// name is the test's own name, without its class or suite.
	name string
	// origin is shared by neighbouring tests that have the same one.
	origin *origin
}

// Outcome returns that of the last attempt that was not skipped, or Skipped if all were.
func (t Test) Outcome() Outcome {
	for _, outcome := range slices.Backward(t.Attempts) {
		if outcome != Skipped {
			return outcome
		}
	}
	return Skipped
}

// EverFailed reports whether any attempt failed.
func (t Test) EverFailed() bool { return slices.Contains(t.Attempts, Failed) }

// origin is what a report says about where a test comes from.
type origin struct {
	// Any of these may be empty. For a Go test, suite is the package's import path.
	file, host, suite, class string
	// document numbers the report files, from 1. It is zero for what a runner told cisave itself.
	document int
	// element numbers the testsuite elements of all files, from 1. It is zero in other formats.
	element int
	// fromPlugin means that file is exactly the path from the repository's root.
	fromPlugin bool
}

// Report holds the results of one run, from any number of files. Its zero value is empty and ready to use.
type Report struct {
	// RunPassed means that the runner said that the run passed. It must be set before any file is read.
	//
	// Most formats write a retry just as they write another test of the same name. A failure that is followed by its
	// name is taken for a retry only in a run that passed, which a real failure would have prevented.
	RunPassed bool

	// Tests is in order of first appearance.
	Tests []Test
	// BuildFailures names what failed outside any test, such as a package that did not compile.
	BuildFailures []string

	// The next three hold files, by their paths from the repository's root.

	// Unfinished files have tests that the runner passed over without reporting them.
	Unfinished FileSet
	// MaySkip files passed, but under a runner that does not say whether their tests skipped themselves.
	MaySkip FileSet
	// Helpers are files of Go test code that declare no test, in packages that were tested.
	Helpers FileSet

	// names holds the uses of each ID, before any number is added to it.
	names map[string]nameUse
	// documents holds the files that have been read. The one with the number n is at n-1.
	documents []document
	// elements counts the testsuite elements that have been read.
	elements int
	// checkout is set by Locate.
	checkout Checkout
	// passedGoPackages holds import paths. Some of those packages have no test to show that they passed.
	passedGoPackages []string
}

// FileResult sums up the tests of one file.
type FileResult struct {
	// Passed means that the runner got to every test of the file, and that none failed, even at a first attempt.
	Passed  bool
	Seconds float64
}

// ByFile returns the results of the files that have any.
func (r *Report) ByFile() map[string]FileResult {
	results := map[string]FileResult{}
	for _, test := range r.Tests {
		result, known := results[test.File]
		passed := !test.EverFailed() && !r.Unfinished[test.File]
		results[test.File] = FileResult{passed && (result.Passed || !known), result.Seconds + test.Seconds}
	}
	return results
}

// document is a report file.
type document struct {
	// modified is zero for a pipe.
	modified time.Time
	// untrusted means that the file is damaged or is of an earlier run. It then cannot show that all tests of a test
	// file have passed.
	untrusted bool
}

// FileSet is a set of paths. Its zero value is empty and ready to use.
type FileSet map[string]bool

// Add puts a file in the set.
func (s *FileSet) Add(file string) {
	if *s == nil {
		*s = FileSet{}
	}
	(*s)[file] = true
}
