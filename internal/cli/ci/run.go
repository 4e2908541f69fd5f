package ci

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/runners"
)

type runOptions struct {
	job     jobOptions
	policy  policyOptions
	plan    string
	shard   pipeline.Shard
	reports []string
	quiet   bool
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
	quietFlag(cmd, &o.quiet)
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
	// Otherwise a message of cisave's own would end the process, once nobody reads stderr any more.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	began := env.Now()
	notes := notesOf(env, o.quiet)
	w, err := o.findWork(ctx, env, command)
	if err != nil {
		return err
	}
	x := execution{work: w, env: env, notes: notes, command: command, reportGlobs: o.reports, dir: o.job.dir}
	x.runner = runners.Detect(command)
	x.prepareStore(ctx)
	if err := x.run(ctx); err != nil {
		env.Notef("cisave: %v", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return cli.Exit(127)
		}
		return cli.Exit(126)
	}
	x.conclude(ctx, began)
	return cli.Exit(x.outcome.Code)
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
	w.workspace, err = job.Open(ctx, o.job.job(env, command, outputs))
	switch {
	case asUsage(err) != nil:
		return w, asUsage(err)
	case err != nil:
		w.plan = job.RunEverything(err, 1)
		err = nil
	case o.plan != "":
		err = w.follow(ctx, notesOf(env, o.quiet), o.plan, o.shard)
	default:
		w.shard = w.workspace.CI.Shard
		w.plan, err = o.policy.plan(ctx, env, w.workspace, 1)
	}
	if ctx.Err() != nil {
		return w, errors.New("interrupted")
	}
	return w, err
}
