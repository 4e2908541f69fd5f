package runner

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/runner/reports"
)

// goText reads the plain output of `go test`. That has a line for each package and each failure and, with -v, for each test.
type goText struct {
	session *Session
	command goCommand
	// packages holds those that are tested, by import path.
	packages map[string]goPackage
	// neverSkip is nil unless the run can become a base, and its output does not show the tests that skip themselves.
	neverSkip *parallel.Pending[map[string]bool]

	// tests holds the results since the last package's line.
	tests []reports.GoEvent
	ended []endedPackage
}

type endedPackage struct {
	goPackage
	failed, cached, ranNoTest bool
	seconds                   float64
	tests                     []reports.GoEvent
}

func (s *Session) newGoText(ctx context.Context, c goCommand, tested []goPackage) *goText {
	g := &goText{session: s, command: c, packages: map[string]goPackage{}}
	for _, p := range tested {
		g.packages[p.ImportPath] = p
	}
	if s.selection.Full && !c.has("v") && len(tested) > 0 {
		// The session goes on changing while this runs, so it gets a copy of what it needs.
		copied := &Session{Process: s.Process, program: s.program}
		g.neverSkip = parallel.Start(func() (map[string]bool, error) { return copied.packagesThatNeverSkip(ctx, c) })
	}
	return g
}

var (
	goTestLine    = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)$`)
	goPackageLine = regexp.MustCompile(`^(ok  |FAIL)\t(\S+)(?:\t([\d.]+)s)?`)
)

func (g *goText) read(text []byte) {
	line := strings.TrimRight(string(text), "\r\n")
	if match := goTestLine.FindStringSubmatch(line); match != nil {
		seconds, _ := strconv.ParseFloat(match[3], 64) // An unreadable time is no reason to lose an outcome.
		g.tests = append(g.tests, reports.GoEvent{Action: strings.ToLower(match[1]), Test: match[2], Elapsed: seconds})
		return
	}
	match := goPackageLine.FindStringSubmatch(line)
	if match == nil || g.packages[match[2]].ImportPath == "" {
		return
	}
	seconds, _ := strconv.ParseFloat(match[3], 64) // A cached pass has no time.
	g.ended = append(g.ended, endedPackage{
		goPackage: g.packages[match[2]],
		failed:    match[1] == "FAIL",
		cached:    strings.Contains(line, "\t(cached)"),
		ranNoTest: strings.HasSuffix(line, "[no tests to run]"),
		seconds:   seconds,
		tests:     g.tests,
	})
	g.tests = nil
}

// addResults turns what was read into the events that -json would have given.
func (g *goText) addResults(runPassed bool) {
	stream := reports.GoStream{Report: &g.session.report}
	for _, p := range g.ended {
		// A test may print what looks like a failure, so only the go command's own verdicts count.
		if p.failed && runPassed {
			continue
		}
		tests := p.tests
		if !p.failed && !g.command.has("v") {
			tests = g.declaredPasses(p)
		}
		for _, test := range tests {
			if test.Action != "fail" || p.failed {
				test.Package = p.ImportPath
				stream.Add(test)
			}
		}
		if p.cached {
			stream.Add(reports.GoEvent{Action: "output", Package: p.ImportPath, Output: "ok  \t\t(cached)"})
		}
		verdict := reports.GoEvent{Action: "pass", Package: p.ImportPath}
		if p.failed {
			verdict.Action = "fail"
		}
		stream.Add(verdict)
	}
}

// declaredPasses returns the tests of a package that passed without naming any. They share its time evenly.
func (g *goText) declaredPasses(p endedPackage) (passes []reports.GoEvent) {
	if p.ranNoTest {
		return nil
	}
	runs := g.command.nameFilter()
	files := g.session.testFiles(p.goPackage)
	maySkip := g.neverSkip == nil || !g.neverSkip.Wait().Value[p.ImportPath]
	for _, file := range files {
		declared := g.session.parseGoTestFile(file)
		maySkip = maySkip || declared.HasTestMain // It may exit without running the tests.
		for _, name := range declared.Tests {
			if runs(name) {
				passes = append(passes, reports.GoEvent{Action: "pass", Test: name})
			}
		}
	}
	for i := range passes {
		passes[i].Elapsed = p.seconds / float64(len(passes))
	}
	if maySkip {
		for _, file := range files {
			g.session.report.MaySkip.Add(file)
		}
	}
	return passes
}
