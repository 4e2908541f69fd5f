package jvm

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

const (
	excludesFile = "excludes.txt"
	eventsFile   = "events.txt"
)

// eventKind starts each line of the events file. A space and the event's detail follow it.
// A task is a test task of Gradle, or an execution of Surefire.
type eventKind string

const (
	// taskNarrowed names a task that left classes out.
	taskNarrowed eventKind = "narrowed"
	// taskRanWhole gives the reason why a task left nothing out.
	taskRanWhole eventKind = "whole"
	// taskTookPart gives the report folder of a task that either ran its tests or reused their results.
	// Only Gradle reuses results, so only its plug-in writes this event and the next.
	taskTookPart eventKind = "took-part"
	// taskExecuted gives the report folder of a task that ran its tests.
	taskExecuted eventKind = "executed"
)

// eventLog holds the details of the events of each kind, in order.
type eventLog map[eventKind][]string

// WatchBuild makes the session learn, once the build has ended, what the build did and how its tests fared.
// reportGlob matches the build's reports. The folder that it returns is where the plug-in must find its files.
func WatchBuild(ctx context.Context, session *runner.Session, reportGlob string) (folder string, err error) {
	session.ReportGlobs = append(session.ReportGlobs, reportGlob)
	file, err := session.WriteFile(eventsFile, nil)
	if err != nil {
		return "", err
	}

	record, err := traceTests(ctx, session)
	if err != nil {
		return "", err
	}

	session.Finish = func(code int) (int, error) {
		if code == 0 {
			record()
		}
		events, eventsErr := readEvents(file)
		reportsErr := readReports(session, events)
		correctExpectations(session, events)
		return code, errors.Join(eventsErr, reportsErr)
	}
	return filepath.Dir(file), nil
}

// WriteExcludes tells the plug-in what to leave out. The form of a line is the plug-in's own.
func WriteExcludes(session *runner.Session, lines []string) error {
	_, err := session.WriteFile(excludesFile, []byte(strings.Join(lines, "\n")))
	return err
}

// readEvents returns the events that it could read, even with an error.
func readEvents(file string) (eventLog, error) {
	content, err := os.ReadFile(file)
	events := eventLog{}
	for line := range strings.Lines(string(content)) {
		word, detail, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		kind := eventKind(word)
		events[kind] = append(events[kind], detail)
	}
	return events, err
}

// readReports reads the reports that the build has written, and then those of the tasks that were up to date or came
// from the build cache.
func readReports(session *runner.Session, events eventLog) error {
	report := &session.Report
	// In a failed build, a task that ran no tests may be the one that failed, and then its reports are old.
	if !report.RunPassed {
		return session.ReadNewReports()
	}

	reused, err := reusedReports(events)
	for file, info := range reused {
		// A report that Gradle has just unpacked from its cache must not be read as a new one too.
		session.MarkReportOld(file, info.ModTime())
	}
	faults := []error{err, session.ReadNewReports()}

	firstCached := len(report.Tests)
	for _, file := range slices.Sorted(maps.Keys(reused)) {
		faults = append(faults, report.ReadFile(file))
	}
	for i := firstCached; i < len(report.Tests); i++ {
		report.Tests[i].Cached = true
	}
	return errors.Join(faults...)
}

// reusedReports returns the report files of the tasks that took part in the build without running their tests.
func reusedReports(events eventLog) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	for _, folder := range events[taskTookPart] {
		if slices.Contains(events[taskExecuted], folder) {
			continue
		}
		names, _ := fs.Glob(os.DirFS(folder), "TEST-*.xml") // The pattern is well formed.
		for _, name := range names {
			file := filepath.Join(folder, name)
			info, err := os.Stat(file)
			if err != nil {
				return files, err
			}
			files[file] = info
		}
	}
	return files, nil
}

// correctExpectations updates the session, since only the build knows which of its tasks could be narrowed.
func correctExpectations(session *runner.Session, events eventLog) {
	session.LeavesOut = len(events[taskNarrowed]) > 0
	if session.LeavesOut {
		return
	}

	if len(events[taskRanWhole]) > 0 {
		session.WhyWhole = events[taskRanWhole][0]
	}
	anyTestRan := slices.ContainsFunc(session.Report.Tests, func(test reports.Test) bool {
		return test.Outcome() != reports.Skipped
	})
	session.Incomplete = !anyTestRan
}
