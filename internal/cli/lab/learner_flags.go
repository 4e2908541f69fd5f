package lab

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/train"
)

// learnerSettings names the flags that set cisave's own learner.
var learnerSettings = []string{"trees", "leaves", "max-depth", "min-leaf", "learning-rate", "l2"}

// learnerFlags adds the flags that say how cisave's own models are fitted.
func learnerFlags(cmd *cobra.Command, learner *train.Learner) {
	const searched = "; several values are searched inside the folds"
	flags := cmd.Flags()
	flags.StringVar((*string)(&learner.Command), "learner", "",
		"a command that reads the table {rows} and writes a LightGBM or XGBoost model to {model}")
	flags.IntSliceVar(&learner.Trees, "trees", nil, "the number of trees"+searched)
	flags.IntSliceVar(&learner.Leaves, "leaves", nil, "the leaves of a tree"+searched)
	flags.IntSliceVar(&learner.MaxDepth, "max-depth", nil, "the deepest split, or 0 for no limit"+searched)
	flags.IntSliceVar(&learner.MinLeafRows, "min-leaf", nil, "the fewest rows in a leaf"+searched)
	floatsFlag(flags, &learner.LearningRate, "learning-rate", "the step of boosting"+searched)
	floatsFlag(flags, &learner.L2, "l2", "the penalty on a leaf's value"+searched)
	for _, setting := range learnerSettings {
		cmd.MarkFlagsMutuallyExclusive("learner", setting)
	}
}
