package job

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner/reports"
)

// RecordOptions are the options of [Record].
type RecordOptions struct {
	Job
	Status history.Status
	// Reports are the files, or globs of them, that hold the tests' results.
	Reports []string

	// PlanFile holds the plan that the run followed, and Full means that it was of the whole suite or a whole shard.
	// With neither, the run counts as a partial one, and is no base.
	PlanFile string
	Full     bool
	// Shard is the one that ran. If it is nil, the CI service's parallel job counts.
	Shard *pipeline.Shard
	// Seconds is how long the run took. If it is nil, the time since the plan was written counts, or that of the tests.
	Seconds *float64
	// ExitCode is nil if it is not known.
	ExitCode *int

	// DryRun reads the reports, and stores nothing. It needs no checkout.
	DryRun bool
	// ListTests asks for each test in the result, which takes memory if there are very many.
	ListTests bool
}

// RecordResult is what the reports say.
type RecordResult struct {
	// Counts holds the number of tests with each outcome.
	Counts map[reports.Outcome]int
	// Tests is nil unless it was asked for. The names are as reported, while the store gets them without their values.
	Tests         []reports.Test
	BuildFailures []string
	// Fault, unless nil, must fail the job although the rest of the result holds. A shard may have lost a test, and
	// has then been recorded as failed. Or a dry run could not list the checkout's files.
	Fault error
}

// Record stores a run that the pipeline has made itself.
// A pass whose reports cannot be read is not stored. A failure is, and Record then fails too.
func Record(ctx context.Context, options RecordOptions) (RecordResult, error) {
	now := options.Now()
	files := expandReports(options.Reports, options.mayHaveRunNothing())
	report, readErr := options.readReports(files)
	// A failure may be why a report is missing, and must never be lost.
	if readErr != nil && (options.DryRun || options.Status == history.Passed) {
		return RecordResult{}, readErr
	}

	w, err := options.Open(ctx, nil, append(files, options.PlanFile))
	switch {
	case isUsageError(err):
		return RecordResult{}, err
	case options.DryRun:
		return options.dryRun(ctx, w, report), nil
	case err != nil:
		return RecordResult{}, err
	}

	finished, err := options.describeRun(w, report, now)
	if err != nil {
		return RecordResult{}, err
	}
	if finished.plan != nil && finished.plan.IsIdle() && options.Status == history.Passed {
		return options.resultOf(report, nil), nil
	}
	result, err := options.checkAndSave(ctx, w, finished)
	if err != nil {
		return RecordResult{}, err
	}
	if readErr != nil {
		return RecordResult{}, fmt.Errorf("the run was recorded without some results: %w", readErr)
	}
	return result, nil
}

// mayHaveRunNothing reports whether the run passed under a plan that may have left it no test, and so no report.
func (o RecordOptions) mayHaveRunNothing() bool {
	plan, err := plans.Read(o.PlanFile)
	return err == nil && o.Status == history.Passed && (!plan.Full || plan.Shards > 1)
}

// readReports returns what it could read, even with an error.
func (o RecordOptions) readReports(files []string) (*reports.Report, error) {
	report := &reports.Report{RunPassed: o.Status == history.Passed}
	passedOver, err := report.ReadFiles(files)
	if len(passedOver) > 0 {
		const text = "passed over %d of %d files, which are not JUnit XML, TRX or go test -json, such as %s"
		o.Log.notef(text, len(passedOver), len(files), passedOver[0])
	}
	return report, err
}

// dryRun finds the tests' files unless w is nil, as it is outside a checkout.
func (o RecordOptions) dryRun(ctx context.Context, w *workspace.Workspace, report *reports.Report) RecordResult {
	if w == nil {
		return o.resultOf(report, nil)
	}
	fault := locateTests(ctx, w, report)
	return o.resultOf(report, fault)
}

// resultOf copies from the report, whose names change when it is stored.
func (o RecordOptions) resultOf(report *reports.Report, fault error) RecordResult {
	result := RecordResult{
		Counts:        map[reports.Outcome]int{},
		BuildFailures: slices.Clone(report.BuildFailures),
		Fault:         fault,
	}
	for _, test := range report.Tests {
		result.Counts[test.Outcome()]++
	}
	if o.ListTests {
		result.Tests = slices.Clone(report.Tests)
	}
	return result
}

