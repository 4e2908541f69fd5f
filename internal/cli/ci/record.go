package ci

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
)

type recordOptions struct {
	cmd          *cobra.Command
	job          jobOptions
	status       history.Status
	plan         string
	full, dryRun bool
	shard        pipeline.Shard
	seconds      float64
	exitCode     int
	format       cli.Format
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
	o.cmd = cmd
	o.job.addFlags(cmd)
	o.job.addQuietFlag(cmd)
	flags := cmd.Flags()
	cli.Choice(cmd, &o.status, "status", "how the run ended", history.Passed, history.Failed, history.Cancelled)
	flags.StringVar(&o.plan, "plan", "", "the plan that the run followed")
	flags.BoolVar(&o.full, "full", false, "the run was of the whole suite, or of a whole shard of it")
	flags.Var(&o.shard, "shard", "the shard that ran (default: the CI service's parallel job, if this is one)")
	flags.Float64Var(&o.seconds, "seconds", 0,
		"how long it took (default: the time since the plan was written, or else that of the tests)")
	flags.IntVar(&o.exitCode, "exit-code", 0, "the runner's exit code, from which --status follows")
	flags.BoolVar(&o.dryRun, "dry-run", false, "read the reports, and store nothing")
	cli.FormatFlag(cmd, &o.format)

	cmd.MarkFlagsOneRequired("status", "exit-code")
	cmd.MarkFlagsMutuallyExclusive("plan", "full")
	return cmd
}

func (o recordOptions) check() error {
	const maxSeconds = 1e9
	isTime := o.seconds >= 0 && o.seconds < maxSeconds
	switch {
	case !isTime:
		return cli.Usagef("--seconds is %v; it must be a time in seconds", o.seconds)
	case o.status == history.Passed && o.exitCode != 0:
		return cli.Usagef("--status is passed, but --exit-code is %d", o.exitCode)
	default:
		return o.job.check()
	}
}

// runStatus returns --status, or else what --exit-code implies.
func (o recordOptions) runStatus() history.Status {
	switch {
	case o.status != "":
		return o.status
	case o.exitCode == 0:
		return history.Passed
	default:
		return history.Failed
	}
}

func (o recordOptions) record(ctx context.Context, env cli.Env, patterns []string) error {
	if err := o.check(); err != nil {
		return err
	}
	result, err := job.Record(ctx, job.RecordOptions{
		Job:       o.job.newJob(env),
		Status:    o.runStatus(),
		Reports:   patterns,
		PlanFile:  o.plan,
		Full:      o.full,
		Shard:     ifGiven(o.cmd, "shard", o.shard),
		Seconds:   ifGiven(o.cmd, "seconds", o.seconds),
		ExitCode:  ifGiven(o.cmd, "exit-code", o.exitCode),
		DryRun:    o.dryRun,
		ListTests: o.format == cli.JSON,
	})
	if err != nil {
		return commandError(err)
	}

	err = cli.Print(env, o.format, newRecordedReport(result), func(out io.Writer, _ recordedReport) {
		o.printCounts(out, result)
	})
	if result.Fault != nil {
		// Its text may name a file of the checkout.
		return errors.Join(err, errors.New(cli.ForLog(result.Fault.Error())))
	}
	return err
}

// printCounts prints nothing for a run without results, unless it is a dry one.
func (o recordOptions) printCounts(out io.Writer, result job.RecordResult) {
	counts := result.Counts
	if len(counts) == 0 && len(result.BuildFailures) == 0 && !o.dryRun {
		return
	}
	const text = "tests: %d passed, %d failed, %d skipped; failures outside tests: %d\n"
	fmt.Fprintf(out, text,
		counts[reports.Passed], counts[reports.Failed], counts[reports.Skipped], len(result.BuildFailures))
}

// recordedReport is what record prints as JSON.
type recordedReport struct {
	Tests         []recordedTest `json:"tests"`
	BuildFailures []string       `json:"build_failures"`
}

type recordedTest struct {
	ID       string            `json:"id"`
	File     string            `json:"file,omitempty"`
	Outcome  reports.Outcome   `json:"outcome"`
	Seconds  float64           `json:"seconds"`
	Attempts int               `json:"attempts"`
	Outcomes []reports.Outcome `json:"attempt_outcomes"`
	Cached   bool              `json:"cached,omitempty"`
}

func newRecordedReport(result job.RecordResult) recordedReport {
	tests := make([]recordedTest, len(result.Tests))
	for i, test := range result.Tests {
		tests[i] = recordedTest{
			ID:       test.ID,
			File:     test.File,
			Outcome:  test.Outcome(),
			Seconds:  test.Seconds,
			Attempts: len(test.Attempts),
			Outcomes: test.Attempts,
			Cached:   test.Cached,
		}
	}
	return recordedReport{Tests: tests, BuildFailures: emptyIfNil(result.BuildFailures)}
}
