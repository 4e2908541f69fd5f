package runner

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner/reports"
)

var testClass = regexp.MustCompile(`(?:^|/)src/\w+/(?:java|groovy|kotlin|scala)/([\w/]+)\.(?:java|groovy|kt|scala)$`)

// classOf returns a/b/C. Modules that have a class of the same name run it or leave it out together.
func classOf(file string) string {
	match := testClass.FindStringSubmatch(file)
	if match == nil {
		return ""
	}
	return match[1]
}

// The plug-ins for Maven and Gradle read what to leave out from one file, and append events to another.
const (
	jvmExcludesFile = "excludes.txt"
	jvmEventsFile   = "events.txt"
)

// jvmEventKind starts each line of the events file. A space and the event's detail follow it.
type jvmEventKind string

const (
	// taskNarrowed names a Gradle task, or an execution of Surefire, that left classes out.
	taskNarrowed jvmEventKind = "narrowed"
	// taskRanWhole gives the reason why one left nothing out.
	taskRanWhole jvmEventKind = "whole"
	// taskTookPart gives the report folder of a Gradle task that either ran its tests or reused their results.
	taskTookPart jvmEventKind = "took-part"
	// taskExecuted gives the report folder of a Gradle task that ran its tests.
	taskExecuted jvmEventKind = "executed"
)

// jvmEvents holds the details of the events of each kind.
type jvmEvents map[jvmEventKind][]string

func readJVMEvents(file string) (jvmEvents, error) {
	content, err := os.ReadFile(file)
	events := jvmEvents{}
	for line := range strings.Lines(string(content)) {
		word, detail, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		kind := jvmEventKind(word)
		events[kind] = append(events[kind], detail)
	}
	return events, err
}

// watchJVMBuild makes the session learn from the build what it did, and returns the file for the plug-in's events.
func (s *Session) watchJVMBuild() (string, error) {
	file, err := s.write(jvmEventsFile, nil)
	s.finish = func(code int) (int, error) {
		events, eventsErr := readJVMEvents(file)
		reportsErr := s.readJVMReports(events, code)
		s.settleJVMRun(events)
		return code, errors.Join(eventsErr, reportsErr)
	}
	return file, err
}

// settleJVMRun corrects what was expected of the run. Only the build knows which of its tasks could be narrowed.
func (s *Session) settleJVMRun(events jvmEvents) {
	s.LeavesOut = len(events[taskNarrowed]) > 0
	if s.LeavesOut {
		return
	}
	if len(events[taskRanWhole]) > 0 {
		s.WhyWhole = events[taskRanWhole][0]
	}
	anyTestRan := slices.ContainsFunc(s.report.Tests, func(test reports.Test) bool {
		return test.Outcome() != reports.Skipped
	})
	s.Incomplete = !anyTestRan
}