// describeRun puts together what the options, the plan and the CI service say of the run.
func (o RecordOptions) describeRun(w *workspace.Workspace, report *reports.Report, now time.Time) (finishedRun, error) {
	plan, err := o.readPlan()
	if err != nil {
		return finishedRun{}, err
	}
	shard, err := o.shardThatRan(w, plan)
	if err != nil {
		return finishedRun{}, err
	}

	run := history.Run{
		Action:    infer.Partial,
		Status:    o.Status,
		ExitCode:  o.ExitCode,
		StartedAt: now,
		Seconds:   o.Seconds,
		Shard:     shard,
	}
	if o.Full {
		run.Action = infer.Run
	}
	if plan == nil {
		return finishedRun{run: run, report: report}, nil
	}

	run.Action = plan.Action
	if !w.NamesOtherSuite(plan.Subject.Suite) {
		run.Follower = w.FollowerID()
	}
	if run.Seconds == nil {
		run.Seconds = ageOf(o.PlanFile, now)
	}
	return finishedRun{run: run, plan: plan, report: report}, nil
}

// readPlan returns nil if the run is to be recorded without a plan.
func (o RecordOptions) readPlan() (*plans.Plan, error) {
	if o.Full {
		return nil, nil
	}
	if o.PlanFile == "" {
		o.Log.advisef("without --plan or --full, this run will be no base")
		return nil, nil
	}

	plan, err := plans.Read(o.PlanFile)
	switch {
	case err == nil:
		return &plan, nil
	case o.Status == history.Failed:
		o.Log.advisef("the failure is recorded without its plan: %v", err)
		return nil, nil
	default:
		return nil, err
	}
}

// shardThatRan takes any shard unless the plan has shards of its own, since a pipeline may split a run in its own way.
func (o RecordOptions) shardThatRan(w *workspace.Workspace, plan *plans.Plan) (pipeline.Shard, error) {
	if plan == nil || plan.Shards <= 1 {
		if o.Shard != nil {
			return *o.Shard, nil
		}
		return w.CI.Shard, nil
	}

	var given pipeline.Shard
	if o.Shard != nil {
		given = *o.Shard
	}
	shard, err := shardOf(*plan, given, w.CI)
	if err != nil {
		return pipeline.Shard{}, err
	}
	if shard.IsWhole() {
		const text = "the plan is for %d shards; say which one this is with --shard I/%[1]d"
		return pipeline.Shard{}, usageErrorf(text, plan.Shards)
	}
	return shard, nil
}

// ageOf returns the seconds since a file was written, or nil if it is no regular file.
func ageOf(file string, now time.Time) *float64 {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return new(max(0, now.Sub(info.ModTime()).Seconds()))
}

// checkAndSave stores a run. It turns a shard's pass into a failure if the reports lack a test that it had to run.
func (o RecordOptions) checkAndSave(
	ctx context.Context, w *workspace.Workspace, finished finishedRun,
) (RecordResult, error) {
	// A report of an earlier run may still lie about, and must vouch for nothing.
	finished.report.DistrustBefore(o.earliestStart(ctx, w))
	if err := locateTests(ctx, w, finished.report); err != nil {
		return RecordResult{}, err
	}

	var lost error
	if finished.plan != nil && finished.plan.Shards > 1 && finished.run.Status == history.Passed {
		lost = checkReportedShare(*finished.plan, finished.run.Shard, finished.report)
	}
	if lost != nil {
		finished.run.Status = history.Failed
	}
	result := o.resultOf(finished.report, lost)

	record, err := o.newRecord(ctx, w, finished)
	if err != nil {
		return RecordResult{}, err
	}
	if record.Seconds == nil && len(record.Details.Tests) > 0 {
		record.Seconds = new(record.Details.TotalSeconds())
	}
	delivered, err := o.save(ctx, w, record)
	if err == nil {
		o.Log.notef("%s", delivered.text)
	}
	return result, err
}

// earliestStart returns a time before which the run cannot have started: that of its plan, or else of its commit.
func (o RecordOptions) earliestStart(ctx context.Context, w *workspace.Workspace) time.Time {
	const clockSkew = 10 * time.Minute
	if info, err := os.Stat(o.PlanFile); err == nil {
		return info.ModTime().Add(-clockSkew)
	}
	header, _ := w.Repo.Header(ctx, "HEAD") // Without a commit, nothing is recorded.
	return header.CommittedAt.Add(-clockSkew)
}
