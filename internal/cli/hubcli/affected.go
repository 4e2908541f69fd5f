package hubcli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component"
	"github.com/cisave/cisave/internal/hub/users"
)

type affectedCommand struct {
	env      cli.Env
	hub      hubFlag
	source   string
	revision string
	user     string
	format   cli.Format
}

func newAffectedCommand(env cli.Env) *cobra.Command {
	c := &affectedCommand{env: env}
	cmd := &cobra.Command{
		Use:   "affected PROVIDER",
		Short: "Name the tests of each user that a change to a provider calls for",
		Long: `The change is from the commit that each user's coverage is of, to the files on disk or
to --revision. With --user, only that component's tests are printed, one on each line.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(c.run),
	}
	c.hub.addTo(cmd)
	cmd.Flags().StringVar(&c.source, "source", ".", "the provider's git repository")
	cmd.Flags().StringVar(&c.revision, "revision", "", "the changed version (default: the files on disk)")
	cmd.Flags().StringVar(&c.user, "user", "", "list only this component's tests")
	cli.FormatFlag(cmd, &c.format)
	return cmd
}

func (c *affectedCommand) run(ctx context.Context, args []string) error {
	if c.source == "" {
		return errNoSource
	}
	provider, err := c.hub.provider(c.env, args[0])
	if err != nil {
		return err
	}
	reruns, err := component.AffectedTests(ctx, provider, c.source, c.revision, c.user)
	if err != nil {
		return err
	}

	if c.user != "" {
		return cli.Print(c.env, c.format, reruns, printTestNames)
	}
	return cli.Print(c.env, c.format, reruns, printReruns)
}

func printReruns(out io.Writer, reruns []users.Rerun) {
	for _, r := range reruns {
		heading := fmt.Sprintf("%s, of the project %s: rerun %d of %d tests", r.User, r.Project, len(r.Tests), r.Of)
		if r.AllBecause != "" {
			heading += ", since " + r.AllBecause
		}
		fmt.Fprintln(out, cli.ForLog(heading))
		for _, test := range r.Tests {
			fmt.Fprintln(out, "  -", cli.ForLog(test))
		}
	}
}

// printTestNames prints each name once, though several projects may have uploaded coverage for the same user.
func printTestNames(out io.Writer, reruns []users.Rerun) {
	var tests []string
	for _, r := range reruns {
		tests = append(tests, r.Tests...)
	}
	slices.Sort(tests)
	for _, test := range slices.Compact(tests) {
		fmt.Fprintln(out, cli.ForLog(test))
	}
}
