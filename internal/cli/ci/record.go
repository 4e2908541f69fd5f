package ci

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
)

type recordOptions struct {
	job                 jobOptions
	status              history.Status
	plan                string
	full, dryRun, quiet bool
	shard               pipeline.Shard
	seconds             float64
	exitCode            int
	format              cli.Format
	given               func(flag string) bool
}

func recordCommand(env cli.Env) *cobra.Command {
	var o recordOptions
	cmd := &cobra.Command{
		Use:   "record --status passed|failed|cancelled [--plan FILE|--full] [REPORT...]",
		Short: "Store a run that the pipeline made itself",
		Long: `Record stores a run, with its tests' results from JUnit XML, TRX or go test -json
reports. A report may be a glob. Call it after every run, failed and skipped ones too.

Only a run with --full, or with a plan to run everything, can become a base. It then
vouches only for the tests that its reports show to have passed.`,
		RunE: cli.Action(func(ctx context.Context, patterns []string) error { return o.record(ctx, env, patterns) }),
	}
	o.job.addFlags(cmd)
	flags := cmd.Flags()
	o.given = flags.Changed
	cli.Choice(cmd, &o.status, "status", "how the run ended", history.Passed, history.Failed, history.Cancelled)
	flags.StringVar(&o.plan, "plan", "", "the plan that the run followed")
	flags.BoolVar(&o.full, "full", false, "the run was of the whole suite, or of a whole shard of it")
	flags.Var(&o.shard, "shard", "the shard that ran (default: the CI service's parallel job, if this is one)")
	flags.Float64Var(&o.seconds, "seconds", 0, "how long it took (default: the time since the plan was written, or else that of the tests)")
	flags.IntVar(&o.exitCode, "exit-code", 0, "the runner's exit code, from which --status follows")
	flags.BoolVar(&o.dryRun, "dry-run", false, "read the reports, and store nothing")
	quietFlag(cmd, &o.quiet)
	cli.FormatFlag(cmd, &o.format)
	cmd.MarkFlagsOneRequired("status", "exit-code")
	cmd.MarkFlagsMutuallyExclusive("plan", "full")
	return cmd
}

func (o *recordOptions) check() error {
	switch {
	case !(o.seconds >= 0 && o.seconds < 1e9):
		return cli.Usagef("--seconds is %v; it must be a time in seconds", o.seconds)
	case o.status == history.Passed && o.exitCode != 0:
		return cli.Usagef("--status is passed, but --exit-code is %d", o.exitCode)
	case o.status == "" && o.exitCode == 0:
		o.status = history.Passed
	case o.status == "":
		o.status = history.Failed
	}
	return o.job.check()
}

func (o recordOptions) record(ctx context.Context, env cli.Env, patterns []string) error {
	if err := o.check(); err != nil {
		return err
	}
	notes := notesOf(env, o.quiet)
	result := job.Result{
		Action:    infer.Partial,
		Status:    o.status,
		StartedAt: env.Now(),
		Report:    &reports.Report{RunPassed: o.status == history.Passed},
		Variables: env.Variables,
	}
	files := expandReports(patterns, o.mayHaveRunNothing())
	passedOver, unread := result.Report.ReadFiles(files)
	if len(passedOver) > 0 {
		const text = "cisave: passed over %d of %d files, which are not JUnit XML, TRX or go test -json, such as %s"
		notes.Notef(text, len(passedOver), len(files), cli.ForLog(passedOver[0]))
	}
	// A pass that cannot be checked is not stored. A failure always is, for it may be why a report is missing.
	if unread != nil && (o.dryRun || o.status == history.Passed) {
		return unread
	}
	w, err := job.Open(ctx, o.job.job(env, nil, append(files, o.plan)))
	switch {
	case asUsage(err) != nil:
		return asUsage(err)
	case o.dryRun && err != nil:
		return o.print(env, summariseReport(result.Report, o.format))
	case o.dryRun:
		err := w.Locate(ctx, result.Report)
		return errors.Join(err, o.print(env, summariseReport(result.Report, o.format)))
	case err != nil:
		return err
	}
	if err := o.describe(notes, w, &result); err != nil {
		return err
	}
	result.Report.DistrustBefore(o.earliestStart(ctx, w))
	if err := w.Locate(ctx, result.Report); err != nil {
		return err
	}
	lost := checkShare(&result)
	// The store gets the names without their values, while whoever gave the reports sees them as they are.
	printed := summariseReport(result.Report, o.format)
	record, err := w.NewRecord(ctx, result)
	if err != nil {
		return err
	}
	if record.Seconds == nil && len(record.Details.Tests) > 0 {
		record.Seconds = new(record.Details.TotalSeconds())
	}
	if err := save(ctx, notes, w, record); err != nil {
		return err
	}
	if unread != nil {
		return fmt.Errorf("the run was recorded without some results: %w", unread)
	}
	return errors.Join(o.print(env, printed), lost)
}

