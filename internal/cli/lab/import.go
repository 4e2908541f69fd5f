package lab

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
)

// importFlags holds the flags that every import command has.
type importFlags struct {
	out    string
	format cli.Format
}

func (f *importFlags) define(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.out, "out", "", "the dataset's folder")
	cli.FormatFlag(cmd, &f.format)
}

// importer returns an importer for the dataset that --out names, which sends its notes and progress to stderr.
func (f *importFlags) importer(env cli.Env) importing.Importer {
	return importing.Importer{
		Dataset:  store.Dataset(f.out),
		Notef:    env.Notef,
		Progress: func(total int) func() { return progress(env, "importing", total) },
	}
}

func dateOrderFlag(cmd *cobra.Command, order *datasets.DateOrder) {
	const usage = "how to read 01/02/2016 if no other date settles it"
	cli.Choice(cmd, order, "date-order", usage, datasets.DayFirst, datasets.MonthFirst)
}
