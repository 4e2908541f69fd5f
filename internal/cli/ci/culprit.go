package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/culprit"
	"github.com/cisave/cisave/internal/repo/git"
)

type culpritOptions struct {
	job              jobOptions
	base, setup      string
	verbose, restore bool
	format           cli.Format
}

func culpritCommand(env cli.Env) *cobra.Command {
	var o culpritOptions
	cmd := &cobra.Command{
		Use:   "culprit [flags] -- COMMAND...",
		Short: "Find the commit that broke the failing tests, or that they are flaky",
		Long: `Culprit runs only the failing tests on the commits since the suite last passed
in full. It names the commit that broke them, or says that they are flaky or
failed before. It exits with 0 for any answer, and records nothing.

It checks those commits out here, and puts everything back when it ends or is
interrupted. Do not edit files while it runs.`,
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.run(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	o.job.addQuietFlag(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.base, "base", "", "a commit at which the tests passed (default: the suite's last full pass)")
	flags.StringVar(&o.setup, "setup", "", "a shell command that prepares each commit, such as a build")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "show the output of the set-up and the tests on stderr")
	flags.BoolVar(&o.restore, "restore", false, "only put back a checkout whose search was killed")
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

func (o culpritOptions) run(ctx context.Context, env cli.Env, command []string) error {
	if o.restore {
		return o.putBack(ctx, env)
	}
	if len(command) == 0 {
		return cli.Usagef("give the test command after --, as for `cisave run`")
	}
	if err := o.job.check(); err != nil {
		return err
	}
	// A closed pipe must not end the process while another commit is checked out.
	defer surviveBrokenPipes()()

	options := culprit.Options{Job: o.job.newJob(env), Command: command, Base: o.base, Setup: o.setup}
	output := io.Discard
	if o.verbose {
		output = env.Stderr
	}
	options.Stdin = nil
	options.Stdout = output
	options.Stderr = output
	if env.Executable != "" {
		options.RestoreCommand = []string{env.Executable, "culprit", "--restore", "-C", o.job.dir}
	}

	result, err := culprit.Find(ctx, options)
	switch {
	case errors.Is(err, git.ErrVisitUnderWay):
		return fmt.Errorf("%w; if none is running, `cisave culprit --restore` does that", err)
	case errors.As(err, &job.StartError{}):
		env.Notef("cisave: %v", err)
		return exitCodeOfStartError(err)
	case err != nil:
		return commandError(err)
	}
	return cli.Print(env, o.format, result, printCulprit)
}

func (o culpritOptions) putBack(ctx context.Context, env cli.Env) error {
	wasVisited, err := culprit.Restore(ctx, o.job.dir)
	if err != nil {
		return err
	}
	if wasVisited {
		env.Notef("cisave: the checkout is as it was before the search")
	} else {
		env.Notef("cisave: there is nothing to put back")
	}
	return nil
}

func printCulprit(out io.Writer, result *culprit.Result) {
	const shown = 10
	for _, cause := range append([]culprit.Cause{result.Cause}, result.Others...) {
		fmt.Fprintln(out, cli.ForLog(describeCause(cause, result.Base)))
		for _, test := range cause.Tests[:min(shown, len(cause.Tests))] {
			fmt.Fprintf(out, "  %s\n", cli.ForLog(test))
		}
		if len(cause.Tests) > shown {
			fmt.Fprintf(out, "  and %d more\n", len(cause.Tests)-shown)
		}
	}
	fmt.Fprintf(out, "%s, %s\n", job.Count(result.Runs, "run"), job.FormatSeconds(result.Seconds))
}

func describeCause(cause culprit.Cause, base string) string {
	switch cause.Verdict {
	case culprit.Commit:
		return fmt.Sprintf("culprit: %s %s", *cause.Commit, cause.Subject)
	case culprit.Uncommitted:
		return "culprit: the uncommitted changes"
	case culprit.Several:
		const text = "culprit: one of %s; the tests cannot be run at all but the last of these"
		return fmt.Sprintf(text, strings.Join(cause.Candidates, ", "))
	case culprit.Before:
		return fmt.Sprintf("no culprit: the failure was there before, at %.12s", base)
	case culprit.Mended:
		return "no culprit: the tests pass here, and the failure on record was of other files"
	default:
		return "no culprit: the failure is flaky, since the same files also pass"
	}
}
