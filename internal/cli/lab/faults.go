package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/store"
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
	// These are for recording.
	out, project string
	commits      int
}

func faultsCommand(env cli.Env) *cobra.Command {
	var o faultsOptions
	cmd := &cobra.Command{
		Use:   "faults [flags] -- COMMAND...",
		Short: "Seed faults in a checkout, and check that test selection catches what the whole suite does",
		Long: `Faults changes one line at a time in source, fixtures and configuration, runs the
selected tests and then all of them, and puts the line back. It exits with 1 if
the selection passed where the whole suite failed.

With --out it records what each test makes of faults, for train and eval. It
visits the newest commits that change both source and tests. In each it undoes
the change to source, and then seeds --count faults in source.

The tests run on broken code, so use a clone that you can throw away.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error { return o.run(ctx, env, command) }),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVarP(&o.dir, "directory", "C", ".", "the folder in which the command runs")
	cmd.Flags().IntVar(&o.count, "count", 30, "the number of faults of each kind; with --out, in each commit")
	cmd.Flags().StringVar(&o.out, "out", "", "record the tests' results in this dataset")
	cmd.Flags().StringVar(&o.project, "project", "", "with --out, the project's name")
	cmd.Flags().IntVar(&o.commits, "commits", 20, "with --out, the number of commits whose fixes are undone")
	cmd.MarkFlagsRequiredTogether("out", "project")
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

	options := faulttrial.Options{
		Command:   command,
		Dir:       o.dir,
		Variables: env.Variables,
		Count:     o.count,
		Seed:      o.seed,
		Now:       env.Now,
		Progress:  func(total int) func() { return progress(env, "seeding faults", total) },
	}
	if o.out != "" {
		return o.record(ctx, env, options)
	}
	trials, err := faulttrial.Run(ctx, options)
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

func (o faultsOptions) record(ctx context.Context, env cli.Env, options faulttrial.Options) error {
	if o.commits < 1 || o.project == "" {
		return cli.Usagef("name the --project, and a number of --commits of at least 1")
	}
	recorded, err := faulttrial.Record(ctx, faulttrial.RecordOptions{
		Options: options,
		Dataset: store.Dataset(o.out),
		Project: o.project,
		Commits: o.commits,
	})
	if err != nil {
		return err
	}
	return cli.Print(env, o.format, recorded, printRecorded)
}

func printRecorded(out io.Writer, recorded faulttrial.Recorded) {
	const text = "%d commits are recorded, %d of them earlier; %d others did not pass or left no trace\n"
	fmt.Fprintf(out, text, recorded.Commits, recorded.Earlier, recorded.Unusable)
	fmt.Fprintf(out, "%d new faults, of which %d made the command fail\n", recorded.Faults, recorded.Breaking)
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
