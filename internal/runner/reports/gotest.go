package reports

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

// ParseGoEvent reports false for any other line. Tests can write past the encoder.
func ParseGoEvent(line []byte) (event GoEvent, isEvent bool) {
	isEvent = json.Unmarshal(line, &event) == nil && event.Action != ""
	return event, isEvent
}

// GoStream adds events to a report as they come.
type GoStream struct {
	Report   *Report
	packages map[string]*goPackage
}

// goPackage is a package that has started, and not yet ended.
type goPackage struct {
	running            map[string]bool
	cached, testFailed bool
	passed             []int // positions in the report
}

var goOutcomes = map[string]Outcome{"pass": Passed, "fail": Failed, "skip": Skipped}

// Add takes the next event.
func (s *GoStream) Add(event GoEvent) {
	if event.Package == "" { // The compiler's output. Its package fails in an event of its own.
		return
	}
	if s.packages == nil {
		s.packages = map[string]*goPackage{}
	}
	p := s.packages[event.Package]
	if p == nil {
		p = &goPackage{running: map[string]bool{}}
		s.packages[event.Package] = p
	}
	outcome, ends := goOutcomes[event.Action]
	switch {
	case event.Test == "" && ends:
		s.endPackage(event.Package, outcome)
	case event.Test == "":
		p.cached = p.cached || (strings.HasPrefix(event.Output, "ok  \t") && strings.Contains(event.Output, "\t(cached)"))
	case event.Action == "run":
		p.running[event.Test] = true
	case ends:
		s.endTest(event.Package, event.Test, outcome, event.Elapsed)
	}
}

func (s *GoStream) endTest(importPath, name string, outcome Outcome, seconds float64) {
	p := s.packages[importPath]
	delete(p.running, name)
	position := s.Report.add(entry{
		origin:     origin{suite: importPath, document: len(s.Report.documents)},
		name:       name,
		seconds:    seconds,
		attempts:   []Outcome{outcome},
		uniqueName: true,
	})
	p.testFailed = p.testFailed || outcome == Failed
	if outcome == Passed {
		p.passed = append(p.passed, position)
	}
}

func (s *GoStream) endPackage(importPath string, outcome Outcome) {
	p := s.packages[importPath]
	// A test that panics or times out may never end. Nor does a benchmark, even when all is well.
	if outcome == Failed {
		for _, name := range slices.Sorted(maps.Keys(p.running)) {
			s.endTest(importPath, name, Failed, 0)
		}
		if !p.testFailed {
			s.Report.BuildFailures = append(s.Report.BuildFailures, importPath)
		}
	}
	if outcome == Passed {
		s.Report.goPackages = append(s.Report.goPackages, importPath)
	}
	for _, position := range p.passed {
		s.Report.Tests[position].Cached = p.cached
	}
	delete(s.packages, importPath)
}

// Close fails the packages that never ended.
func (s *GoStream) Close() {
	for _, importPath := range slices.Sorted(maps.Keys(s.packages)) {
		s.endPackage(importPath, Failed)
	}
}

func (r *Report) readGoEvents(text io.Reader) error {
	stream := GoStream{Report: r}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxBytes)
	found := false
	var damaged string
	for lines.Scan() {
		if len(r.Tests) > MaxTests {
			return errTooManyTests
		}
		for line := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) {
			event, isEvent := ParseGoEvent(line)
			switch {
			case isEvent && damaged != "": // At the very end, it is only where the stream was cut.
				return fmt.Errorf("an event is damaged, and may have been a failure: %.80q", damaged)
			case isEvent:
				stream.Add(event)
				found = true
			case bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"Action"`)):
				damaged = string(line)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if !found {
		return errOtherFormat
	}
	stream.Close()
	return nil
}
