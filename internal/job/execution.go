package job

import (
	"context"
	"errors"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/wrapper"
	"github.com/cisave/cisave/internal/runner"
)

// recordingTimeout limits the wait for a store, so that one which hangs cannot hold a finished job for ever.
const recordingTimeout = 5 * time.Minute

// execution is an assignment while [Run] carries it out.
type execution struct {
	assignment
	options RunOptions
	// runner is runner.Unknown if cisave does not know the command.
	runner runner.Runner

	// These are of the latest run of the command. It may have to run twice.
	session *runner.Session
	outcome runner.Outcome
	// observation is nil if the run leaves no evidence.
	observation *evidence.Observation
	// inner holds what was done for each runner that the command has started, if it is a wrapper.
	inner []wrapper.Report
	// skipped is as in a [RunResult].
	skipped []string
	// leftTrace is nil until the run has been recorded with a trace.
	leftTrace *trace.Trace

	// isHeadlineDue means that the headline waits for the end, since a wrapper's runners have their own.
	isHeadlineDue bool
	// summary is as in an [Actual].
	summary []string
	// announced is the action that was expected when the command first started.
	announced infer.Action
	// began is when the job began to decide. The other two enclose all runs of the command.
	began, startedAt, endedAt time.Time
}

// run fails only if the command cannot be started.
func (x *execution) run(ctx context.Context) error {
	if err := x.runShare(ctx, x.share); err != nil {
		return err
	}
	ranOnlyItsShare := !x.share.Shard.IsWhole() && x.session.WhyWhole == "" && !x.session.Selection().SkipBuild
	switch {
	case x.outcome.Code != 0 || x.outcome.Cancelled:
		return nil
	case ranOnlyItsShare:
		return x.makeUpForSplit(ctx)
	default:
		return x.confirmNarrowedPass(ctx)
	}
}

// runShare runs the command once, narrowed to a share of the plan.
func (x *execution) runShare(ctx context.Context, share plans.Share) error {
	isFirstRun := x.session == nil
	selection := x.plan.Selection(x.runner, share)
	isObserved := x.leavesEvidence(selection)
	selection.Trace = isObserved && x.checkout.Tracer != nil && x.checkout.Installation.CannotTrace == ""
	if x.checkout != nil {
		selection.Installation = x.checkout.Installation
	}
	process := x.options.commandProcess(x.workspace)
	x.session = runner.Prepare(ctx, x.runner, x.options.Command, selection, process, x.options.ReportGlobs)
	defer x.session.Close()
	if isFirstRun {
		x.startedAt = x.options.Now()
		x.isHeadlineDue = x.mayWrap(selection)
		x.announce()
	}

	if x.mayWrap(selection) {
		defer x.addHooks()()
	}

	x.observation = nil
	if isObserved {
		x.observation = x.checkout.Observe()
	}
	outcome, err := x.session.Run(ctx)
	if isObserved {
		x.observation.Stop(x.innerOwnWork())
	}
	if err != nil {
		return err
	}
	x.endedAt = x.options.Now()
	if x.workspace != nil {
		// A run that was cancelled is recorded too.
		err := locateTests(context.WithoutCancel(ctx), x.workspace, outcome.Report)
		outcome.ReadError = errors.Join(outcome.ReadError, err)
	}
	x.outcome = outcome
	return nil
}

// announce says what is about to run.
func (x *execution) announce() {
	expected := x.actual()
	x.announced = expected.Action
	if !x.isHeadlineDue {
		x.sayHeadline(expected)
	}
	if x.options.OnStart != nil {
		x.options.OnStart(expected)
	}

	selection := x.session.Selection()
	isEmptyShard := x.session.WhyWhole == "" && !selection.RunUnknown && len(selection.Run) == 0
	if x.session.HasNoCommand() || isEmptyShard {
		x.options.Log.detailf("nothing to run")
	}
}

func (x *execution) sayHeadline(actual Actual) {
	x.options.Log.notef("%s", actual.Headline())
	if x.plan.NewSuite != "" {
		x.options.Log.notef("%s", x.plan.NewSuite)
	}
}

