package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/tablefit"
	"github.com/cisave/cisave/train/trees"
)

// fitOptions holds the flags of `cisave-lab fit`.
type fitOptions struct {
	out     string
	columns tablefit.Columns
	learner string
	// boost also holds the settings that a forest shares with boosting.
	boost trees.BoostSettings
	// minLeafRows is zero for the learner's own default.
	minLeafRows int
	validation  float64
}

func fitCommand(env cli.Env) *cobra.Command {
	options := fitOptions{boost: trees.DefaultBoost()}
	cmd := &cobra.Command{
		Use:   "fit TABLE --label COLUMN --learner forest|boost --out MODEL.txt",
		Short: "Fit a random forest or boosted trees on any table",
		Long: `Fit reads a CSV, CSV.gz or Parquet table and writes a LightGBM text model. Every
numeric column but the label and the weight is a feature. The defaults are those
of scikit-learn's forest and of LightGBM.`,
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = cli.Action(func(_ context.Context, args []string) error {
		return options.run(env, cmd, args[0])
	})
	options.addFlags(cmd)
	return cmd
}

func (o *fitOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "the model's file")
	flags.StringVar(&o.columns.Label, "label", "", "the column to predict: 1 or 0, true or false, failed or passed")
	flags.StringVar(&o.columns.Weight, "weight", "", "a column of row weights")
	flags.StringSliceVar(&o.columns.Dropped, "drop", nil, "columns that are not features")
	cli.Choice(cmd, &o.learner, "learner", "what to fit", "forest", "boost")
	flags.IntVar(&o.boost.Trees, "trees", o.boost.Trees, "the number of trees")
	flags.IntVar(&o.boost.MaxDepth, "max-depth", 0, "the deepest split; 0 for no limit")
	flags.IntVar(&o.minLeafRows, "min-leaf", 0, "the fewest rows in a leaf (default 1 for a forest, 20 for boosting)")
	flags.IntVar(&o.boost.Leaves, "leaves", o.boost.Leaves, "the leaves of a boosted tree")
	flags.Float64Var(&o.boost.LearningRate, "learning-rate", o.boost.LearningRate, "the step of boosting")
	flags.Float64Var(&o.boost.L2, "l2", 0, "the penalty on a boosted leaf's value")
	flags.Float64Var(&o.validation, "validation", 0.2,
		"the share of the rows, or of the projects, on which a second fit is scored; 0 spares that fit")
	seedFlag(cmd, &o.boost.Seed)
	cli.Require(cmd, "out", "label", "learner")
}

func (o *fitOptions) run(env cli.Env, cmd *cobra.Command, table string) error {
	boostOnlyFlags := []string{"leaves", "learning-rate", "l2"}
	if o.learner == "forest" && slices.ContainsFunc(boostOnlyFlags, cmd.Flags().Changed) {
		return cli.Usagef("--leaves, --learning-rate and --l2 are for --learner boost")
	}
	if cli.CheckShare("validation", o.validation) != nil || o.validation == 1 {
		return cli.Usagef("--validation is %v; it must be at least 0, and below 1", o.validation)
	}
	learner := o.chosenLearner()
	if err := learner.Check(); err != nil {
		return cli.Usagef("%v", err)
	}

	result, err := tablefit.Run(tablefit.Request{
		Table:        table,
		Columns:      o.columns,
		Learner:      learner,
		Out:          o.out,
		OnTextColumn: func(name string) { env.Notef("column %q holds text, and is left out", name) },
		Now:          env.Now,

		ValidationShare: o.validation,
		Seed:            o.boost.Seed,
	})
	if err != nil {
		return err
	}
	const format = "fitted %d trees on %d rows of %d features in %.2f s"
	env.Notef(format, result.Trees, result.Rows, result.Features, result.Duration.Seconds())
	if o.validation > 0 {
		env.Notef("%s", describeValidation(result.Validation))
	}
	return nil
}

func describeValidation(v *tablefit.Validation) string {
	if v == nil {
		return "there is no validation score, since one of the classes has too few rows"
	}
	heldOut := "drawn at random"
	if v.Projects > 0 {
		heldOut = fmt.Sprintf("of %d held-out projects", v.Projects)
	}
	return fmt.Sprintf("validation on %d rows %s: AUC %.4f, log loss %.4f", v.Rows, heldOut, v.AUC, v.LogLoss)
}

func (o *fitOptions) chosenLearner() trees.Learner {
	if o.learner == "forest" {
		return trees.ForestSettings{
			Trees:       o.boost.Trees,
			MaxDepth:    o.boost.MaxDepth,
			MinLeafRows: cmp.Or(o.minLeafRows, trees.DefaultForest().MinLeafRows),
			Seed:        o.boost.Seed,
		}
	}
	boost := o.boost
	boost.MinLeafRows = cmp.Or(o.minLeafRows, boost.MinLeafRows)
	return boost
}
