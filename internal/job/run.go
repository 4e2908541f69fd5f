package job

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// RunOptions are the options of [Run].
type RunOptions struct {
	Job
	// Command is the test command, as the user would run it without cisave.
	Command []string
	// ReportGlobs match the reports that the command writes. They are absolute, or start from Dir.
	ReportGlobs []string

	// PlanFile, unless empty, holds the plan to follow. Otherwise the job decides for itself, by its Choices.
	PlanFile string
	Choices
	// Shard is this job's share of the plan in PlanFile. If it is zero, the CI service's parallel job counts.
	Shard pipeline.Shard

	// OnStart, unless nil, is told what is expected to run, just before the command first starts.
	OnStart func(Actual)
	// OnEnd, unless nil, is told what has run, before that is recorded. Its error becomes a warning.
	OnEnd func(Actual) error
}

// RunResult is how a run ended.
type RunResult struct {
	// ExitCode is the command's, as a shell would give it, or zero if nothing had to run.
	// It is 1 for a shard that passed, but lost a test that no other shard runs, and for a scheduled run of files that
	// have already failed.
	ExitCode int
	// Recorded is what the history was given. It is nil outside a checkout, and after a fault in recording.
	Recorded *history.Run
	// Trace is the evidence that the run has left, or nil.
	Trace *trace.Trace
	// Situation and Findings are what the job's own decision was made from. Either may be nil.
	Situation *infer.Situation
	Findings  *Findings
	// Cases holds the results of the command's last run.
	Cases []runner.CaseResult
	// Action is what was done. StartedAt and EndedAt enclose the runs of the command.
	Action             infer.Action
	StartedAt, EndedAt time.Time
	// Summary is as in an [Actual].
	Summary []string
	// skipped holds a digest for each test that was recorded as skipped.
	skipped []string
	// InnerSuites holds those of the runners that a wrapper has started.
	InnerSuites []history.Suite
}

// StartError means that the command could not be started.
type StartError struct{ error }

// Unwrap returns the cause.
func (e StartError) Unwrap() error { return e.error }

// Run decides or follows a plan, runs as much of the command as that needs, and records the run.
// A command that fails is no error. The error is a [UsageError], a [StartError] or [ErrInterrupted].
func Run(ctx context.Context, options RunOptions) (RunResult, error) {
	began := options.Now()
	work, err := options.assign(ctx)
	if err != nil {
		return RunResult{}, err
	}

	if work.repeatsFailure() {
		return options.repeatFailure(work.plan), nil
	}

	// If the store appeared only after the tests, the checkout would look different to the next run,
	// and a runner's own cache of results would miss.
	if work.workspace != nil {
		work.workspace.Store.Prepare(ctx)
	}

	x := &execution{assignment: work, options: options, runner: runners.Detect(options.Command), began: began}
	if err := x.run(ctx); err != nil {
		return RunResult{}, StartError{err}
	}
	// Recording hides parts of the tests' names.
	cases := casesOf(x.session, x.outcome.Report)
	recorded := x.conclude(ctx)
	result := RunResult{
		ExitCode: x.outcome.Code, Recorded: recorded, Trace: x.leftTrace,
		Situation: x.situation, Findings: x.findings, Cases: cases,
		Action: x.actualAction(), StartedAt: x.startedAt, EndedAt: x.endedAt, skipped: x.skipped,
		Summary: x.summary,
	}
	for _, report := range x.inner {
		if report.Suite.ID != "" {
			result.InnerSuites = append(result.InnerSuites, report.Suite)
		}
	}
	return result, nil
}

// repeatFailure fails a scheduled run without starting the command. To pass would show a failing tip as fine.
func (o RunOptions) repeatFailure(plan plans.Plan) RunResult {
	o.Log.warnf("these files have already failed, and are not tested again; to test them, re-run the job")
	if o.OnEnd != nil {
		if err := o.OnEnd(Actual{Plan: plan, Action: infer.Skip}); err != nil {
			o.Log.warnf("%v", err)
		}
	}
	return RunResult{ExitCode: 1, Action: infer.Skip}
}

// assign finds the job's work. A signal interrupts only this stage, since later ones are passed on to the command.
func (o RunOptions) assign(ctx context.Context) (assignment, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	work, err := o.decideOrFollow(ctx)
	if ctx.Err() != nil {
		return assignment{}, ErrInterrupted
	}
	return work, err
}

func (o RunOptions) decideOrFollow(ctx context.Context) (assignment, error) {
	w, err := o.Open(ctx, o.Command, o.outputs())
	switch {
	case isUsageError(err):
		return assignment{}, err
	case err != nil:
		return withoutCheckout(err), nil
	case o.PlanFile != "":
		return o.follow(ctx, w, o.PlanFile, o.Shard)
	}
	return o.decide(ctx, w, o.Choices, 1)
}

// outputs returns the files and globs that are no part of the change.
func (o RunOptions) outputs() []string {
	outputs := []string{o.PlanFile}
	for _, glob := range o.ReportGlobs {
		if !filepath.IsAbs(glob) {
			glob = filepath.Join(o.Dir, glob)
		}
		outputs = append(outputs, glob)
	}
	return outputs
}
