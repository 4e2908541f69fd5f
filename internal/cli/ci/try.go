package ci

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
	"github.com/cisave/cisave/internal/job/pages"
)

type tryOptions struct {
	job     jobOptions
	commits int
	reuse   bool
	out     string
	format  cli.Format
}

func tryCommand(env cli.Env) *cobra.Command {
	var o tryOptions
	cmd := &cobra.Command{
		Use:   "try [flags] -- COMMAND...",
		Short: "Run a test command once, and estimate what the last commits would have cost",
		Long: `Try runs the command in full, traces it and records it. From that one trace it
estimates what each of the last commits would have cost as a pull request, and
says what stands in the way. The command's own output goes to stderr.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.try(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	o.job.addQuietFlag(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.IntVar(&o.commits, "commits", insight.DefaultCommits, "how many first-parent commits to estimate")
	flags.BoolVar(&o.reuse, "reuse", false, "do not run the command if a stored trace is of exactly these files")
	addPageFlag(cmd, &o.out)
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

func (o tryOptions) try(ctx context.Context, env cli.Env, command []string) error {
	if o.commits < 1 {
		return cli.Usagef("--commits is %d; it must be at least 1", o.commits)
	}
	if err := o.job.check(); err != nil {
		return err
	}
	options := insight.TryOptions{Job: o.job.newJob(env), Command: command, Commits: o.commits, Reuse: o.reuse}
	options.Stdout = env.Stderr

	estimate, err := insight.Try(ctx, options)
	var failed insight.FailedError
	switch {
	case errors.As(err, &failed):
		env.Notef("cisave: %v", err)
		return cli.Exit(failed.ExitCode)
	case errors.As(err, &job.StartError{}):
		env.Notef("cisave: %v", err)
		return exitCodeOfStartError(err)
	case err != nil:
		return commandError(err)
	}
	if err := cli.Print(env, o.format, estimate, printEstimate); err != nil || o.out == "" {
		return err
	}
	recorded, err := o.job.readStatus(ctx, env)
	if err != nil {
		return err
	}
	return writePage(env, o.out, pages.Try(estimate, recorded))
}

func printEstimate(out io.Writer, e *insight.Estimate) {
	if e.MeanCost == nil {
		fmt.Fprintln(out, "There is no estimate, since no commit here has a parent to be compared with.")
	} else {
		printCosts(out, e)
	}
	printLines(out, e.Caveats())
	if len(e.Obstacles) > 0 {
		fmt.Fprintln(out, "\nIn the way:")
	}
	for _, obstacle := range e.Obstacles {
		printProblem(out, obstacle.Problem, obstacle.Examples, obstacle.Remedy)
	}

	fmt.Fprintln(out, "\nNext:")
	fmt.Fprintln(out, "- In CI, put `cisave run --` before the command, on the default branch too, and keep .cisave.")
	if e.Traced {
		fmt.Fprintln(out, "- Edit a file, and `cisave explain FILE` shows which tests that reaches, and why.")
	}
}

func printCosts(out io.Writer, e *insight.Estimate) {
	commits := len(e.Commits)
	cost := *e.MeanCost
	fmt.Fprintf(out, "An estimate for the last %s, each as a pull request:\n", job.Count(commits, "commit"))
	fmt.Fprintf(out, "  cost       %.0f%% of a full run, which takes %s\n", 100*cost, job.FormatSeconds(e.Seconds))
	if cost < 1 {
		saved := (1 - cost) * e.Seconds
		inAll := saved * float64(commits)
		fmt.Fprintf(out, "  saved      %s a commit, %s in all\n", job.FormatSeconds(saved), job.FormatSeconds(inAll))
	} else {
		fmt.Fprintln(out, "  saved      nothing")
	}
	fmt.Fprintf(out, "  decisions  %d skipped, %d narrowed, %d full", e.Skipped, e.Narrowed, e.Full)
	if e.Audits > 0 {
		fmt.Fprintf(out, " (%s)", job.Count(e.Audits, "audit"))
	}
	fmt.Fprintln(out)
}

// printProblem prints an obstacle, or a finding of doctor's.
func printProblem(out io.Writer, problem string, examples []string, remedy string) {
	fmt.Fprintf(out, "- %s\n", cli.ForLog(problem))
	for _, example := range examples {
		fmt.Fprintf(out, "    %s\n", cli.ForLog(example))
	}
	fmt.Fprintf(out, "  %s\n", cli.ForLog(remedy))
}
