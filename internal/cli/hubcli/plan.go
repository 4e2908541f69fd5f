package hubcli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/planner"
)

type planCommand struct {
	env      cli.Env
	planning planFlags
	format   cli.Format
}

func newPlanCommand(env cli.Env) *cobra.Command {
	c := &planCommand{env: env}
	cmd := &cobra.Command{
		Use:   "plan [COMPONENT]",
		Short: "List configurations that cover every direct dependency",
		Long: `Each version of each component is built at least once on every allowed choice of
versions of its direct providers. With COMPONENT, every configuration is one of its own.`,
		Args: cobra.MaximumNArgs(1),
		RunE: cli.Action(c.run),
	}
	c.planning.addTo(cmd)
	cli.FormatFlag(cmd, &c.format)
	return cmd
}

func (c *planCommand) run(_ context.Context, args []string) error {
	_, plan, err := c.planning.plan(c.env, args)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, plan, printPlan)
}

func printPlan(out io.Writer, plan []planner.Configuration) {
	for _, configuration := range plan {
		fmt.Fprintln(out, configuration)
	}
}

// planFlags say which configurations are wanted. The commands plan and test share them.
type planFlags struct {
	graphFile        string
	earlierGraphFile string
	released         []string
}

func (f *planFlags) addTo(cmd *cobra.Command) {
	addGraphFlag(cmd, &f.graphFile)
	cmd.Flags().StringSliceVar(&f.released, "released", nil, "only what is new with these, each NAME@VERSION")
	cmd.Flags().StringVar(&f.earlierGraphFile, "since", "", "only what is new since this earlier copy of the file")
	cmd.MarkFlagsMutuallyExclusive("released", "since")
}

func addGraphFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", "components.toml", "the graph of components")
}

// plan loads the graph, and plans for the component in the arguments or, without one, for all.
func (f *planFlags) plan(env cli.Env, args []string) (*planner.Graph, []planner.Configuration, error) {
	graph, err := planner.Load(f.graphFile)
	if err != nil {
		return nil, nil, err
	}
	before, err := f.earlierSnapshot(graph)
	if err != nil {
		return nil, nil, err
	}
	subject := ""
	if len(args) > 0 {
		subject = args[0]
	}

	now := planner.Snapshot{Graph: graph}
	plan, err := now.Plan(subject, before)
	if err != nil {
		return nil, nil, err
	}
	if len(plan) == 0 {
		env.Notef("no direct dependency is new, so there is no configuration to test")
	}
	return graph, plan, nil
}

// earlierSnapshot returns the graph as --since or --released says that it was. Without either flag it is zero.
func (f *planFlags) earlierSnapshot(graph *planner.Graph) (planner.Snapshot, error) {
	if f.earlierGraphFile != "" {
		earlier, err := planner.Load(f.earlierGraphFile)
		return planner.Snapshot{Graph: earlier}, err
	}
	if len(f.released) == 0 {
		return planner.Snapshot{}, nil
	}

	before := planner.Snapshot{Graph: graph}
	for _, text := range f.released {
		release, err := graph.ParseRelease(text)
		if err != nil {
			return planner.Snapshot{}, cli.Usagef("--released: %w", err)
		}
		before.Unreleased = append(before.Unreleased, release)
	}
	return before, nil
}
