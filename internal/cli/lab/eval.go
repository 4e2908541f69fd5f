package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/experiments"
)

const evalHelp = `Eval decides each project's builds in order, hiding the outcome of every build
and test that it skips. It writes report.html, metrics.json, decisions.csv,
risks.csv and, for per-test results, orders.csv. Without --model it
cross-validates: no project is decided by a model that was trained on it. A
single project is decided by the embedded model, and gets a recommended setting:
chosen on its earlier builds, and checked on its later ones.

With --model A --model B it compares the two on the same builds.
With --faults it replays the faults that "cisave-lab faults --out" has recorded.

Techniques for whole builds: %v
Their rivals, replayed only if named: %v
Techniques for tests: %v`

// evalRun is the command `eval`.
type evalRun struct {
	experimentCommand
	// evaluation is set by the flags directly, except for its model, its selection and its guards.
	evaluation                      experiments.Evaluation
	selection                       selectionFlags
	filter                          datasets.Filter
	models                          []string
	noGuards, requireBetter, faults bool
	reduce                          []string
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
	flags.StringArrayVar(&c.models, "model", nil,
		`a bundle's folder, or "default"; give two to compare them (default: cross-validate)`)
	flags.BoolVar(&c.requireBetter, "require-better", false, "exit with 1 unless the second --model is clearly better")
	flags.BoolVar(&c.faults, "faults", false, "replay the dataset's faults (default: only if it has no builds)")
	filterFlags(c.cmd, &c.filter, "measure only the builds from this date on; earlier ones fill the history")
	learnerFlags(c.cmd, &c.evaluation.Learner)
	flags.IntVar(&c.evaluation.Folds, "folds", defaultFolds, "the number of folds")
	for _, flag := range append([]string{"folds", "learner"}, learnerSettings...) {
		c.cmd.MarkFlagsMutuallyExclusive("model", flag)
	}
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
	workspace, err := c.open(args[0])
	if err != nil {
		return err
	}
	if len(c.models) == 2 {
		return c.compare(ctx, workspace, evaluation)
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

// open reads the builds from before --since too, since they make up the history. It reads none for a replay of faults.
func (c *evalRun) open(data string) (experiments.Workspace, error) {
	filter := datasets.Filter{Projects: c.filter.Projects, Until: c.filter.Until}
	if c.faults || store.Dataset(data).HasOnlyFaults() {
		return c.newWorkspace(data, filter), nil
	}
	workspace, err := c.openWorkspace(data, filter)
	isRecent := func(build datasets.Build) bool { return !build.StartedAt.Before(c.filter.Since) }
	hasRecent := func(project *datasets.Project) bool { return slices.ContainsFunc(project.Builds, isRecent) }
	if err == nil && !slices.ContainsFunc(workspace.Projects, hasRecent) {
		return workspace, errors.New("no build is known to have started on or after --since")
	}
	return workspace, err
}

func (c *evalRun) compare(
	ctx context.Context, workspace experiments.Workspace, evaluation experiments.Evaluation,
) error {
	comparison, err := workspace.Compare(ctx, evaluation, c.models[0], c.models[1])
	if err != nil {
		return err
	}
	c.noteReport()
	if err := cli.Print(c.env, c.format, comparison, report.WriteComparison); err != nil {
		return err
	}
	if c.requireBetter && !comparison.Better {
		return fmt.Errorf("%s is not clearly better than %s", comparison.B, comparison.A)
	}
	return nil
}

// checkModels finds the mistakes in the flags that say where the models come from.
func (c *evalRun) checkModels() error {
	learner := c.evaluation.Learner
	switch {
	case len(c.models) > 2:
		return cli.Usagef("--model is given %d times; compare two at a time", len(c.models))
	case c.requireBetter && len(c.models) != 2:
		return cli.Usagef("--require-better needs --model twice: first the one in use, and then the new one")
	case slices.Contains(c.models, ""):
		return cli.Usagef(`--model is empty; name a bundle's folder, or "default"`)
	case learner.Command != "" && c.cluster.Address != "":
		return cli.Usagef("%w", experiments.ErrCommandOnWorkers)
	}
	if err := learner.Check(); err != nil {
		return cli.Usagef("the learner: %w", err)
	}
	return checkFolds(c.evaluation.Folds)
}

// parse returns what the flags ask for. It finds the mistakes that do not depend on the data.
func (c *evalRun) parse() (experiments.Evaluation, error) {
	if err := c.checkModels(); err != nil {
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
	evaluation.Conditions.Since = c.filter.Since
	evaluation.Selection = selection
	if len(c.models) == 1 {
		evaluation.Model = c.models[0]
	}
	// The other techniques would only take time, since no new model changes them.
	if len(selection.Techniques) == 0 && (len(c.models) == 2 || !evaluation.Learner.IsUsual()) {
		evaluation.Selection.Techniques = []infer.Technique{infer.DefaultTechnique}
	}
	evaluation.Conditions.Guards = infer.Guards(!c.noGuards)
	return evaluation, nil
}
