package plugin

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Progress says how far a plug-in got, by the events that it has written.
type Progress struct {
	// Loaded means that the runner found the plug-in.
	Loaded bool
	// Finished means that the runner did not stop before the plug-in had done its work.
	Finished bool
	// These are as in an event.
	FiltersByName, ChecksCode bool
}

// ReadResults fills the session's report, and corrects what was expected of the run, by the plug-in's events.
// code is the runner's exit code. After an error, the events before it still count.
func (p Plugin) ReadResults(code int) (Progress, error) {
	session := p.session
	log := &eventLog{
		session:    session,
		offered:    map[string]offeredFile{},
		endedTests: map[string]int{},
		paths:      map[string]string{},
	}
	err := log.readFile(p.Path(resultsFile))

	failed := code != 0
	if failed && errors.Is(err, fs.ErrNotExist) {
		session.RerunPlain("the tests removed cisave's temporary folder, which may be why the runner failed")
	}
	// The runner has died in a test, as it does on a segmentation fault.
	if failed && !log.Finished && log.running != nil {
		session.Report.Add(log.fromRoot(log.running.File), log.running.Name, 0, reports.Failed)
	}
	// A failure may stop a run early, and that run was still of the whole suite.
	if !failed && log.stoppedEarly() {
		session.Incomplete = true
	}
	log.recordOffers()
	return log.Progress, err
}

// eventLog passes a plug-in's events on to the session, and sums up those that matter only at the end.
type eventLog struct {
	Progress
	session *runner.Session
	// offered and endedTests are by the path from the repository's root.
	offered    map[string]offeredFile
	endedTests map[string]int
	// running is the last test that has started, unless a test has ended since.
	running *testEvent
	// paths caches the results of fromRoot, which looks at the file system.
	paths map[string]string
}

func (l *eventLog) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	decoder := json.NewDecoder(file)
	for {
		var next event
		err := decoder.Decode(&next)
		// A runner may be killed in the middle of a line.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		l.add(next)
	}
}

func (l *eventLog) add(e event) {
	session := l.session
	switch {
	case e.Offered != nil:
		l.offered[l.fromRoot(e.Offered.File)] = *e.Offered
	case e.Started != nil:
		l.running = e.Started
	case e.Test != nil && len(e.Test.Attempts) > 0:
		file := l.fromRoot(e.Test.File)
		session.Report.Add(file, e.Test.Name, e.Test.Seconds, e.Test.Attempts...)
		if e.Test.Case != "" {
			failed := e.Test.Attempts[len(e.Test.Attempts)-1] == reports.Failed
			result := runner.CaseResult{File: file, Name: e.Test.Case, Seconds: e.Test.Seconds, Failed: failed}
			session.Cases = append(session.Cases, result)
		}
		l.endedTests[file]++
		l.running = nil
	case e.CoverageThreshold:
		session.WhyWhole = ChecksCoverage
	case e.WhyWhole != "":
		session.WhyWhole = e.WhyWhole
	}

	l.Loaded = l.Loaded || e.Loaded
	l.FiltersByName = l.FiltersByName || e.FiltersByName
	l.ChecksCode = l.ChecksCode || e.ChecksCode
	l.Finished = l.Finished || e.Finished
	session.Incomplete = session.Incomplete || e.Incomplete
	session.MeasuresCoverage = session.MeasuresCoverage || e.MeasuresCoverage
}

func (l *eventLog) fromRoot(path string) string {
	if l.paths[path] == "" {
		l.paths[path] = l.session.FromRoot(path)
	}
	return l.paths[path]
}

// lacksResults reports whether a file was to run more tests than have ended.
func (l *eventLog) lacksResults(file string) bool {
	offer := l.offered[file]
	return offer.Runs && l.endedTests[file] < offer.Tests-offer.LeftOut
}

func (l *eventLog) stoppedEarly() bool {
	for file := range l.offered {
		if l.lacksResults(file) {
			return true
		}
	}
	return !l.Finished
}

// recordOffers tells the session which files the runner offered, and which of them were left out or ran in part.
func (l *eventLog) recordOffers() {
	session := l.session
	session.Offered = map[string]bool{}
	session.LeavesOut = false
	for file, offer := range l.offered {
		session.Offered[file] = !offer.Filtered
		if offer.losesTests() {
			session.LeavesOut = true
		}
		if l.lacksResults(file) || (offer.Runs && offer.Filtered) {
			session.Report.Unfinished.Add(file)
		}
	}
}
