package reports

// This file gives each test its ID, and tells a retry from another test of the same name.

import (
	"fmt"
	"slices"
	"strings"
)

// entry is one record in a report: a test, or a further attempt at one.
type entry struct {
	origin
	name     string
	seconds  float64
	attempts []Outcome
	// uniqueName means that no other test in the same document and element can have the name.
	uniqueName bool
}

// nameUse describes the tests that have one name. Its fields are small, since a report may have a million names.
type nameUse struct {
	count int32
	// last is the position of the last of them in Report.Tests.
	last int32
}

// Add records a test that a runner's plug-in has reported, with all of its attempts.
// file is the path from the repository's root.
func (r *Report) Add(file, name string, seconds float64, attempts ...Outcome) {
	r.add(entry{
		origin:   origin{file: file, fromPlugin: true},
		name:     name,
		seconds:  seconds,
		attempts: attempts,
	})
}

// add records an entry as a new test or as a retry, and returns the position of its test in r.Tests.
func (r *Report) add(e entry) int {
	id := e.testID(e.name)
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
	return r.addTest(e, id, use.count+1)
}

// addTest appends a test that is the number-th with its ID, and returns its position.
func (r *Report) addTest(e entry, id string, number int32) int {
	position := len(r.Tests)
	if r.names == nil {
		r.names = map[string]nameUse{}
	}
	r.names[id] = nameUse{count: number, last: int32(position)}

	e.class = substringOf(id, e.class)
	test := Test{
		ID:       numbered(id, int(number)),
		Attempts: e.attempts,
		Seconds:  usableSeconds(e.seconds),
		name:     substringOf(id, e.name),
		origin:   r.sharedOrigin(e.origin),
	}
	if e.fromPlugin {
		test.File = e.file
	}
	r.Tests = append(r.Tests, test)
	return position
}

// isRetry reports whether an entry is a further attempt at an earlier test of the same name.
func (r *Report) isRetry(e entry, earlier Test) bool {
	// A plug-in reports all attempts at once.
	if e.fromPlugin || !e.samePlaceAs(earlier.origin) {
		return false
	}
	sameElement := e.document == earlier.origin.document && e.element == earlier.origin.element
	if e.uniqueName && sameElement {
		return true
	}
	return r.RunPassed && earlier.Outcome() == Failed
}

// samePlaceAs reports whether two origins have the same file and host. It ignores the hosts of different documents,
// since a retry may run on another machine.
func (o origin) samePlaceAs(other *origin) bool {
	return o.file == other.file && (o.host == other.host || o.document != other.document)
}

// testID returns the ID of a test from this origin, unless another test has that already.
func (o origin) testID(name string) string {
	if o.fromPlugin {
		return joinID(o.file, name)
	}
	return joinID(o.suite, o.class, name)
}

// sharedOrigin returns the last test's origin if that is equal to the given one. This saves much memory, since a
// report lists the tests of a class or a file together.
func (r *Report) sharedOrigin(from origin) *origin {
	last := len(r.Tests) - 1
	if last >= 0 && *r.Tests[last].origin == from {
		return r.Tests[last].origin
	}
	return &from
}

// substringOf returns a text as a slice of an ID that contains it, so that it takes no memory of its own.
func substringOf(id, text string) string {
	start := strings.LastIndex(id, text)
	return id[start : start+len(text)]
}

// numbered returns the ID of the number-th test with one name, counting from 1. The first keeps the name as it is.
func numbered(id string, number int) string {
	if number == 1 {
		return id
	}
	return fmt.Sprintf("%s #%d", id, number)
}

// joinID joins the parts of an ID. It leaves out those that are empty, or that repeat the one before.
func joinID(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(slices.Compact(parts), "::")
}

// usableSeconds turns a time that cannot be true, such as a negative one, into zero.
func usableSeconds(seconds float64) float64 {
	const year = 365 * 24 * 60 * 60
	if seconds > 0 && seconds < year {
		return seconds
	}
	return 0
}
