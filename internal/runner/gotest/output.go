package gotest

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

// outputReader turns the output of `go test`, in one of its two formats, into the session's report.
type outputReader interface {
	// readLine takes the next line, and must not keep it.
	readLine(line []byte)
	// finish completes the report after the last line.
	finish(runPassed bool)
}

// result is how a top-level test has ended.
type result struct {
	failed  bool
	seconds float64
}

// results holds the tests of each package that has ended, by import path and then by name.
type results map[string]map[string]result

// eventLog passes events on to a report, and keeps what a recording needs of them.
type eventLog struct {
	stream  reports.GoStream
	results results
}

func (l *eventLog) add(event reports.GoEvent) {
	l.stream.Add(event)
	if event.Action != "pass" && event.Action != "fail" && event.Action != "skip" {
		return
	}
	if l.results[event.Package] == nil {
		l.results[event.Package] = map[string]result{}
	}
	if event.Test != "" {
		tests := l.results[event.Package]
		tests[event.Test] = result{failed: tests[event.Test].failed || event.Action == "fail", seconds: event.Elapsed}
	}
}

// watchOutput arranges for the results to be read from the command's output, which reaches the user unchanged.
// isSkipped holds the names of the tests that cisave leaves out. The caller calls finish after the command.
//
// -json would report each test, but cisave never adds it. It is part of the key of Go's test cache, it makes
// testing.Verbose true, and the plain output cannot be made from it again.
func (b *build) watchOutput(
	session *runner.Session, tested []goPackage, isSkipped map[string]bool,
) (finish func(runPassed bool) results) {
	log := &eventLog{stream: reports.GoStream{Report: &session.Report}, results: results{}}
	var reader outputReader = jsonReader{log}
	if !b.args.has("json") {
		reader = newTextReader(session, b, log, tested, isSkipped)
	}

	session.Stdout = io.MultiWriter(session.Stdout, &lineWriter{handle: reader.readLine})
	return func(runPassed bool) results {
		reader.finish(runPassed)
		markFilesOutsideBuild(session)
		if b.args.filtersTests() {
			markFilteredFiles(session, b.args, tested)
		}
		return log.results
	}
}

// jsonReader reads the output of a command to which the user has given -json.
type jsonReader struct{ log *eventLog }

func (r jsonReader) readLine(line []byte) {
	if event, ok := reports.ParseGoEvent(line); ok {
		r.log.add(event)
	}
}

func (r jsonReader) finish(bool) { r.log.stream.Close() }

// markFilesOutsideBuild marks as unfinished the test files that build tags keep out of a package of which other test
// files are built.
func markFilesOutsideBuild(session *runner.Session) {
	builtFolders := map[string]bool{}
	for file := range session.Offered {
		builtFolders[path.Dir(file)] = true
	}
	for file := range session.Selection().Files {
		if isTestFile(file) && builtFolders[path.Dir(file)] && !session.Offered[file] {
			session.Report.Unfinished.Add(file)
		}
	}
}

// markFilteredFiles marks as unfinished the files in which -run or -skip passed over a test, or may have passed over
// a subtest.
func markFilteredFiles(session *runner.Session, args arguments, tested []goPackage) {
	runsInFull := args.nameFilter()
	isFiltered := func(test string) bool { return !runsInFull(test) }
	for _, p := range tested {
		for _, file := range p.testFiles(session.Process) {
			declared := parseTestFile(session.Root, file)
			if slices.ContainsFunc(declared.Tests, isFiltered) {
				session.Report.Unfinished.Add(file)
			}
		}
	}
}

func parseTestFile(root, file string) reports.GoTestFile {
	// A file that cannot be read declares no test, so no pass is recorded for it.
	content, _ := os.ReadFile(filepath.Join(root, file))
	return reports.ParseGoTestFile(content)
}

// maxLineBytes is far more than the length of any line that gives a result.
const maxLineBytes = 1 << 20

// lineWriter calls a function with each whole line that is written to it. The function must not keep the line.
// A line that is longer than maxLineBytes may be cut short.
type lineWriter struct {
	handle func(line []byte)
	line   []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	for part := range bytes.Lines(chunk) {
		if len(w.line) < maxLineBytes {
			w.line = append(w.line, part...)
		}
		if bytes.HasSuffix(part, []byte("\n")) {
			w.handle(w.line)
			w.line = w.line[:0]
		}
	}
	return len(chunk), nil
}
