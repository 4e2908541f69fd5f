// Package reports reads what test runners write: JUnit XML, TRX and the output
// of `go test -json`. It keeps names, outcomes and times, and never any output.
package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one report.
const (
	MaxBytes = 256 << 20
	MaxDepth = 64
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
	ID string `json:"id"`
	// File is the path from the repository's root, or empty if it was not found.
	File string `json:"file,omitempty"`
	// Attempts is in order, and never empty.
	Attempts []Outcome `json:"attempts"`
	// Seconds is the sum over the attempts.
	Seconds float64 `json:"seconds"`
	// Cached means that the runner replayed an earlier pass.
	Cached bool `json:"cached,omitempty"`

	origin origin
}

// origin is what a report says about where a test comes from.
type origin struct{ file, suite, class, name string }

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

// Report holds the results of one run, from any number of files.
type Report struct {
	// Tests is in order of first appearance.
	Tests []Test
	// BuildFailures names what failed outside any test, such as a package that did not compile.
	BuildFailures []string

	index map[string]int
}

// add takes a repeated ID for a further attempt.
func (r *Report) add(id string, from origin, seconds float64, attempts ...Outcome) {
	if r.index == nil {
		r.index = map[string]int{}
	}
	position, seen := r.index[id]
	if !seen {
		position, r.Tests = len(r.Tests), append(r.Tests, Test{ID: id, origin: from})
		r.index[id] = position
	}
	test := &r.Tests[position]
	test.Attempts, test.Seconds = append(test.Attempts, attempts...), test.Seconds+usable(seconds)
}

// usable turns a time that cannot be true, such as a negative one, into zero.
func usable(seconds float64) float64 {
	const year = 365 * 24 * 60 * 60
	if seconds > 0 && seconds < year {
		return seconds
	}
	return 0
}

// Add records an attempt that a runner's plug-in has reported.
func (r *Report) Add(file, name string, outcome Outcome, seconds float64) {
	r.add(joinID(file, name), origin{file: file}, seconds, outcome)
}

func joinID(parts ...string) string {
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(part string) bool { return part == "" })), "::")
}

// ReadFile adds a report in any of the formats.
func (r *Report) ReadFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s: the report is over %d MiB; leave test output out of it, or split it", path, MaxBytes>>20)
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return tooLarge
	}
	raw, err := io.ReadAll(io.LimitReader(file, MaxBytes+1)) // A pipe has no size.
	if err != nil {
		return err
	}
	if len(raw) > MaxBytes {
		return tooLarge
	}
	if err := r.parse(raw); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *Report) parse(raw []byte) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(declaredEncoding(raw).NewDecoder()), raw)
	if err != nil {
		return err
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return errors.New("the report is empty; the runner may have died before writing it")
	case start[0] == '<':
		return r.parseXML(text)
	}
	return r.parseGo(text)
}

var encodingDeclaration = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)`)

func declaredEncoding(raw []byte) encoding.Encoding {
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if match := encodingDeclaration.FindSubmatch(raw[:min(len(raw), 200)]); match != nil && !bytes.Contains(match[1], []byte("16")) {
		if declared, err := htmlindex.Get(string(match[1])); err == nil {
			return declared
		}
	}
	return unicode.UTF8
}