// earliestStart returns a time before which the run cannot have started. A report of an earlier run may still lie about.
func (o recordOptions) earliestStart(ctx context.Context, w *job.Workspace) time.Time {
	const clockSkew = 10 * time.Minute
	if info, err := os.Stat(o.plan); err == nil {
		return info.ModTime().Add(-clockSkew)
	}
	header, _ := w.Repo.Header(ctx, "HEAD") // Without a commit, nothing is recorded.
	return header.CommittedAt.Add(-clockSkew)
}

// checkShare turns a shard's pass into a failure if its reports lack a test that it had to run.
func checkShare(result *job.Result) error {
	plan := result.Plan
	if plan == nil || plan.Shards < 2 || result.Status != history.Passed {
		return nil
	}
	for _, r := range runners.All() {
		ranTests := slices.ContainsFunc(result.Report.Tests, func(test reports.Test) bool {
			_, runnable := r.Unit(test.File)
			return runnable
		})
		if !ranTests {
			continue
		}
		loss := plan.Lost(r, plan.Selection(r, result.Shard, false), result.Report, false)
		if len(loss.Required) > 0 {
			result.Status = history.Failed
			return lostTestError(loss)
		}
	}
	return nil
}

// mayHaveRunNothing excuses a missing report.
func (o recordOptions) mayHaveRunNothing() bool {
	plan, err := job.ReadPlan(o.plan)
	return err == nil && o.status == history.Passed && (!plan.Full || plan.Shards > 1)
}

func (o recordOptions) describe(env cli.Env, w *job.Workspace, result *job.Result) error {
	result.Shard = o.shard
	if !o.given("shard") {
		result.Shard = w.CI.Shard
	}
	switch {
	case o.full:
		result.Action = infer.Run
	case o.plan == "":
		env.Notef("without --plan or --full, this run will be no base")
	default:
		if err := o.addPlan(env, w, result); err != nil {
			return err
		}
	}
	if o.given("seconds") {
		result.Seconds = &o.seconds
	}
	if o.given("exit-code") {
		result.ExitCode = &o.exitCode
	}
	return nil
}

func (o recordOptions) addPlan(env cli.Env, w *job.Workspace, result *job.Result) error {
	plan, err := job.ReadPlan(o.plan)
	if err != nil && o.status == history.Failed {
		env.Notef("the failure is recorded without its plan: %v", err)
		return nil
	}
	if err != nil {
		return err
	}
	// A pipeline may shard an unsharded plan in its own way.
	if plan.Shards > 1 {
		result.Shard, err = shardOf(plan, o.shard, w.CI)
		if err != nil {
			return err
		}
		if result.Shard.Count == 0 {
			return cli.Usagef("the plan is for %d shards; say which one this is with --shard I/%[1]d", plan.Shards)
		}
	}
	result.Plan = &plan
	result.Action = plan.Action
	if !w.NamesOtherSuite(plan) {
		result.Follower = w.Follower()
	}
	if info, err := os.Stat(o.plan); err == nil && info.Mode().IsRegular() {
		result.Seconds = new(max(0, result.StartedAt.Sub(info.ModTime()).Seconds()))
	}
	return nil
}

// save stores a run, and says if it is less use than the user would think.
func save(ctx context.Context, env cli.Env, w *job.Workspace, record history.Record) error {
	receipt, err := w.Store.Add(ctx, record)
	switch {
	case err != nil:
		return err
	case receipt.Delivery == history.Queued:
		env.Notef("cisave: this run is kept, and will be sent later: %s", cli.ForLog(receipt.Cause.Error()))
		return nil
	case receipt.Delivery == history.Dropped:
		env.Notef("cisave: this job may not write to the hub, so its run is not recorded: %s", cli.ForLog(receipt.Cause.Error()))
		return nil
	}
	note := fmt.Sprintf("recorded a %s that %s", map[infer.Action]string{infer.Run: "full run", infer.Partial: "partial run", infer.Skip: "skip"}[record.Action], record.Status)
	switch {
	case receipt.Delivery == history.Duplicate:
		note = "this run was recorded already"
	case record.Status == history.Cancelled:
		note = "recorded a cancelled run, which proves nothing"
	case record.Action == infer.Skip:
		note = "recorded a skip"
	case record.Action != infer.Run || record.Status != history.Passed:
	case record.Tree == "":
		note += fmt.Sprintf("; it is no base, since %q changed while it ran", record.Uncommitted)
	case record.Uncommitted != "":
		note += fmt.Sprintf("; it is no base for its commit, since %q was not committed", record.Uncommitted)
	}
	isWholePass := record.Action == infer.Run && record.Status == history.Passed && record.Shard.Count == 0
	if isWholePass && record.Results.Tests == 0 {
		note += "; it reported no test, so none can be left out on its word"
	}
	if results := record.Results; results.Located < results.Tests {
		note += fmt.Sprintf("; found the files of %d of %d tests", results.Located, results.Tests)
	}
	env.Notef("cisave: %s", cli.ForLog(note))
	return nil
}
