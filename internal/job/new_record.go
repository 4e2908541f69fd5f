package job

// This file makes the record that the history keeps of a run. Both Run and Record end here.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

// finishedRun is what is known of a run before it becomes a record.
type finishedRun struct {
	// run says what was done, when, and how it ended. It lacks the subject, the build, the plan and the results.
	run history.Run
	// plan is nil if the job followed none.
	plan *plans.Plan
	// report has the tests, whose files must have been located.
	report *reports.Report
	// cases is nil unless the runner has traces.
	cases []runner.CaseResult
	// ranNothing means that no command was started, so that the files need not be looked at again.
	ranNothing bool
}

// newRecord describes a run for the store. It takes over the run's report, and changes the names in it.
func (j Job) newRecord(ctx context.Context, w *workspace.Workspace, finished finishedRun) (history.Record, error) {
	subject, err := testedSubject(ctx, w, finished)
	if err != nil {
		return history.Record{}, err
	}
	record := history.Record{Run: finished.run, Details: detailsOf(finished.report)}
	record.Subject = subject

	if w.CI.Pipeline != "" {
		record.Build = workspace.Digest(w.CI.Pipeline)
		record.Attempt = workspace.Digest(w.CI.Attempt)
	}
	// Shards of different plans hold different tests, and do not add up.
	if finished.plan != nil && finished.plan.Shards > 1 {
		record.Build = workspace.Digest(record.Build, digestOfTests(*finished.plan))
	}

	believeReports(&record)
	record.Results = resultsOf(record)
	record.Results.Cases = countCases(w, record.Results.Failing)
	if finished.plan != nil {
		addPlan(&record, *finished.plan, finished.cases)
	}

	// The details share the report's tests, so this keeps the environment's secrets out of their names too.
	finished.report.HideValues(slices.Concat(j.Variables, j.commandVariables()))
	record.Details.TidyNames()
	return record, nil
}

// testedSubject names the files that were tested. It trusts a plan for them, since tests leave new files behind.
// But if a tracked file has changed since the plan was made, the tested files are unknown, and the run is no base.
func testedSubject(ctx context.Context, w *workspace.Workspace, finished finishedRun) (history.Subject, error) {
	plan := finished.plan
	view := w.OwnView()
	hasSubject := false
	if plan != nil {
		hasSubject = plan.Subject.Commit != ""
		view = workspace.View{Ignore: plan.Ignore, TrackedOnly: hasSubject}
	}
	if finished.ranNothing && hasSubject && !w.NamesOtherSuite(plan.Subject.Suite) {
		return plan.Subject, nil
	}
	now, err := w.Snapshot(ctx, view)
	if err != nil {
		return history.Subject{}, err
	}
	if !hasSubject {
		return now.Subject, nil
	}

	subject := plan.Subject
	if w.NamesOtherSuite(subject.Suite) {
		subject.Suite = now.Suite
	}
	if now.Commit != subject.Commit || now.Edits != plan.Edits {
		subject.Tree = ""
		subject.Uncommitted = cmp.Or(now.EditedFile, "HEAD")
	}
	return subject, nil
}

func detailsOf(report *reports.Report) history.Details {
	return history.Details{
		Tests:         report.Tests,
		BuildFailures: report.BuildFailures,
		Unfinished:    slices.Sorted(maps.Keys(report.Unfinished)),
		MaySkip:       slices.Sorted(maps.Keys(report.MaySkip)),
		Helpers:       slices.Sorted(maps.Keys(report.Helpers)),
	}
}

// digestOfTests covers all by which a plan's tests are shared out.
func digestOfTests(plan plans.Plan) string {
	const untimed = -1.0
	var tests []string
	for _, test := range plan.Tests {
		seconds := untimed
		if test.Seconds != nil {
			seconds = *test.Seconds
		}
		tests = append(tests, fmt.Sprint(test.File, test.Run, seconds))
	}
	return workspace.Digest(tests...)
}

// believeReports corrects a status or an action that the reports contradict.
func believeReports(record *history.Record) {
	details := record.Details
	// A pipeline may swallow the exit code, but a failure is a failure.
	if record.Status == history.Passed && (anyEndedFailing(details.Tests) || len(details.BuildFailures) > 0) {
		record.Status = history.Failed
	}
	// Whatever failed, or reported tests, was not skipped.
	if record.Action == infer.Skip && (record.Status == history.Failed || len(details.Tests) > 0) {
		record.Action = infer.Partial
	}
}

func anyEndedFailing(tests []reports.Test) bool {
	return slices.ContainsFunc(tests, func(test reports.Test) bool { return test.Outcome() == reports.Failed })
}

// resultsOf sums up a record's details.
func resultsOf(record history.Record) history.Results {
	tests := record.Details.Tests
	results := history.Results{Tests: len(tests)}
	for _, test := range tests {
		if test.File != "" {
			results.Located++
		}
	}
	if record.Status != history.Failed {
		return results
	}

	results.OnlyTestsFailed = anyEndedFailing(tests) && len(record.Details.BuildFailures) == 0
	for _, test := range tests {
		// A repeated name may be another test and no retry, so a later pass excuses nothing.
		if !test.EverFailed() {
			continue
		}
		if test.File == "" {
			results.OnlyTestsFailed = false
			continue
		}
		results.Failing = append(results.Failing, test.File)
	}
	slices.Sort(results.Failing)
	results.Failing = slices.Compact(results.Failing)
	return results
}

// countCases returns the number of test cases in each of the files that can be scanned.
func countCases(w *workspace.Workspace, files []string) map[string]int {
	cases := map[string]int{}
	for _, file := range files {
		scanner, isCode := source.ScannerFor(file)
		content, err := os.ReadFile(filepath.Join(w.Repo.Root(), file))
		if isCode && err == nil && len(content) <= source.MaxBytes {
			cases[file] = scanner.Scan(content).TestCases
		}
	}
	return cases
}
