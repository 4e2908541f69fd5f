// Package reports reads what test runners write: JUnit XML, TRX and the output
// of `go test`. It keeps names, outcomes and times, and never any output.
package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Outcome is how a test, or one attempt at it, ended.
type Outcome string

// The outcomes. An error is a failure.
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
	name   string
	origin *origin
}

// Outcome is that of the last attempt that was not skipped.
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

// origin is what a report says about where a test comes from. Neighbours that have the same origin share one value.
type origin struct {
	file, host, suite, class string
	// document numbers the report files, from 1. It is zero for what a runner told cisave itself.
	document int
	// element numbers the testsuite elements of all files, from 1. It is zero in other formats.
	element int
	// fromPlugin means that file is exactly the path from the repository's root.
	fromPlugin bool
}

// Report holds the results of one run, from any number of files.
type Report struct {
	// RunPassed means that the runner said that the run passed. It must be set before any file is read.
	//
	// Most formats write a retry and another test of the same name alike. A failure that is followed by
	// its name is taken for a retry only in a run that passed, which a real failure would have prevented.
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

	names map[string]nameUse
	// documents has the files read, by their numbers less one. elements counts their testsuite elements.
	documents []document
	elements  int
	// checkout is set by Locate.
	checkout Checkout
	// goPackages holds the import paths of the Go packages that passed, some of which have no test to show it.
	goPackages []string
}

// document is a report file.
type document struct {
	// modified is zero for a pipe.
	modified time.Time
	// untrusted means that it is damaged or is of an earlier run, so that it shows no file to have passed in full.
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

// nameUse counts the tests that have a name, and holds the position of the last in Report.Tests.
type nameUse struct{ count, last int32 }

// entry is one record in a report: a test, or a further attempt at one.
type entry struct {
	origin
	name     string
	seconds  float64
	attempts []Outcome
	// uniqueName means that no other test in the same document and element can have the name.
	uniqueName bool
}

// Add records a test that a runner's plug-in has reported, with all of its attempts.
// file is the path from the repository's root.
func (r *Report) Add(file, name string, seconds float64, attempts ...Outcome) {
	r.add(entry{origin: origin{file: file, fromPlugin: true}, name: name, seconds: seconds, attempts: attempts})
}

// add returns the position of the entry's test in r.Tests.
func (r *Report) add(e entry) int {
	if r.names == nil {
		r.names = map[string]nameUse{}
	}
	id := joinID(e.suite, e.class, e.name)
	if e.fromPlugin {
		id = joinID(e.file, e.name)
	}
	use, repeated := r.names[id]
	if repeated && !e.samePlaceAs(r.Tests[use.last].origin) {
		// Playwright repeats a test for each browser, and names the browser as the host.
		id = joinID(e.host, e.file, id)
		use, repeated = r.names[id]
	}
	if repeated && r.isRetry(e, r.Tests[use.last]) {
		test := &r.Tests[use.last]
		test.Attempts = append(test.Attempts, e.attempts...)
		test.Seconds += usableSeconds(e.seconds)
		return int(use.last)
	}

	position := len(r.Tests)
	e.class = partOf(id, e.class)
	r.names[id] = nameUse{count: use.count + 1, last: int32(position)}
	r.Tests = append(r.Tests, Test{
		ID:       numbered(id, int(use.count)+1),
		File:     e.pluginFile(),
		Attempts: e.attempts,
		Seconds:  usableSeconds(e.seconds),
		name:     partOf(id, e.name),
		origin:   r.shared(e.origin),
	})
	return position
}

func (o origin) pluginFile() string {
	if o.fromPlugin {
		return o.file
	}
	return ""
}

// samePlaceAs ignores the hosts of different documents, since a retry may run on another machine.
func (o origin) samePlaceAs(other *origin) bool {
	return o.file == other.file && (o.host == other.host || o.document != other.document)
}

func (r *Report) isRetry(e entry, earlier Test) bool {
	switch {
	case e.fromPlugin || !e.samePlaceAs(earlier.origin):
		return false
	case e.uniqueName && e.document == earlier.origin.document && e.element == earlier.origin.element:
		return true
	default:
		return r.RunPassed && earlier.Outcome() == Failed
	}
}

// shared saves memory, since a report lists the tests of a class or a file together.
func (r *Report) shared(from origin) *origin {
	if last := len(r.Tests) - 1; last >= 0 && *r.Tests[last].origin == from {
		return r.Tests[last].origin
	}
	return &from
}

// partOf returns a text as a slice of an ID that holds it, so that it takes no memory of its own.
func partOf(id, text string) string {
	start := strings.LastIndex(id, text)
	return id[start : start+len(text)]
}

// numbered tells apart the tests that have one name. The first keeps the name as it is.
func numbered(id string, number int) string {
	if number == 1 {
		return id
	}
	return fmt.Sprintf("%s #%d", id, number)
}

// usableSeconds turns a time that cannot be true, such as a negative one, into zero.
func usableSeconds(seconds float64) float64 {
	const year = 365 * 24 * 60 * 60
	if seconds > 0 && seconds < year {
		return seconds
	}
	return 0
}

// joinID leaves out the parts that are empty, or that repeat the one before.
func joinID(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(slices.Compact(parts), "::")
}
