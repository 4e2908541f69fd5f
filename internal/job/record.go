package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Result is what a job did.
type Result struct {
	// Plan is nil if the job followed none.
	Plan            *Plan
	Action          infer.Action
	Shard           pipeline.Shard
	Status          history.Status
	ExitCode        *int
	StartedAt       time.Time
	Seconds         *float64
	DecidingSeconds float64
	// Report must have been located.
	Report *reports.Report
	// These are as in a [history.Run].
	Follower               string
	RanWhole, RunnerCaches bool
	// Variables is the environment, whose secrets are kept out of tests' names.
	Variables []string
}

// Locate finds the files of a report's tests.
func (w *Workspace) Locate(ctx context.Context, report *reports.Report) error {
	if len(report.Tests) == 0 {
		return nil
	}
	files, err := w.Repo.Files(ctx)
	report.Locate(reports.Checkout{FS: os.DirFS(w.Repo.Root()), Files: files, Root: w.Repo.Root(), Dir: w.Folder})
	return err
}

// NewRecord describes a result for the store. It takes over the result's report.
func (w *Workspace) NewRecord(ctx context.Context, result Result) (history.Record, error) {
	subject, err := w.subjectOf(ctx, result.Plan)
	if err != nil {
		return history.Record{}, err
	}
	report := result.Report
	record := history.Record{
		Run: history.Run{
			Subject:         subject,
			StartedAt:       result.StartedAt,
			Seconds:         result.Seconds,
			DecidingSeconds: result.DecidingSeconds,
			Status:          result.Status,
			ExitCode:        result.ExitCode,
			Action:          result.Action,
			Shard:           result.Shard,
			Follower:        result.Follower,
			RanWhole:        result.RanWhole,
			RunnerCaches:    result.RunnerCaches,
		},
		Details: history.Details{
			Tests:         report.Tests,
			BuildFailures: report.BuildFailures,
			Unfinished:    slices.Sorted(maps.Keys(report.Unfinished)),
			MaySkip:       slices.Sorted(maps.Keys(report.MaySkip)),
			Helpers:       slices.Sorted(maps.Keys(report.Helpers)),
		},
	}
	if w.CI.Pipeline != "" {
		record.Build = digest(w.CI.Pipeline)
		record.Attempt = digest(w.CI.Attempt)
	}
	// Shards of different plans hold different tests, and do not add up.
	if result.Plan != nil && result.Plan.Shards > 1 {
		record.Build = digest(record.Build, result.Plan.digest())
	}
	summarise(&record)
	record.Results.Cases = w.countCases(record.Results.Failing)
	if result.Plan != nil {
		compareWithPlan(&record, *result.Plan)
	}
	// The details share the report's tests, so this changes their names too.
	report.HideValues(result.Variables)
	record.Details.TidyNames()
	return record, nil
}

// subjectOf trusts a plan for the files tested, since tests leave new ones behind.
func (w *Workspace) subjectOf(ctx context.Context, plan *Plan) (history.Subject, error) {
	if plan == nil || plan.Subject.Commit == "" {
		now, err := w.freshSnapshot(ctx, plan, allFiles)
		return now.Subject, err
	}
	now, err := w.freshSnapshot(ctx, plan, trackedFiles)
	if err != nil {
		return history.Subject{}, err
	}
	subject := plan.Subject
	if w.NamesOtherSuite(*plan) {
		subject.Suite = now.Suite
	}
	if now.Commit != subject.Commit || now.edits != plan.Edits {
		subject.Tree = ""
		subject.Uncommitted = cmp.Or(now.edited, "HEAD")
	}
	return subject, nil
}

func (w *Workspace) countCases(files []string) map[string]int {
	cases := map[string]int{}
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(w.Repo.Root(), file))
		if scanner, isCode := source.ScannerFor(file); isCode && err == nil && len(content) <= source.MaxBytes {
			cases[file] = scanner.Scan(content).TestCases
		}
	}
	return cases
}

func (p Plan) digest() string {
	var tests []string
	for _, test := range p.Tests {
		tests = append(tests, fmt.Sprint(test.File, test.Run, *cmp.Or(test.Seconds, new(-1.0))))
	}
	return digest(tests...)
}

func summarise(record *history.Record) {
	tests := record.Details.Tests
	results := &record.Results
	endedFailing := slices.ContainsFunc(tests, func(test reports.Test) bool { return test.Outcome() == reports.Failed })
	// A pipeline may swallow the exit code, but a failure is a failure.
	if record.Status == history.Passed && (endedFailing || len(record.Details.BuildFailures) > 0) {
		record.Status = history.Failed
	}
	if record.Action == infer.Skip && (record.Status == history.Failed || len(tests) > 0) {
		record.Action = infer.Partial
	}
	failed := record.Status == history.Failed
	results.Tests = len(tests)
	results.OnlyTestsFailed = failed && endedFailing && len(record.Details.BuildFailures) == 0
	for _, test := range tests {
		if test.File != "" {
			results.Located++
		}
		// A repeated name may be another test and no retry, so a later pass excuses nothing.
		if failed && test.EverFailed() {
			results.Failing = append(results.Failing, test.File)
			results.OnlyTestsFailed = results.OnlyTestsFailed && test.File != ""
		}
	}
	slices.Sort(results.Failing)
	results.Failing = slices.DeleteFunc(slices.Compact(results.Failing), func(file string) bool { return file == "" })
}

func compareWithPlan(record *history.Record, plan Plan) {
	summary := &history.PlanSummary{
		Action: plan.Action, Base: plan.Base, Risk: plan.Risk, Guards: plan.Guards, Doubt: plan.Doubt, Would: plan.Would, Unbounded: plan.Unbounded, Prediction: plan.Prediction,
	}
	record.Plan = summary
	record.Details.Changed = plan.Changed
	seconds := record.Details.FileSeconds()
	proofs := history.Proofs(record.Details)
	wouldSkip := map[string]bool{}
	wouldRun := map[string]bool{}
	for _, test := range plan.Tests {
		if _, reported := seconds[test.File]; reported && !test.WouldSkip {
			wouldRun[source.TestUnit(test.File)] = true
		}
	}
	for _, test := range plan.Tests {
		if test.WouldSkip || !test.Run {
			record.Details.LeftOut = append(record.Details.LeftOut, test.File)
		}
		// A Go package runs as a whole if any of its files does.
		wouldSkip[test.File] = test.WouldSkip && !wouldRun[source.TestUnit(test.File)]
		if wouldSkip[test.File] {
			summary.WouldSaveSeconds += seconds[test.File]
		}
		if test.Failing && proofs[test.File] == infer.AllPassed {
			record.Results.Recovered = append(record.Results.Recovered, test.File)
		}
	}
	// Tests that run side by side add up to more than the run took.
	if total := record.Details.TotalSeconds(); record.Seconds != nil && plan.Would == infer.Skip {
		summary.WouldSaveSeconds = *record.Seconds
	} else if record.Seconds != nil && total > *record.Seconds {
		summary.WouldSaveSeconds *= *record.Seconds / total
	}
	caught := slices.ContainsFunc(record.Results.Failing, func(file string) bool { return !wouldSkip[file] })
	summary.WouldMiss = record.Status == history.Failed && (plan.Would == infer.Skip || (plan.Would == infer.Partial && !caught))
}
