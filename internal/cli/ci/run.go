package ci

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// These are the exit codes that a shell gives for a command that it cannot start.
const (
	exitCannotExecute cli.Exit = 126
	exitNotFound      cli.Exit = 127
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

It can narrow these runners, also through a wrapper such as npm, make or tox:
` + job.NarrowableCommands("and") + `.
Any other command is run whole or skipped whole.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.run(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	o.job.addScheduledFlag(cmd)
	o.job.addQuietFlag(cmd)
	o.policy.addFlags(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVarP(&o.job.verbose, "verbose", "v", false, "also print the risk, every reason, and the tests that run")
	cmd.MarkFlagsMutuallyExclusive("quiet", "verbose")
	flags.StringVar(&o.plan, "plan", "", "follow this plan from decide, instead of deciding")
	flags.Var(&o.shard, "shard", "run only this job's share of the plan")
	flags.StringArrayVar(&o.reports, "report", nil,
		"a report that the command writes, or a glob of them; may be repeated")
	for _, flag := range policyFlags {
		cmd.MarkFlagsMutuallyExclusive("plan", flag)
	}
	return cmd
}

func (o runOptions) check() error {
	if !o.shard.IsWhole() && o.plan == "" {
		const text = "--shard needs --plan, so that all shards follow one decision; " +
			"write one with `cisave decide --shards %d --out FILE`"
		return cli.Usagef(text, o.shard.Count)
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
	defer surviveBrokenPipes()()

	options := job.RunOptions{
		Job:         o.job.newJob(env),
		Command:     command,
		ReportGlobs: o.reports,
		PlanFile:    o.plan,
		Choices:     o.policy.choices(),
		Shard:       o.shard,
	}
	if o.job.verbose {
		options.OnStart = func(expected job.Actual) { announce(env, expected) }
	}
	if env.Getenv("GITHUB_OUTPUT") != "" {
		options.OnEnd = func(actual job.Actual) error { return tellGitHub(env, actual) }
	}

	result, err := job.Run(ctx, options)
	return exitOfRun(env, result.ExitCode, err)
}

// surviveBrokenPipes keeps a message of cisave's own from ending the process, once nobody reads stderr any more.
func surviveBrokenPipes() (stop func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func() { signal.Stop(brokenPipes) }
}

func exitOfRun(env cli.Env, code int, err error) error {
	if errors.As(err, &job.StartError{}) {
		env.Notef("cisave: %v", err)
		return exitCodeOfStartError(err)
	}
	if err != nil {
		return commandError(err)
	}
	return cli.Exit(code)
}

// announce prints the decision to stderr, since stdout is the command's.
func announce(env cli.Env, expected job.Actual) {
	var text strings.Builder
	printDecision(&text, expected)
	for line := range strings.Lines(text.String()) {
		fmt.Fprint(env.Stderr, "cisave: ", line)
	}
}

func exitCodeOfStartError(err error) cli.Exit {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotExecute
}