// conclude reports and records the run, and returns the record or nil.
// It only warns of a fault, even of a panic, since that must not change the command's status.
func (x *execution) conclude(ctx context.Context) (recorded *history.Run) {
	log := x.options.Log
	defer func() {
		if fault := recover(); fault != nil {
			log.warnf("this run was not recorded, through a fault in cisave: %v", fault)
		}
	}()

	actual := x.actual()
	run := x.describe(actual)
	tally := x.tally(run)
	x.summarize(actual, tally)
	actual.Summary = x.summary
	x.explain(actual)
	problem := x.outcome.ReadError
	if x.options.OnEnd != nil {
		problem = errors.Join(problem, x.options.OnEnd(actual))
	}
	if problem != nil {
		log.warnf("%v", problem)
	}

	if x.workspace == nil || (x.plan.IsIdle() && actual.Action == infer.Skip) {
		return nil
	}
	recorded, delivery, err := x.record(ctx, run)
	switch {
	case err != nil:
		log.warnf("this run was not recorded: %v", err)
	case len(x.inner) > 0 && delivery.isUsual:
		log.detailf("%s", delivery.text)
	default:
		log.notef("%s; %s", tally, delivery.text)
	}
	return recorded
}

// summarize sets the summary, and says the headline if that is still due.
func (x *execution) summarize(actual Actual, tally string) {
	for _, report := range x.inner {
		x.summary = append(x.summary, report.Summary...)
	}
	if len(x.summary) > 0 {
		return
	}
	x.summary = []string{actual.Headline(), tally}
	if x.isHeadlineDue {
		x.sayHeadline(actual)
	}
}

// explain says where the runner did other than was announced, and what follows from a run that was not full.
func (x *execution) explain(actual Actual) {
	log := x.options.Log
	becameFull := actual.Action == infer.Run && x.announced != infer.Run
	switch {
	case x.session.Incomplete && x.session.Selection().Full:
		log.notef("the runner's own settings may have left tests out, so this was no full run")
	case becameFull && actual.WhyWhole != "":
		log.notef("the command ran whole: %s", actual.WhyWhole)
	case becameFull:
		log.notef("the runner left no test out, so this was a full run")
	}
	if x.session.MeasuresCoverage && actual.Action != infer.Run {
		log.notef("the coverage is partial, since tests were left out; compare or publish it only after a full run")
	}
}

// describe returns what has been done, when, and how that ended.
func (x *execution) describe(actual Actual) history.Run {
	run := history.Run{
		Action:          actual.Action,
		Status:          statusOf(x.outcome),
		ExitCode:        new(x.outcome.Code),
		StartedAt:       x.startedAt,
		Seconds:         new(x.endedAt.Sub(x.startedAt).Seconds()),
		DecidingSeconds: x.startedAt.Sub(x.began).Seconds(),
		Shard:           x.shard,
		Follower:        x.follower,
		RanWhole:        actual.WhyWhole != "",
		Wraps:           len(x.inner) > 0,
		Wrapped:         x.options.Inside != nil,
		TracesTests:     len(x.session.Recordings) > 0,
		RunnerCaches:    x.session.CachesResults,
	}
	for _, report := range x.inner {
		run.TracesTests = run.TracesTests || report.TracesTests
		run.RunnerCaches = run.RunnerCaches || report.RunnerCaches
	}
	return run
}

// record stores the run, even if the context has ended.
func (x *execution) record(ctx context.Context, run history.Run) (*history.Run, delivery, error) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), recordingTimeout)
	defer stop()
	finished := finishedRun{
		run:        run,
		plan:       &x.plan,
		report:     x.outcome.Report,
		cases:      x.session.Cases,
		ranNothing: x.session.HasNoCommand() && run.Action == infer.Skip,
	}
	record, err := x.options.newRecord(ctx, x.workspace, finished)
	if err != nil {
		return nil, delivery{}, err
	}
	x.noteSkippedTests(&record)
	x.addTrace(ctx, &record)
	delivered, err := x.options.save(ctx, x.workspace, record)
	if err != nil {
		return nil, delivery{}, err
	}
	return &record.Run, delivered, nil
}

func statusOf(outcome runner.Outcome) history.Status {
	switch {
	case outcome.Cancelled:
		return history.Cancelled
	case outcome.Code == 0:
		return history.Passed
	default:
		return history.Failed
	}
}
