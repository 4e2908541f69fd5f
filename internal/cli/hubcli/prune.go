package hubcli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/store"
)

const (
	defaultDaysKept = 180
	maxDaysKept     = 36_500
)

type pruneCommand struct {
	env  cli.Env
	days int
}

func newPruneCommand(env cli.Env) *cobra.Command {
	c := &pruneCommand{env: env}
	cmd := &cobra.Command{
		Use:   "prune PROJECT",
		Short: "Remove a project's old layers, and its old runs that did not fail",
		Args:  projectArgument,
	}
	cmd.Flags().IntVar(&c.days, "days", defaultDaysKept, "how many to keep")
	runOnDatabase(env, cmd, mustExist, c.run)
	return cmd
}

func (c *pruneCommand) run(ctx context.Context, database *store.Store, args []string) error {
	if c.days < 1 || c.days > maxDaysKept {
		return cli.Usagef("--days must be from 1 to %d", maxDaysKept)
	}
	project := args[0]
	if _, err := database.Project(ctx, project); err != nil {
		return err
	}

	cutoff := c.env.Now().AddDate(0, 0, -c.days)
	pruned, err := database.Prune(ctx, project, cutoff)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.env.Stdout, "runs removed: %d; layers removed: %d\n", pruned.Runs, pruned.Layers)
	return nil
}
