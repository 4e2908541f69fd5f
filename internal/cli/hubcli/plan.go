package hubcli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/planner"
)

func graphFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", "components.toml", "the graph of components")
}

// planOptions say which configurations are wanted.
type planOptions struct {
	file, since string
	released    []string
}

func (o *planOptions) addFlags(cmd *cobra.Command) {
	graphFlag(cmd, &o.file)
	cmd.Flags().StringSliceVar(&o.released, "released", nil, "only what is new with these, each NAME@VERSION")
	cmd.Flags().StringVar(&o.since, "since", "", "only what is new since this earlier copy of the file")
	cmd.MarkFlagsMutuallyExclusive("released", "since")
}

// plan takes the subject, if there is one.
func (o planOptions) plan(env cli.Env, args []string) (graph *planner.Graph, plan []planner.Configuration, err error) {
	graph, err = planner.Load(o.file)
	if err != nil {
		return nil, nil, err
	}
	var before planner.Moment
	for _, text := range o.released {
		release, err := graph.ParseRelease(text)
		if err != nil {
			return nil, nil, cli.Usagef("--released: %w", err)
		}
		before.Graph = graph
		before.Withheld = append(before.Withheld, release)
	}
	if o.since != "" {
		before.Graph, err = planner.Load(o.since)
		if err != nil {
			return nil, nil, err
		}
	}
	plan, err = (planner.Moment{Graph: graph}).Plan(append(args, "")[0], before)
	if err == nil && len(plan) == 0 {
		env.Notef("no direct dependency is new, so there is no configuration to test")
	}
	return graph, plan, err
}

func planCommand(env cli.Env) *cobra.Command {
	var options planOptions
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "plan [COMPONENT]",
		Short: "List configurations that cover every direct dependency",
		Long: `Each version of each component is built at least once on every allowed choice of
versions of its direct providers. With COMPONENT, every configuration is one of its own.`,
		Args: cobra.MaximumNArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			_, plan, err := options.plan(env, args)
			if err != nil {
				return err
			}
			return cli.Print(env, format, plan, func(out io.Writer, plan []planner.Configuration) {
				for _, configuration := range plan {
					fmt.Fprintln(out, configuration)
				}
			})
		}),
	}
	options.addFlags(cmd)
	cli.FormatFlag(cmd, &format)
	return cmd
}
