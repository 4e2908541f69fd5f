package lab

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

func fitCommand(env cli.Env) *cobra.Command {
	var out, learner string
	var roles columnRoles
	var minLeafRows int
	boost := trees.DefaultBoost()
	cmd := &cobra.Command{
		Use:   "fit TABLE --label COLUMN --learner forest|boost --out MODEL.txt",
		Short: "Fit a random forest or boosted trees on any table",
		Long: `Fit reads a CSV, CSV.gz or Parquet table and writes a LightGBM text model. Every
numeric column but the label and the weight is a feature. The defaults are those
of scikit-learn's forest and of LightGBM.`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	cmd.RunE = cli.Action(func(_ context.Context, args []string) error {
		forest := trees.ForestSettings{Trees: boost.Trees, MaxDepth: boost.MaxDepth, Seed: boost.Seed}
		forest.MinLeafRows = cmp.Or(minLeafRows, trees.DefaultForest().MinLeafRows)
		boost.MinLeafRows = cmp.Or(minLeafRows, boost.MinLeafRows)
		check := boost.Check
		fit := boost.Fit
		if learner == "forest" {
			check = forest.Check
			fit = forest.Fit
			if flags.Changed("leaves") || flags.Changed("learning-rate") || flags.Changed("l2") {
				return cli.Usagef("--leaves, --learning-rate and --l2 are for --learner boost")
			}
		}
		if err := check(); err != nil {
			return cli.Usagef("%v", err)
		}
		// The table is nearly all of the heap, and has no pointers to follow, so collecting often is cheap.
		defer debug.SetGCPercent(debug.SetGCPercent(10))
		data, err := readTrainingTable(env, args[0], roles)
		if err != nil {
			return err
		}
		began := env.Now()
		ensemble, err := fit(data)
		took := env.Now().Sub(began)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		text := ensemble.Text()
		if len(text) > models.MaxFileBytes {
			return fmt.Errorf("the model would exceed the limit of %d MiB; lower --trees or --max-depth, or raise --min-leaf", models.MaxFileBytes>>20)
		}
		if err := atomicfile.WriteBytes(out, text); err != nil {
			return err
		}
		env.Notef("fitted %d trees on %d rows of %d features in %.2f s", len(ensemble.Trees), data.Rows(), len(data.Features), took.Seconds())
		return nil
	})
	flags.StringVar(&out, "out", "", "the model's file")
	flags.StringVar(&roles.label, "label", "", "the column to predict: 1 or 0, true or false, failed or passed")
	flags.StringVar(&roles.weight, "weight", "", "a column of row weights")
	flags.StringSliceVar(&roles.dropped, "drop", nil, "columns that are not features")
	cli.Choice(cmd, &learner, "learner", "what to fit", "forest", "boost")
	flags.IntVar(&boost.Trees, "trees", boost.Trees, "the number of trees")
	flags.IntVar(&boost.MaxDepth, "max-depth", 0, "the deepest split; 0 for no limit")
	flags.IntVar(&minLeafRows, "min-leaf", 0, "the fewest rows in a leaf (default 1 for a forest, 20 for boosting)")
	flags.IntVar(&boost.Leaves, "leaves", boost.Leaves, "the leaves of a boosted tree")
	flags.Float64Var(&boost.LearningRate, "learning-rate", boost.LearningRate, "the step of boosting")
	flags.Float64Var(&boost.L2, "l2", 0, "the penalty on a boosted leaf's value")
	seedFlag(cmd, &boost.Seed)
	cli.Require(cmd, "out", "label", "learner")
	return cmd
}
