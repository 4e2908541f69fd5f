package ci

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner"
)

// execution is a job's work while `run` carries it out.
type execution struct {
	work
	// notes is env, for the messages that --quiet drops.
	env, notes  cli.Env
	dir         string
	command     []string
	reportGlobs []string
	// runner is runner.Unknown if cisave does not know the command.
	runner runner.Runner

	// These are of the latest run of the command.
	selection runner.Selection
	session   *runner.Session
	outcome   runner.Outcome

	// announced is the action that was expected when the command first started.
	announced          infer.Action
	startedAt, endedAt time.Time
}

// prepareStore makes the store before the tests first run. If it appeared afterwards, the
// checkout would look different to the next run, and Go's test cache would miss.
func (x *execution) prepareStore(ctx context.Context) {
	if x.workspace != nil {
		x.workspace.Store.Prepare(ctx)
	}
}

// run fails only if the command cannot be started.
func (x *execution) run(ctx context.Context) error {
	if err := x.runShare(ctx, x.share); err != nil {
		return err
	}
	if x.share.Count == 0 || x.outcome.Code != 0 || x.session.WhyWhole != "" || x.selection.SkipBuild {
		return nil
	}
	return x.makeUpForSplit(ctx)
}

func (x *execution) runShare(ctx context.Context, share pipeline.Shard) (err error) {
	process := runner.Process{
		Root:      job.RealPath(x.dir),
		Dir:       job.RealPath(x.dir),
		Variables: withoutHubToken(x.env.Variables),
		Stdin:     x.env.Stdin,
		Stdout:    x.env.Stdout,
		Stderr:    x.env.Stderr,
	}
	if x.workspace != nil {
		process.Root = job.RealPath(x.workspace.Repo.Root())
	}
	selection := x.plan.Selection(x.runner, share, x.everything)
	x.session = runner.Prepare(ctx, x.runner, x.command, selection, process, x.reportGlobs)
	defer x.session.Close()
	x.selection = x.session.Selection()
	if x.startedAt.IsZero() {
		x.startedAt = x.env.Now()
		x.announce()
	}

	x.outcome, err = x.session.Run(ctx)
	x.endedAt = x.env.Now()
	if err == nil && x.workspace != nil {
		err := x.workspace.Locate(context.WithoutCancel(ctx), x.outcome.Report)
		x.outcome.ReadError = errors.Join(x.outcome.ReadError, err)
	}
	return err
}

// makeUpForSplit is for a shard that has passed. If its command splits the tests too, the tests that it left to
// other shards may run nowhere, so it runs them after all. It fails if tests of its own are lost and no other shard can know.
func (x *execution) makeUpForSplit(ctx context.Context) error {
	listed := x.outcome.Offered != nil
	loss := x.plan.Lost(x.runner, x.selection, x.outcome.Report, listed)
	missing := slices.Concat(loss.Required, loss.Doubtful)
	if unoffered := x.plan.Unoffered(x.runner, x.outcome.Offered); listed && unoffered != "" {
		missing = []string{unoffered}
		// Where a splitter has taken a part of a file, the shard that has the rest sees that too, and runs it.
		loss.Required = slices.DeleteFunc(loss.Required, func(file string) bool {
			whole, offered := x.outcome.Offered[file]
			return offered && !whole
		})
	}

	if len(missing) > 0 && x.leftTestsToOthers() {
		const text = "cisave: the command does not run all of %s, so it may split the tests itself; " +
			"running it again with the other shards' tests too"
		x.notes.Notef(text, cli.ForLog(fmt.Sprintf("%q", missing[0])))
		if err := x.runShare(ctx, pipeline.Shard{}); err != nil {
			return err
		}
	}
	if x.outcome.Code == 0 && len(loss.Required) > 0 && !x.session.Incomplete {
		x.env.Notef("cisave: %v", lostTestError(loss))
		x.outcome.Code = cli.ExitFailed
	}
	return nil
}

func lostTestError(loss job.Loss) error {
	const text = "this shard was to run %s, which the command passed over, so it may run nowhere; " +
		"give every shard the same command, or split the tests without --shard"
	return fmt.Errorf(text, cli.ForLog(fmt.Sprintf("%q", loss.Required[0])))
}

// leftTestsToOthers reports whether the command would have run more if this job were the only shard.
func (x *execution) leftTestsToOthers() bool {
	alone := x.plan.Selection(x.runner, pipeline.Shard{}, x.everything)
	if x.outcome.Offered == nil {
		return len(alone.Run) > len(x.selection.Run)
	}
	runsAlone := alone.Runs()
	runsHere := x.selection.Runs()
	for file := range x.outcome.Offered {
		unit, _ := x.runner.Unit(file)
		if runsAlone(unit) && !runsHere(unit) {
			return true
		}
	}
	return false
}

