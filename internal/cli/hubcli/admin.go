package hubcli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/store"
)

func aProject(cmd *cobra.Command, args []string) error {
	if err := cobra.ExactArgs(1)(cmd, args); err != nil {
		return err
	}
	return hub.CheckProject(args[0])
}

func createTokenCommand(env cli.Env) *cobra.Command {
	access := store.Read
	label := ""
	cmd := &cobra.Command{Use: "create PROJECT", Short: "Print a new token, once, and make the project if it is new", Args: aProject}
	cli.Choice(cmd, &access, "access", "what it may do", store.Read, store.Write)
	cmd.Flags().StringVar(&label, "label", "", "a note of who holds it")
	return onDatabase(env, cmd, mayCreate, func(ctx context.Context, database *store.Store, args []string) error {
		secret, err := database.CreateToken(ctx, args[0], access, cli.ForLog(label))
		if err == nil {
			env.Notef("a token to %s the project %s; give it to jobs as %s", access, args[0], hub.TokenVariable)
			_, err = fmt.Fprintln(env.Stdout, secret)
		}
		return err
	})
}

func listTokensCommand(env cli.Env) *cobra.Command {
	var format cli.Format
	cmd := &cobra.Command{Use: "list", Short: "List the tokens' IDs", Args: cobra.NoArgs}
	cli.FormatFlag(cmd, &format)
	return onDatabase(env, cmd, mustExist, func(ctx context.Context, database *store.Store, _ []string) error {
		tokens, err := database.Tokens(ctx)
		if err != nil {
			return err
		}
		return cli.Print(env, format, tokens, func(out io.Writer, tokens []store.Token) {
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tproject\taccess\tcreated\tlabel")
			for _, t := range tokens {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Project, t.Access, time.Unix(t.CreatedAt, 0).UTC().Format(time.DateOnly), t.Label)
			}
			_ = table.Flush() // It writes to memory.
		})
	})
}

func revokeTokenCommand(env cli.Env) *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "Make a token useless from the next request on", Args: cobra.ExactArgs(1)}
	return onDatabase(env, cmd, mustExist, func(ctx context.Context, database *store.Store, args []string) error {
		return database.Revoke(ctx, args[0])
	})
}

func projectCommand(env cli.Env) *cobra.Command {
	var public bool
	var share, unshare []string
	var format cli.Format
	cmd := &cobra.Command{Use: "project PROJECT", Short: "Show or change who may read a project", Args: aProject}
	cmd.Flags().BoolVar(&public, "public", false, "let anyone read all of it without a token; --public=false stops that")
	cmd.Flags().StringSliceVar(&share, "share-with", nil, "let these projects read its results, environments and coverage, but not its runs")
	cmd.Flags().StringSliceVar(&unshare, "unshare", nil, "stop that")
	cli.FormatFlag(cmd, &format)
	return onDatabase(env, cmd, mustExist, func(ctx context.Context, database *store.Store, args []string) (err error) {
		name := args[0]
		readers := slices.Concat(share, unshare)
		for _, named := range append([]string{name}, readers...) {
			if _, err := database.Project(ctx, named); err != nil {
				return err
			}
		}
		if cmd.Flags().Changed("public") {
			err = database.SetPublic(ctx, name, public)
		}
		for i, reader := range readers {
			err = cmp.Or(err, database.Share(ctx, name, reader, i < len(share)))
		}
		project, problem := database.Project(ctx, name)
		err = cmp.Or(err, problem)
		if err != nil {
			return err
		}
		return cli.Print(env, format, project, func(out io.Writer, p store.Project) {
			fmt.Fprintf(out, "%s is %s, and shares its components with %s\n", p.Name,
				map[bool]string{true: "public", false: "private"}[p.Public], cmp.Or(strings.Join(p.SharedWith, ", "), "no project by name"))
		})
	})
}

func pruneCommand(env cli.Env) *cobra.Command {
	var days int
	cmd := &cobra.Command{Use: "prune PROJECT", Short: "Remove a project's old layers, and its old runs that did not fail", Args: aProject}
	cmd.Flags().IntVar(&days, "days", 180, "how many to keep")
	return onDatabase(env, cmd, mustExist, func(ctx context.Context, database *store.Store, args []string) error {
		if days < 1 || days > 36500 {
			return cli.Usagef("--days must be from 1 to 36500")
		}
		if _, err := database.Project(ctx, args[0]); err != nil {
			return err
		}
		pruned, err := database.Prune(ctx, args[0], env.Now().AddDate(0, 0, -days))
		if err == nil {
			fmt.Fprintf(env.Stdout, "runs removed: %d; layers removed: %d\n", pruned.Runs, pruned.Layers)
		}
		return err
	})
}
