package ci

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/decision"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/pipeline"
	"github.com/cisave/cisave/internal/runner"
)

type runOptions struct {
	job     jobOptions
	policy  policyOptions
	plan    string
	shard   pipeline.Shard
	reports []string
}

func runCommand(env cli.Env) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run as much of a test command as the change needs, and record the result",
		Long: `Run decides, narrows the command, runs it and records the result. It exits with
the command's status, or with 0 if there is nothing to run.

It can narrow go test, pytest, jest, rspec, mvn and gradle. Any other command
is run whole or skipped whole.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.run(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	o.policy.addFlags(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.plan, "plan", "", "follow this plan from decide, instead of deciding")
	flags.Var(&o.shard, "shard", "run only this job's share of the plan")
	flags.StringArrayVar(&o.reports, "report", nil, "a report that the command writes, or a glob of them; may be repeated")
	for _, flag := range policyFlags {
		cmd.MarkFlagsMutuallyExclusive("plan", flag)
	}
	return cmd
}

func (o runOptions) check() error {
	if o.shard.Count > 0 && o.plan == "" {
		return cli.Usagef("--shard needs --plan, so that all shards follow one decision; write one with `cisave decide --shards %d --out FILE`", o.shard.Count)
	}
	for _, glob := range o.reports {
		if !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return cli.Usagef("--report %q is not a glob", glob)
		}
	}
	return errors.Join(o.job.check(), o.policy.check())
}

func (o runOptions) run(ctx context.Context, env cli.Env, command []string) error {
	if err := o.check(); err != nil {
		return err
	}
	began := env.Now()
	w, err := o.findWork(ctx, env, command)
	if err != nil {
		return err
	}
	process := runner.Process{Dir: decision.RealPath(o.job.dir), Variables: withoutHubToken(env.Variables), Stdin: env.Stdin, Stdout: env.Stdout, Stderr: env.Stderr}
	if process.Root = process.Dir; w.workspace != nil {
		process.Root = decision.RealPath(w.workspace.Repo.Root())
	}
	r, _ := runner.Detect(command)
	session := runner.Prepare(ctx, command, w.plan.Selection(r, w.share, w.everything), process, o.reports)
	defer session.Close()
	result := decision.Result{Plan: &w.plan, Action: w.settle(session), Shard: w.shard, StartedAt: env.Now(), Variables: env.Variables}
	w.announce(env, session, result.Action)

	outcome, err := session.Run(ctx)
	if err != nil {
		env.Notef("cisave: %v", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return cli.Exit(127)
		}
		return cli.Exit(126)
	}
	if session.Incomplete && result.Action == infer.Run {
		env.Notef("cisave: the runner's own settings may have left tests out, so this was no full run")
		result.Action = infer.Partial
	}
	if env.Getenv("GITHUB_OUTPUT") != "" {
		outcome.Unread = errors.Join(outcome.Unread, tellGitHub(env, w.asDone(session, result.Action)))
	}
	result.DecidingSeconds, result.Seconds = result.StartedAt.Sub(began).Seconds(), new(env.Now().Sub(result.StartedAt).Seconds())
	w.record(ctx, env, result, outcome)
	return cli.Exit(outcome.Code)
}

func (o runOptions) findWork(ctx context.Context, env cli.Env, command []string) (w work, err error) {
	ctx, stop := cli.Interruptible(ctx)
	defer stop()
	outputs := []string{o.plan}
	for _, glob := range o.reports {
		if !filepath.IsAbs(glob) {
			glob = filepath.Join(o.job.dir, glob)
		}
		outputs = append(outputs, glob)
	}
	switch w.workspace, err = decision.Open(ctx, o.job.job(env, command, outputs)); {
	case asUsage(err) != nil:
		return w, asUsage(err)
	case err != nil:
		w.plan, err = decision.RunEverything(err, 1), nil
	case o.plan != "":
		err = w.follow(ctx, env, o.plan, o.shard)
	default:
		w.shard = w.workspace.CI.Shard
		w.plan, err = o.policy.plan(ctx, env, w.workspace, 1)
	}
	if ctx.Err() != nil {
		return w, errors.New("interrupted")
	}
	return w, err
}

// settle returns what will really be done, which the runner may make more or less than planned.
func (w *work) settle(session *runner.Session) infer.Action {
	action := w.plan.Action
	if w.everything || (action == infer.Partial && w.share.Count == 0 && !session.LeavesOut) || (action == infer.Partial && session.Whole != "") {
		action = infer.Run
	}
	// What cannot be narrowed now would not have been then.
	if session.Whole != "" && w.plan.Would == infer.Partial {
		w.plan.Would = infer.Run
		for i := range w.plan.Tests {
			w.plan.Tests[i].WouldSkip = false
		}
	}
	return action
}

// asDone returns the plan as the runner carries it out.
func (w *work) asDone(session *runner.Session, action infer.Action) decision.Plan {
	done := w.plan
	if (done.Action == infer.Partial || w.share.Count > 0) && session.Whole != "" {
		done.Reasons = append(slices.Clip(done.Reasons), "the command runs whole: "+session.Whole)
	}
	if done.Action, done.Full = action, action == infer.Run; done.Action != w.plan.Action {
		done.Tests = nil
	}
	return done
}

func (w *work) announce(env cli.Env, session *runner.Session, action infer.Action) {
	var text strings.Builder
	printPlan(&text, w.asDone(session, action))
	for line := range strings.Lines(text.String()) {
		fmt.Fprint(env.Stderr, "cisave: ", line)
	}
	if session.Nothing() {
		env.Notef("cisave: nothing to run")
	}
}

// record only warns of a fault, which must not change the command's status.
func (w *work) record(ctx context.Context, env cli.Env, result decision.Result, outcome runner.Outcome) {
	if outcome.Unread != nil {
		env.Notef("cisave: %s", cli.ForLog(outcome.Unread.Error()))
	}
	if w.workspace == nil {
		return
	}
	switch result.ExitCode, result.Report = &outcome.Code, outcome.Report; {
	case outcome.Cancelled:
		result.Status = history.Cancelled
	case outcome.Code == 0:
		result.Status = history.Passed
	default:
		result.Status = history.Failed
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer stop()
	record, err := w.workspace.NewRecord(ctx, result)
	if err == nil {
		err = save(ctx, env, w.workspace, record)
	}
	if err != nil {
		env.Notef("cisave: this run was not recorded: %s", cli.ForLog(err.Error()))
	}
}
