package gotest

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

var (
	// testLine matches "--- FAIL: TestName (0.01s)".
	testLine = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)$`)
	// packageLine matches a verdict, an import path and, if there is one, a time.
	packageLine = regexp.MustCompile(`^(ok  |FAIL)\t(\S+)(?:\t([\d.]+)s)?`)
)

// textReader reads the plain output of `go test`. That has a line for each package and for each test that fails.
// Only with -v does it have a line for the other tests.
type textReader struct {
	session *runner.Session
	args    arguments
	log     *eventLog
	// isSkipped holds the names of the tests that cisave leaves out.
	isSkipped map[string]bool
	// packages holds those that are tested, by import path.
	packages map[string]goPackage
	// neverSkipping waits for the set of the packages whose tests cannot skip themselves, and returns it.
	// The set is empty if it is not needed.
	neverSkipping func() map[string]bool

	// pendingTests holds the results that have been printed since the last package's line.
	pendingTests []reports.GoEvent
	results      []packageResult
}

// packageResult is what the output says of one package.
type packageResult struct {
	goPackage
	failed    bool
	cached    bool
	ranNoTest bool
	seconds   float64
	tests     []reports.GoEvent
}

func newTextReader(
	session *runner.Session, b *build, log *eventLog, tested []goPackage, isSkipped map[string]bool,
) *textReader {
	reader := &textReader{
		session:       session,
		args:          b.args,
		log:           log,
		isSkipped:     isSkipped,
		packages:      map[string]goPackage{},
		neverSkipping: func() map[string]bool { return nil },
	}
	for _, p := range tested {
		reader.packages[p.ImportPath] = p
	}

	// Only a full run can become a base, and with -v the output itself shows the tests that skip themselves.
	if session.Selection().Full && !b.args.has("v") && len(tested) > 0 {
		reader.neverSkipping = sync.OnceValue(b.packagesThatNeverSkip)
		// The search takes a while, so it goes on while the tests run.
		go reader.neverSkipping()
	}
	return reader
}

func (r *textReader) readLine(text []byte) {
	line := strings.TrimRight(string(text), "\r\n")
	if test, ok := parseTestLine(line); ok {
		r.pendingTests = append(r.pendingTests, test)
		return
	}

	match := packageLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	tested, found := r.packages[match[2]]
	if !found {
		return
	}
	seconds, _ := strconv.ParseFloat(match[3], 64) // A cached pass has no time.
	r.results = append(r.results, packageResult{
		goPackage: tested,
		failed:    match[1] == "FAIL",
		cached:    strings.Contains(line, "\t(cached)"),
		ranNoTest: strings.HasSuffix(line, "[no tests to run]"),
		seconds:   seconds,
		tests:     r.pendingTests,
	})
	r.pendingTests = nil
}

func parseTestLine(line string) (test reports.GoEvent, ok bool) {
	match := testLine.FindStringSubmatch(line)
	if match == nil {
		return reports.GoEvent{}, false
	}
	seconds, _ := strconv.ParseFloat(match[3], 64) // An unreadable time is no reason to lose an outcome.
	return reports.GoEvent{Action: strings.ToLower(match[1]), Test: match[2], Elapsed: seconds}, true
}

// finish turns what was read into the events that -json would have given.
//
// A test may print what looks like a failure. So a package's failure counts only if the run has failed, and a test's
// only if its package has.
func (r *textReader) finish(runPassed bool) {
	for _, result := range r.results {
		if result.failed && runPassed {
			continue
		}
		if !result.failed && !r.args.has("v") {
			result.tests = r.inferPasses(result)
		}
		result.addTo(r.log)
	}
}

func (p packageResult) addTo(log *eventLog) {
	for _, test := range p.tests {
		if test.Action == "fail" && !p.failed {
			continue
		}
		test.Package = p.ImportPath
		log.add(test)
	}
	if p.cached {
		log.add(reports.GoEvent{Action: "output", Package: p.ImportPath, Output: "ok  \t\t(cached)"})
	}

	verdict := reports.GoEvent{Action: "pass", Package: p.ImportPath}
	if p.failed {
		verdict.Action = "fail"
	}
	log.add(verdict)
}

// inferPasses is for a package that has passed without naming its tests. It returns a pass for each test that the
// package declares and the command runs, with an even share of the package's time. If one of them may really have
// been skipped, it says so in the report.
func (r *textReader) inferPasses(result packageResult) []reports.GoEvent {
	if result.ranNoTest {
		return nil
	}

	var passes []reports.GoEvent
	runsInFull := r.args.nameFilter()
	files := result.testFiles(r.session.Process)
	maySkip := !r.neverSkipping()[result.ImportPath]
	for _, file := range files {
		declared := parseTestFile(r.session.Root, file)
		// TestMain may exit without running the tests.
		maySkip = maySkip || declared.HasTestMain
		for _, name := range declared.Tests {
			if runsInFull(name) && !r.isSkipped[name] {
				passes = append(passes, reports.GoEvent{Action: "pass", Test: name})
			}
		}
	}

	for i := range passes {
		passes[i].Elapsed = result.seconds / float64(len(passes))
	}
	if maySkip {
		for _, file := range files {
			r.session.Report.MaySkip.Add(file)
		}
	}
	return passes
}
