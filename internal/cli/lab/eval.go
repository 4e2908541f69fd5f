package lab

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/experiments"
)

const evalHelp = `Eval decides each project's builds in order, hiding the outcome of every build
and test that it skips. It writes report.html, metrics.json, decisions.csv and,
for per-test results, orders.csv. Without --model it cross-validates: no project
is decided by a model that was trained on it. A single project is decided by the
embedded model, and gets a recommended setting: chosen on its earlier builds, and
checked on its later ones.

Techniques for whole builds: %v
Their rivals, replayed only if named: %v
Techniques for tests: %v`

// evalRun is the command `eval`.
type evalRun struct {
	experimentCommand
	// evaluation is set by the flags directly, except for its selection and its guards.
	evaluation experiments.Evaluation
	selection  selectionFlags
	noGuards   bool
	reduce     []string
}

func evalCommand(env cli.Env) *cobra.Command {
	c := &evalRun{}
	c.env = env
	c.cmd = &cobra.Command{
		Use:   "eval DATA --out DIR",
		Short: "Replay history, and report what skipping would have saved and missed",
		Long:  fmt.Sprintf(evalHelp, infer.Gates(), rivals.Names(), infer.Strategies()),
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(c.run),
	}

	flags := c.cmd.Flags()
	flags.StringVar(&c.evaluation.Model, "model", "", `a bundle's folder, or "default" (default: cross-validate)`)
	flags.IntVar(&c.evaluation.Folds, "folds", defaultFolds, "the number of folds")
	c.cmd.MarkFlagsMutuallyExclusive("model", "folds")
	flags.Float64Var(&c.evaluation.Target, "target", defaultTarget,
		"the share of failing builds to see: the recall that the report opens with, "+
			"and the least that is recommended for a single project")
	flags.BoolVar(&c.noGuards, "no-guards", false, "lift every guard, to match the papers")
	flags.StringArrayVar(&c.reduce, "reduce-branches", nil,
		"reduce pushes to the branches that match this glob, as [branches] reduce does; may be repeated")
	c.selection.addTo(flags)
	c.addFlags(&c.evaluation.Conditions)
	return c.cmd
}

func (c *evalRun) run(ctx context.Context, args []string) error {
	evaluation, err := c.parse()
	if err != nil {
		return err
	}
	workspace, err := c.openWorkspace(args[0])
	if err != nil {
		return err
	}
	metrics, err := workspace.Evaluate(ctx, evaluation)
	if err != nil {
		return err
	}

	c.noteReport()
	if c.format == cli.JSON {
		return metrics.WriteJSON(c.env.Stdout)
	}
	return metrics.WriteText(c.env.Stdout)
}

// parse returns what the flags ask for. It finds the mistakes that do not depend on the data.
func (c *evalRun) parse() (experiments.Evaluation, error) {
	if err := checkFolds(c.evaluation.Folds); err != nil {
		return experiments.Evaluation{}, err
	}
	selection, err := c.selection.parse()
	if err != nil {
		return experiments.Evaluation{}, err
	}
	if err := checkTeam(c.evaluation.Conditions.Team); err != nil {
		return experiments.Evaluation{}, err
	}
	if err := cli.CheckShare("target", c.evaluation.Target); err != nil {
		return experiments.Evaluation{}, err
	}
	if err := infer.Branches(c.reduce).Check(); err != nil {
		return experiments.Evaluation{}, cli.Usagef("--reduce-branches: %w", err)
	}

	evaluation := c.evaluation
	evaluation.Conditions.Reduce = c.reduce
	evaluation.Selection = selection
	evaluation.Conditions.Guards = infer.Guards(!c.noGuards)
	return evaluation, nil
}
