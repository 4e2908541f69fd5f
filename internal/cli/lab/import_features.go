package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/ownfeatures"
	"github.com/cisave/cisave/internal/cli"
)

// featuresImport is the command `import features`.
type featuresImport struct {
	importFlags
	env     cli.Env
	options ownfeatures.Options
	layout  layoutFlags
}

func importFeaturesCommand(env cli.Env) *cobra.Command {
	c := &featuresImport{env: env}
	cmd := &cobra.Command{
		Use:   "features FILE... --feature COLUMN,... --out DATA",
		Short: "Add your own columns to the builds of a dataset, for the gate to learn from",
		Long: `Each table has a column build or commit, and optionally project. The gate then
learns from each --feature, under the name own_COLUMN, and a pipeline passes its
value with "cisave run --feature COLUMN=VALUE".

A feature must be known before its build runs.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}
	c.define(cmd)
	c.layout.defineColumns(cmd)
	cmd.Flags().StringSliceVar(&c.options.Columns, "feature", nil, "the columns of numbers to add")
	cmd.Flags().StringVar(&c.options.Project, "project", "", "the project of every row")
	cli.Require(cmd, "out", "feature")
	return cmd
}

func (c *featuresImport) run(_ context.Context, files []string) (err error) {
	c.options.Layout, err = c.layout.parse(ownfeatures.Fields)
	if err != nil {
		return err
	}
	summary, err := c.importer(c.env).OwnFeatures(files, c.options)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, summary, func(out io.Writer, summary ownfeatures.Summary) {
		fmt.Fprintf(out, "read %d rows, of which %d name a build of the dataset\n", summary.Rows, summary.Matched)
	})
}
