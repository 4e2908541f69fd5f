package lab

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/layout"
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

// layoutFlags are the flags that describe a table of any team's.
type layoutFlags struct {
	layout layout.Layout
	// columns holds the FIELD=NAME pairs of --column.
	columns []string
}

func (f *layoutFlags) defineColumns(cmd *cobra.Command) {
	const usage = "FIELD=NAME, for a column of another name, such as commit=sha; may be repeated"
	cmd.Flags().StringSliceVar(&f.columns, "column", nil, usage)
}

// defineAll also adds the flags about outcomes, durations and dates.
func (f *layoutFlags) defineAll(cmd *cobra.Command) {
	f.defineColumns(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.layout.Passed, "passed", nil, "further outcomes that mean a pass")
	flags.StringSliceVar(&f.layout.Failed, "failed", nil, "further outcomes that mean a failure")
	flags.StringSliceVar(&f.layout.Skipped, "skipped", nil, "further outcomes that mean it did not run")
	cli.Choice(cmd, &f.layout.Unit, "time-unit", "the unit of the durations (default s)",
		layout.InSeconds, layout.InMilliseconds, layout.InMinutes)
	dateOrderFlag(cmd, &f.layout.DateOrder)
}

// parse returns the layout of a table that can hold some fields, or a usage error.
func (f *layoutFlags) parse(fields []layout.Field) (layout.Layout, error) {
	for _, pair := range f.columns {
		if err := f.layout.Map(pair, fields); err != nil {
			return layout.Layout{}, cli.Usagef("--column: %w", err)
		}
	}
	return f.layout, nil
}
