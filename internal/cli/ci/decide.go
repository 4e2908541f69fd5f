package ci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
)

type decideOptions struct {
	job    jobOptions
	policy policyOptions
	out    string
	shards int
	format cli.Format
}

func decideCommand(env cli.Env) *cobra.Command {
	var o decideOptions
	cmd := &cobra.Command{
		Use:   "decide",
		Short: "Say which tests a change needs, if any, and why",
		Long: `Decide judges everything that differs from the last tree that passed this suite
in full, uncommitted and untracked files included. It records nothing.

It exits with 0 for "run", "partial" and "skip". Whatever keeps it from judging
the change gives "run". Skip only on an explicit "skip".`,
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error { return o.decide(ctx, env) }),
	}
	o.job.addFlags(cmd)
	o.policy.addFlags(cmd)
	cmd.Flags().StringVar(&o.out, "out", "", "write the plan to this file, for run, list and record")
	cmd.Flags().IntVar(&o.shards, "shards", 1, "the number of jobs that will share the plan")
	cli.FormatFlag(cmd, &o.format, cli.GitHub)
	return cmd
}

func (o decideOptions) decide(ctx context.Context, env cli.Env) error {
	if err := errors.Join(o.job.check(), o.policy.check()); err != nil {
		return err
	}
	if o.shards < 1 || o.shards > pipeline.MaxShards {
		return cli.Usagef("--shards is %d; it must be from 1 to %d", o.shards, pipeline.MaxShards)
	}
	ctx, stop := cli.Interruptible(ctx)
	defer stop()
	var plan job.Plan
	switch w, err := job.Open(ctx, o.job.job(env, nil, []string{o.out})); {
	case asUsage(err) != nil:
		return asUsage(err)
	case err != nil:
		plan = job.RunEverything(err, o.shards)
	default:
		plan, err = o.policy.plan(ctx, env, w, o.shards)
		if err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if o.out != "" {
		if err := atomicfile.Write(o.out, func(out io.Writer) error { return json.NewEncoder(out).Encode(plan) }); err != nil {
			return err
		}
	}
	if o.format == cli.GitHub {
		if err := tellGitHub(env, plan); err != nil {
			return err
		}
	}
	return cli.Print(env, o.format, plan, printPlan)
}

func printPlan(out io.Writer, plan job.Plan) {
	fmt.Fprintf(out, "decision: %s\n", plan.Action)
	if plan.Risk == nil {
		fmt.Fprintln(out, "risk: unknown")
	} else {
		fmt.Fprintf(out, "risk: %.4f\n", *plan.Risk)
	}
	if plan.Base != "" {
		fmt.Fprintf(out, "base: %.12s\n", plan.Base)
	}
	fmt.Fprintln(out, "reasons:")
	for _, reason := range plan.Reasons {
		fmt.Fprintf(out, "  - %s\n", cli.ForLog(reason))
	}
	const shown = 20
	if running := testsToRun(plan); plan.Action == infer.Partial && len(running) > 0 {
		fmt.Fprintln(out, "tests:")
		for _, test := range running[:min(shown, len(running))] {
			fmt.Fprintf(out, "  - %s\n", cli.ForLog(fmt.Sprintf("%q: %s", test.File, test.Reason)))
		}
		if len(running) > shown {
			fmt.Fprintf(out, "  and %d more\n", len(running)-shown)
		}
	}
}

func testsToRun(plan job.Plan) (tests []infer.TestPlan) {
	for _, test := range plan.Tests {
		if test.Run {
			tests = append(tests, test)
		}
	}
	return tests
}
