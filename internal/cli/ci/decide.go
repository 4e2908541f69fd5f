package ci

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/models"
)

type decideOptions struct {
	job         jobOptions
	policy      policyOptions
	out         string
	shards      int
	explainRisk bool
	format      cli.Format
}

func decideCommand(env cli.Env) *cobra.Command {
	var o decideOptions
	cmd := &cobra.Command{
		Use:   "decide [flags] [-- COMMAND...]",
		Short: "Say which tests a change needs, if any, and why",
		Long: `Decide judges everything that differs from the last tree that passed this suite
in full, uncommitted and untracked files included. It records nothing.

It exits with 0 for "run", "partial" and "skip". Whatever keeps it from judging
the change gives "run". Skip only on an explicit "skip".

With a command, it says what "cisave run" would do with that command.`,
		Args: onlyAfterDashes,
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.decide(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	o.job.addScheduledFlag(cmd)
	o.policy.addFlags(cmd)
	cmd.Flags().StringVar(&o.out, "out", "", "write the plan to this file, for run, list and record")
	cmd.Flags().IntVar(&o.shards, "shards", 1, "the number of jobs that will share the plan")
	cmd.Flags().BoolVar(&o.explainRisk, "explain-risk", false, "give each feature's value, and its part in the risk")
	cli.FormatFlag(cmd, &o.format, cli.GitHub)
	return cmd
}

// onlyAfterDashes keeps a flag's stray value from being taken for a command.
func onlyAfterDashes(cmd *cobra.Command, args []string) error {
	if cmd.ArgsLenAtDash() == 0 {
		return nil
	}
	return cobra.NoArgs(cmd, args)
}

func (o decideOptions) check(command []string) error {
	if len(command) > 0 && (o.out != "" || o.shards != 1) {
		return cli.Usagef("a plan for other jobs takes no command; give decide and those jobs the same --suite NAME")
	}
	if err := errors.Join(o.job.check(), o.policy.check()); err != nil {
		return err
	}
	if o.shards < 1 || o.shards > pipeline.MaxShards {
		return cli.Usagef("--shards is %d; it must be from 1 to %d", o.shards, pipeline.MaxShards)
	}
	return nil
}

func (o decideOptions) decide(ctx context.Context, env cli.Env, command []string) error {
	if err := o.check(command); err != nil {
		return err
	}
	ctx, stop := cli.Interruptible(ctx)
	defer stop()

	choices := o.policy.choices()
	choices.ExplainRisk = o.explainRisk
	decided, err := job.Decide(ctx, job.DecideOptions{
		Job:      o.job.newJob(env),
		Choices:  choices,
		Command:  command,
		Shards:   o.shards,
		PlanFile: o.out,
	})
	if err != nil {
		return commandError(err)
	}

	plan := decided.Plan
	if o.format == cli.GitHub {
		if err := tellGitHub(env, job.AsPlanned(plan)); err != nil {
			return err
		}
	}
	return cli.Print(env, o.format, plan, func(out io.Writer, plan plans.Plan) {
		printDecision(out, job.AsPlanned(plan))
		if o.explainRisk {
			printContributions(out, plan)
		}
	})
}

// printDecision writes what is to run, and why. Both decide and run print it.
func printDecision(out io.Writer, actual job.Actual) {
	plan := actual.Plan
	fmt.Fprintf(out, "decision: %s\n", actual.Action)
	if plan.Risk == nil {
		fmt.Fprintln(out, "risk: unknown")
	} else {
		fmt.Fprintf(out, "risk: %.4f\n", *plan.Risk)
	}
	if plan.Base != "" {
		fmt.Fprintf(out, "base: %.12s\n", plan.Base)
	}

	if bundle := plan.Bundle; bundle.Name != "" && bundle.Name != models.DefaultBundle {
		fmt.Fprintf(out, "bundle: %s %s\n", cli.ForLog(bundle.Name), bundle.Digest)
	}
	fmt.Fprintln(out, "reasons:")
	for _, reason := range actual.Reasons() {
		fmt.Fprintf(out, "  - %s\n", cli.ForLog(reason))
	}
	if actual.Action == infer.Partial {
		printTests(out, testsToRun(actual.Tests()))
	}
}

func printTests(out io.Writer, tests []infer.TestPlan) {
	const shown = 20
	if len(tests) == 0 {
		return
	}
	fmt.Fprintln(out, "tests:")
	for _, test := range tests[:min(shown, len(tests))] {
		fmt.Fprintf(out, "  - %s\n", cli.ForLog(describeTest(test)))
	}
	if len(tests) > shown {
		fmt.Fprintf(out, "  and %d more\n", len(tests)-shown)
	}
}

func describeTest(test infer.TestPlan) string { return fmt.Sprintf("%q: %s", test.File, test.Reason) }

func testsToRun(tests []infer.TestPlan) []infer.TestPlan {
	var running []infer.TestPlan
	for _, test := range tests {
		if test.Run {
			running = append(running, test)
		}
	}
	return running
}
