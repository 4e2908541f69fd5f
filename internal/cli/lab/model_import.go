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
	out, into string
	role      models.Role
	threshold float64
}

func modelImportCommand(env cli.Env) *cobra.Command {
	c := &modelImport{env: env, role: models.Gate}
	cmd := &cobra.Command{
		Use:   "import MODEL (--out MODEL.txt | --into BUNDLE)",
		Short: "Convert a LightGBM text or XGBoost JSON model, or put it in a bundle",
		Long: `With --out, import writes the model as the LightGBM text that cisave stores.
With --into, it replaces one model of a bundle; a folder that does not exist yet
starts as a copy of the embedded bundle. The model's features must be columns of
the table that "cisave-lab features" writes.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(c.run),
	}

	c.flags = cmd.Flags()
	c.flags.StringVar(&c.out, "out", "", "the file for the converted model")
	c.flags.StringVar(&c.into, "into", "", "the folder of the bundle to change")
	c.flags.Float64Var(&c.threshold, "threshold", 0, "the lowest risk at which the model says to run "+
		"(default: the gate follows a recall, and any other keeps its threshold)")
	cli.Choice(cmd, &c.role, "role", "the model to replace", models.Roles()...)

	cmd.MarkFlagsOneRequired("out", "into")
	for _, flag := range []string{"into", "role", "threshold"} {
		cmd.MarkFlagsMutuallyExclusive("out", flag)
	}
	return cmd
}

func (c *modelImport) run(_ context.Context, args []string) error {
	path := args[0]
	if err := cli.CheckShare("threshold", c.threshold); err != nil {
		return err
	}
	if c.into == "" {
		return importing.ConvertModel(path, c.out)
	}

	options := importing.ModelOptions{Bundle: c.into, Role: c.role}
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
	c.env.Notef("replaced %s in %s; %s", c.role, c.into, advice)
	return nil
}
