package ci

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/wrapper"
	"github.com/cisave/cisave/internal/runner"
)

// wrappedCommand is started only by the hooks that `run` gives a wrapper.
func wrappedCommand(env cli.Env) *cobra.Command {
	speak := func(options *job.RunOptions, messages io.Writer, verbosity job.Verbosity) {
		toOuter := cli.Env{Stderr: messages}
		options.Log = newLog(toOuter, verbosity)
		if verbosity == job.Verbose {
			options.OnStart = func(expected job.Actual) { announce(toOuter, expected) }
		}
	}
	run := func(ctx context.Context, args []string) error {
		defer surviveBrokenPipes()()
		code, err := job.RunWrapped(ctx, job.WrappedOptions{
			Folder:  args[0],
			Command: args[1:],
			Process: runner.Process{
				Dir: ".", Variables: env.Variables, Stdin: env.Stdin, Stdout: env.Stdout, Stderr: env.Stderr,
			},
			Now:   env.Now,
			Speak: speak,
		})
		return exitOfRun(env, code, err)
	}
	return &cobra.Command{
		Use:                wrapper.InnerCommand + " FOLDER COMMAND...",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE:               cli.Action(run),
	}
}
