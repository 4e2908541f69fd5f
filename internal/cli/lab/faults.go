package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/lab/faulttrial"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

type faultsOptions struct {
	dir    string
	count  int
	seed   uint64
	format cli.Format
}

func faultsCommand(env cli.Env) *cobra.Command {
	var o faultsOptions
	cmd := &cobra.Command{
		Use:   "faults [flags] -- COMMAND...",
		Short: "Seed faults in a checkout, and check that test selection catches what the whole suite does",
		Long: `Faults changes one line at a time in source, fixtures and configuration, runs the
selected tests and then all of them, and puts the line back. It exits with 1 if
the selection passed where the whole suite failed.

The tests run on broken code, so use a clone that you can throw away.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.run(ctx, env, command) }),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVarP(&o.dir, "directory", "C", ".", "the folder in which the command runs")
	cmd.Flags().IntVar(&o.count, "count", 30, "the number of faults of each kind")
	seedFlag(cmd, &o.seed)
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

func (o faultsOptions) run(ctx context.Context, env cli.Env, command []string) error {
	if runners.Detect(command) == runner.Unknown || o.count < 1 {
		return cli.Usagef("name a runner that cisave can narrow, and a --count of at least 1")
	}
	ctx, stop := cli.Interruptible(ctx)
	defer stop()

	trials, err := faulttrial.Run(ctx, faulttrial.Options{
		Command:   command,
		Dir:       o.dir,
		Variables: env.Variables,
		Count:     o.count,
		Seed:      o.seed,
		Now:       env.Now,
		Progress:  func(total int) func() { return progress(env, "seeding faults", total) },
	})
	if err != nil {
		return err
	}
	if err := cli.Print(env, o.format, trials, printFaults); err != nil {
		return err
	}
	if slices.ContainsFunc(trials, faulttrial.Trial.Missed) {
		return errors.New("the selection missed a fault")
	}
	return nil
}

func printFaults(out io.Writer, trials []faulttrial.Trial) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "kind\tfaults\tsuite caught\tselection missed\tnarrowed\tcaught when narrowed\ttime saved")
	for _, kind := range faults.Kinds {
		sum := faulttrial.Sum(trials, kind)
		saved := "-"
		if sum.SuiteSeconds > 0 {
			saved = fmt.Sprintf("%.0f%%", 100*(1-sum.SelectionSeconds/sum.SuiteSeconds))
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\n",
			kind, sum.Faults, sum.SuiteCaught, sum.Missed, sum.Narrowed, sum.CaughtWhenNarrowed, saved)
	}
	_ = table.Flush() // It writes to memory.

	for _, trial := range trials {
		if trial.Missed() {
			const text = "missed: %q, line %d, %q changed to %q\n"
			fmt.Fprintf(out, text, trial.File, trial.Line, trial.Before, trial.After)
		}
	}
}
