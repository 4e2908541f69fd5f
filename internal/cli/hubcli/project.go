package hubcli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/store"
)

type projectCommand struct {
	env cli.Env
	// flags tells --public=false from no such flag.
	flags   *pflag.FlagSet
	public  bool
	share   []string
	unshare []string
	format  cli.Format
}

func newProjectCommand(env cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "project PROJECT",
		Short: "Show or change who may read a project",
		Args:  projectArgument,
	}
	c := &projectCommand{env: env, flags: cmd.Flags()}
	cmd.Flags().BoolVar(&c.public, "public", false,
		"let anyone read all of it without a token; --public=false stops that")
	cmd.Flags().StringSliceVar(&c.share, "share-with", nil,
		"let these projects read its results, environments and coverage, but not its runs")
	cmd.Flags().StringSliceVar(&c.unshare, "unshare", nil, "stop that")
	cli.FormatFlag(cmd, &c.format)
	runOnDatabase(env, cmd, mustExist, c.run)
	return cmd
}

func (c *projectCommand) run(ctx context.Context, database *store.Store, args []string) error {
	name := args[0]
	// Every name is checked first, so that a command with a mistyped one changes nothing.
	for _, named := range slices.Concat([]string{name}, c.share, c.unshare) {
		if _, err := database.Project(ctx, named); err != nil {
			return err
		}
	}
	if err := c.applyChanges(ctx, database, name); err != nil {
		return err
	}

	project, err := database.Project(ctx, name)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, project, printProject)
}

func (c *projectCommand) applyChanges(ctx context.Context, database *store.Store, project string) error {
	if c.flags.Changed("public") {
		if err := database.SetPublic(ctx, project, c.public); err != nil {
			return err
		}
	}
	for _, reader := range c.share {
		if err := database.Share(ctx, project, reader, true); err != nil {
			return err
		}
	}
	for _, reader := range c.unshare {
		if err := database.Share(ctx, project, reader, false); err != nil {
			return err
		}
	}
	return nil
}

func printProject(out io.Writer, project store.Project) {
	visibility := "private"
	if project.Public {
		visibility = "public"
	}
	readers := "no project by name"
	if len(project.SharedWith) > 0 {
		readers = strings.Join(project.SharedWith, ", ")
	}
	fmt.Fprintf(out, "%s is %s, and shares its components with %s\n", project.Name, visibility, readers)
}
