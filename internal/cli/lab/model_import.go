package lab

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
	"github.com/cisave/cisave/models"
)

// modelImport is the command `model import`.
type modelImport struct {
	env cli.Env
	// flags tells whether --threshold was given, since zero is a valid value.
	flags     *pflag.FlagSet
	out       string
	options   importing.ModelOptions
	threshold float64
}

func modelImportCommand(env cli.Env) *cobra.Command {
	c := &modelImport{env: env, options: importing.ModelOptions{Role: models.Gate}}
	cmd := &cobra.Command{
		Use:   "import MODEL (--out MODEL.txt | --into BUNDLE)",
		Short: "Convert a LightGBM text or XGBoost JSON model, or put it in a bundle",
		Long: `With --out, import writes the model as the LightGBM text that cisave stores.
With --into, it replaces one model of a bundle; a folder that does not exist yet
starts as a copy of the embedded bundle. The model's features must be columns of
the table that "cisave-lab features" writes.

A model keeps a recall only if it is calibrated. --calibrate replays a dataset for
that, apart from the projects that --trained-on names.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(c.run),
	}

	c.flags = cmd.Flags()
	c.flags.StringVar(&c.out, "out", "", "the file for the converted model")
	c.flags.StringVar(&c.options.Bundle, "into", "", "the folder of the bundle to change")
	c.flags.Float64Var(&c.threshold, "threshold", 0, "the lowest risk at which the model says to run "+
		"(default: the gate follows a recall, and any other keeps its threshold)")
	cli.Choice(cmd, &c.options.Role, "role", "the model to replace", models.Roles()...)

	c.flags.StringVar(&c.options.TrainedOn, "trained-on", "", "the table or the dataset that the model has learnt from")
	c.flags.StringVar((*string)(&c.options.CalibrateOn), "calibrate", "", "a dataset on which to calibrate the model")
	filterFlags(cmd, &c.options.Filter, usualSinceUsage)
	cmd.MarkFlagsOneRequired("out", "into")
	for _, flag := range []string{"into", "role", "threshold", "trained-on", "calibrate"} {
		cmd.MarkFlagsMutuallyExclusive("out", flag)
	}
	return cmd
}

func (c *modelImport) run(_ context.Context, args []string) error {
	path := args[0]
	if err := cli.CheckShare("threshold", c.threshold); err != nil {
		return err
	}
	options := c.options
	if options.CalibrateOn != "" && (options.TrainedOn == "" || !options.Role.AimsAtRecall()) {
		const text = "--calibrate needs --trained-on, and is for the roles %s, %s and %s"
		return cli.Usagef(text, models.Gate, models.TestRisk, models.TraceRisk)
	}
	if options.Bundle == "" {
		return importing.ConvertModel(path, c.out)
	}

	if c.flags.Changed("threshold") {
		options.Threshold = &c.threshold
	}
	err := importing.ReplaceModel(path, options, c.env.Notef)
	if errors.Is(err, importing.ErrEmbeddedBundle) {
		return cli.Usagef("%w", err)
	}
	if err != nil {
		return err
	}

	const advice = "measure it with `cisave-lab eval --model` on projects that it was not trained on"
	c.env.Notef("replaced %s in %s; %s", options.Role, options.Bundle, advice)
	if options.Role.AimsAtRecall() && options.CalibrateOn == "" {
		c.env.Notef("it is not calibrated, so it will leave nothing out at any --recall; --calibrate mends that")
	}
	return nil
}