// action returns what the runner does, which may be more or less than was planned.
func (x *execution) action() infer.Action {
	action := x.plan.Action
	leavesNothingOut := x.session.WhyWhole != "" || (x.share.Count == 0 && !x.leavesOut())
	if x.everything || (action == infer.Partial && leavesNothingOut) {
		action = infer.Run
	}
	if action == infer.Run && x.session.Incomplete {
		return infer.Partial
	}
	return action
}

// leavesOut checks the runner's reports, where it has no plug-in: an old one may ignore what it is told to leave out.
func (x *execution) leavesOut() bool {
	if !x.session.LeavesOut || x.outcome.Report == nil || x.outcome.Offered != nil {
		return x.session.LeavesOut
	}
	reported := map[string]bool{}
	for _, test := range x.outcome.Report.Tests {
		unit, _ := x.runner.Unit(test.File)
		reported[unit] = true
	}
	return slices.ContainsFunc(x.selection.Skip, func(unit string) bool { return !reported[unit] })
}

// asDone returns the plan as the runner carries it out.
func (x *execution) asDone() job.Plan {
	done := x.plan
	if (done.Action == infer.Partial || x.share.Count > 0) && x.session.WhyWhole != "" {
		done.Reasons = append(slices.Clip(done.Reasons), "the command runs whole: "+x.session.WhyWhole)
	}
	done.Action = x.action()
	done.Full = done.Action == infer.Run
	if done.Action != x.plan.Action {
		done.Tests = nil
	}
	return done
}

func (x *execution) announce() {
	var text strings.Builder
	x.announced = x.action()
	printPlan(&text, x.asDone())
	for line := range strings.Lines(text.String()) {
		fmt.Fprint(x.notes.Stderr, "cisave: ", line)
	}
	isEmptyShard := x.session.WhyWhole == "" && !x.selection.Unknown && len(x.selection.Run) == 0
	if x.session.Nothing() || isEmptyShard {
		x.notes.Notef("cisave: nothing to run")
	}
}

// conclude reports and records the run. It only warns of a fault, which must not change the command's status.
func (x *execution) conclude(ctx context.Context, began time.Time) {
	defer func() {
		if fault := recover(); fault != nil {
			x.env.Notef("cisave: this run was not recorded, through a fault in cisave: %v", fault)
		}
	}()
	x.explainOutcome()
	problem := x.outcome.ReadError
	if x.env.Getenv("GITHUB_OUTPUT") != "" {
		problem = errors.Join(problem, tellGitHub(x.env, x.asDone()))
	}
	if problem != nil {
		x.env.Notef("cisave: %s", cli.ForLog(problem.Error()))
	}
	if x.workspace == nil {
		return
	}

	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer stop()
	record, err := x.workspace.NewRecord(ctx, x.result(began))
	if err == nil {
		err = save(ctx, x.notes, x.workspace, record)
	}
	if err != nil {
		x.env.Notef("cisave: this run was not recorded: %s", cli.ForLog(err.Error()))
	}
}

// explainOutcome says where the runner did other than was announced.
func (x *execution) explainOutcome() {
	action := x.action()
	switch {
	case x.session.Incomplete && x.selection.Full:
		x.notes.Notef("cisave: the runner's own settings may have left tests out, so this was no full run")
	case action == infer.Run && x.announced != infer.Run && x.session.WhyWhole != "":
		x.notes.Notef("cisave: the command ran whole: %s", x.session.WhyWhole)
	case action == infer.Run && x.announced != infer.Run:
		x.notes.Notef("cisave: the runner left no test out, so this was a full run")
	}
	if x.session.MeasuresCoverage && action != infer.Run {
		x.notes.Notef("cisave: the coverage is partial, since tests were left out; compare or publish it only after a full run")
	}
}

func (x *execution) result(began time.Time) job.Result {
	plan := x.plan
	// What cannot be narrowed now would not have been if this had not been an audit.
	if x.session.WhyWhole != "" && plan.Would == infer.Partial {
		plan.Would = infer.Run
		plan.Tests = slices.Clone(plan.Tests)
		for i := range plan.Tests {
			plan.Tests[i].WouldSkip = false
		}
	}
	status := history.Failed
	if x.outcome.Cancelled {
		status = history.Cancelled
	} else if x.outcome.Code == 0 {
		status = history.Passed
	}
	return job.Result{
		Plan:            &plan,
		Action:          x.action(),
		Shard:           x.shard,
		Follower:        x.follower,
		RanWhole:        x.session.WhyWhole != "",
		RunnerCaches:    x.session.CachesResults,
		Status:          status,
		ExitCode:        &x.outcome.Code,
		StartedAt:       x.startedAt,
		Seconds:         new(x.endedAt.Sub(x.startedAt).Seconds()),
		DecidingSeconds: x.startedAt.Sub(began).Seconds(),
		Report:          x.outcome.Report,
		Variables:       x.env.Variables,
	}
}

// withoutHubToken keeps the token out of the tests' environment, and so out of their logs.
func withoutHubToken(variables []string) []string {
	return slices.DeleteFunc(slices.Clone(variables), func(variable string) bool { return strings.HasPrefix(variable, hub.TokenVariable+"=") })
}
