package hubcli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/component/simulation"
)

func simulateCommand(env cli.Env) *cobra.Command {
	var file string
	var orders int
	var seed uint64
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "simulate RELEASES.toml",
		Short: "Replay a history of releases, and estimate what sharing would save",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			if orders < 1 || orders > 10_000 {
				return cli.Usagef("--orders must be from 1 to 10000")
			}
			graph, err := planner.Load(file)
			if err != nil {
				return err
			}
			history, err := simulation.Load(args[0], graph)
			if err != nil {
				return err
			}
			simulation, err := history.Simulate(orders, seed)
			if err != nil {
				return err
			}
			return cli.Print(env, format, simulation, printSimulation)
		}),
	}
	graphFlag(cmd, &file)
	cmd.Flags().IntVar(&orders, "orders", 100, "how many random orders of the testers to average")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the seed of those")
	cli.FormatFlag(cmd, &format)
	return cmd
}

func printSimulation(out io.Writer, s simulation.Simulation) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "tester\tconfigurations\thours unshared\tsaved by results\twith environments\tby own work alone")
	for _, c := range append(s.Testers, s.Total) {
		saved := func(seconds float64) float64 { return 100 * (c.NoSharing - seconds) / max(c.NoSharing, 1e-9) }
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f%%\t%.1f%%\t%.1f%%\n", c.Tester, c.Configurations, c.NoSharing/3600, saved(c.Results), saved(c.Environments), saved(c.OwnOnly))
	}
	fmt.Fprintln(table, "Conch's paper\t\t\t11 to 15%\t52 to 77%")
	_ = table.Flush() // It writes to memory.
	i := s.Inputs
	fmt.Fprintf(out, "\nA simulation of %d releases, averaged over %d orders of the testers.\nInputs: graph %s, testers %s, releases %s, times %s, sizes %s, bandwidth %s.\n",
		s.Releases, s.Orders, i.Graph, i.Testers, i.Releases, i.Times, i.Sizes, i.Bandwidth)
}
