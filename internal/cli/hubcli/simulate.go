package hubcli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/component/simulation"
)

const (
	defaultOrders = 100
	maxOrders     = 10_000
)

type simulateCommand struct {
	env       cli.Env
	graphFile string
	orders    int
	seed      uint64
	format    cli.Format
}

func newSimulateCommand(env cli.Env) *cobra.Command {
	c := &simulateCommand{env: env}
	cmd := &cobra.Command{
		Use:   "simulate RELEASES.toml",
		Short: "Replay a history of releases, and estimate what sharing would save",
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(c.run),
	}
	addGraphFlag(cmd, &c.graphFile)
	cmd.Flags().IntVar(&c.orders, "orders", defaultOrders, "how many random orders of the testers to average")
	cmd.Flags().Uint64Var(&c.seed, "seed", 1, "the seed of those")
	cli.FormatFlag(cmd, &c.format)
	return cmd
}

func (c *simulateCommand) run(_ context.Context, args []string) error {
	if c.orders < 1 || c.orders > maxOrders {
		return cli.Usagef("--orders must be from 1 to %d", maxOrders)
	}
	graph, err := planner.Load(c.graphFile)
	if err != nil {
		return err
	}
	timeline, err := simulation.Load(args[0], graph)
	if err != nil {
		return err
	}

	report, err := timeline.Simulate(c.orders, c.seed)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, report, printSimulation)
}

func printSimulation(out io.Writer, report simulation.Report) {
	table := newTable(out)
	fmt.Fprintln(table,
		"tester\tconfigurations\thours unshared\tsaved by results\twith environments\tby own work alone")
	for _, cost := range report.Testers {
		printCost(table, cost)
	}
	printCost(table, report.Total)
	fmt.Fprintln(table, "Conch's paper\t\t\t11 to 15%\t52 to 77%")
	_ = table.Flush() // It writes to memory.

	inputs := report.Inputs
	fmt.Fprintf(out, "\nA simulation of %d releases, averaged over %d orders of the testers.\n",
		report.Releases, report.Orders)
	fmt.Fprintf(out, "Inputs: graph %s, testers %s, releases %s, times %s, sizes %s, bandwidth %s.\n",
		inputs.Graph, inputs.Testers, inputs.Releases, inputs.Times, inputs.Sizes, inputs.Bandwidth)
}

func printCost(table io.Writer, cost simulation.Cost) {
	const secondsPerHour = 3600
	fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f%%\t%.1f%%\t%.1f%%\n",
		cost.Tester,
		cost.Configurations,
		cost.NoSharing/secondsPerHour,
		cost.PercentSaved(cost.SharedResults),
		cost.PercentSaved(cost.SharedEnvironments),
		cost.PercentSaved(cost.OwnEnvironments),
	)
}
