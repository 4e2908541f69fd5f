package reports

// This file reads the output of `go test -json`.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// GoEvent is one line of `go test -json`.
type GoEvent struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// ParseGoEvent reads one line. Not every line is an event, since a test can write straight to the output.
func ParseGoEvent(line []byte) (event GoEvent, isEvent bool) {
	isEvent = json.Unmarshal(line, &event) == nil && event.Action != ""
	return event, isEvent
}

// GoStream adds events to a report as they come. The caller sets Report, and calls Close after the last event.
type GoStream struct {
	Report *Report
	// packages is by import path.
	packages map[string]*runningPackage
}

// runningPackage is a package that has started, and not yet ended.
type runningPackage struct {
	importPath string
	// runningTests holds the tests that have started, and not yet ended.
	runningTests map[string]bool
	// passedTests holds positions in the report's Tests.
	passedTests   []int
	anyTestFailed bool
	cached        bool
}

// goOutcomes holds the actions that end a test or a package.
var goOutcomes = map[string]Outcome{"pass": Passed, "fail": Failed, "skip": Skipped}

// Add takes the next event.
func (s *GoStream) Add(event GoEvent) {
	// This is the compiler's output. Its package fails in an event of its own.
	if event.Package == "" {
		return
	}

	p := s.packageAt(event.Package)
	outcome, ends := goOutcomes[event.Action]
	switch {
	case event.Test == "" && ends:
		s.endPackage(p, outcome)
	case event.Test == "":
		p.cached = p.cached || isCachedPass(event.Output)
	case event.Action == "run":
		p.runningTests[event.Test] = true
	case ends:
		s.endTest(p, event.Test, outcome, event.Elapsed)
	}
}

func isCachedPass(output string) bool {
	return strings.HasPrefix(output, "ok  \t") && strings.Contains(output, "\t(cached)")
}

// packageAt returns the package with an import path, and starts it if this is its first event.
func (s *GoStream) packageAt(importPath string) *runningPackage {
	if p, ok := s.packages[importPath]; ok {
		return p
	}
	if s.packages == nil {
		s.packages = map[string]*runningPackage{}
	}
	p := &runningPackage{importPath: importPath, runningTests: map[string]bool{}}
	s.packages[importPath] = p
	return p
}

func (s *GoStream) endTest(p *runningPackage, name string, outcome Outcome, seconds float64) {
	delete(p.runningTests, name)
	position := s.Report.add(entry{
		origin:     origin{suite: p.importPath, document: len(s.Report.documents)},
		name:       name,
		seconds:    seconds,
		attempts:   []Outcome{outcome},
		uniqueName: true,
	})
	if outcome == Failed {
		p.anyTestFailed = true
	}
	if outcome == Passed {
		p.passedTests = append(p.passedTests, position)
	}
}

func (s *GoStream) endPackage(p *runningPackage, outcome Outcome) {
	report := s.Report
	if outcome == Failed {
		// A test that panics or times out may never end. A benchmark never does, so this is done only for a failure.
		for _, name := range slices.Sorted(maps.Keys(p.runningTests)) {
			s.endTest(p, name, Failed, 0)
		}
		if !p.anyTestFailed {
			report.BuildFailures = append(report.BuildFailures, p.importPath)
		}
	}
	if outcome == Passed {
		report.passedGoPackages = append(report.passedGoPackages, p.importPath)
	}

	for _, position := range p.passedTests {
		report.Tests[position].Cached = p.cached
	}
	delete(s.packages, p.importPath)
}

// Close fails the packages that never ended.
func (s *GoStream) Close() {
	for _, importPath := range slices.Sorted(maps.Keys(s.packages)) {
		s.endPackage(s.packages[importPath], Failed)
	}
}

// readGoEvents passes over lines that are no events. A damaged event is an error, unless it is the last one, which
// only shows where the stream was cut off.
func (r *Report) readGoEvents(text io.Reader) error {
	stream := GoStream{Report: r}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxBytes)

	foundEvent := false
	var damaged string
	for lines.Scan() {
		if len(r.Tests) > MaxTests {
			return errTooManyTests
		}
		for line := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) {
			event, isEvent := ParseGoEvent(line)
			switch {
			case isEvent && damaged != "":
				return fmt.Errorf("an event is damaged, and may have been a failure: %.80q", damaged)
			case isEvent:
				stream.Add(event)
				foundEvent = true
			case looksLikeGoEvent(line):
				damaged = string(line)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}

	if !foundEvent {
		return errOtherFormat
	}
	stream.Close()
	return nil
}

func looksLikeGoEvent(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"Action"`))
}
